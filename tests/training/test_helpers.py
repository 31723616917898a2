import operator
import os
import pickle
import signal
import sys
import time
from functools import partial

import pytest
from toy_contests import task_rows, write_task

import foldwise
from foldwise.training.helpers import HelpedThreads, Helper
from foldwise.training.jobs import thread_pool

BRIEF = {"trees.rounds": 10, "mlp.epochs": 2, "forest.trees": 5}


def first_helper(pool):
    """Its process id, once it has taken a job."""
    deadline = time.monotonic() + 60
    while (pid := pool.result(pool.submit(os.getpid), deadline)) == os.getpid():
        time.sleep(0.02)
    return pid


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_helper_has_the_shared_value_and_ends_with_the_pool():
    with thread_pool(2, HelpedThreads) as pool:
        shared = pool.share([1, 2, 3])
        pid = first_helper(pool)
        total = pool.submit(sum, shared)
        assert pool.result(pool.submit(partial(operator.mul, 7), total)) == 42
        assert first_helper(pool) == pid
    assert not is_alive(pid)


def test_a_helper_that_dies_loses_no_job():
    with thread_pool(2, HelpedThreads) as pool:
        shared = pool.share([1, 2, 3])
        os.kill(first_helper(pool), signal.SIGKILL)
        assert pool.result(pool.submit(sum, shared)) == 6


def test_where_no_process_can_start_the_threads_work_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with thread_pool(2, HelpedThreads) as pool:
        assert pool.result(pool.submit(sum, pool.share([1, 2, 3]))) == 6


def test_an_error_in_a_helpers_job_is_raised_here():
    with thread_pool(2, HelpedThreads) as pool:
        pool.share(None)
        first_helper(pool)
        with pytest.raises(ValueError, match="seven"):
            pool.result(pool.submit(partial(int, "seven")))


def test_a_file_in_the_working_folder_cannot_stand_in_for_a_library(tmp_path, monkeypatch):
    (tmp_path / "threadpoolctl.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place])
    with thread_pool(2, HelpedThreads) as pool:
        pool.share(None)
        assert first_helper(pool) != os.getpid()


def test_a_helper_ends_when_its_input_closes_as_when_its_run_is_killed():
    helper = Helper()
    assert helper.ask(pickle.dumps(None)) == "ready"
    helper._process.stdin.close()
    assert helper._process.wait(30) is not None
    helper.stop()


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("task", ["classes", "medians"])
def test_a_run_with_helpers_writes_the_same_files(tmp_path, monkeypatch, task):
    contest = write_task(tmp_path / "contest", task, task_rows(task, 600))
    share, ask, answered = HelpedThreads.share, Helper.ask, []

    def share_and_wait(pool, value):
        handle = share(pool, value)
        first_helper(pool)
        return handle

    def counted(helper, message):
        answered.append(ask(helper, message))
        return answered[-1]

    monkeypatch.setattr(HelpedThreads, "share", share_and_wait)
    monkeypatch.setattr(Helper, "ask", counted)
    files = []
    for jobs in (2, 1):
        monkeypatch.setattr(HelpedThreads, "share", share_and_wait if jobs > 1 else share)
        options = {"features": "rich", "set": BRIEF, "jobs": jobs, "quiet": True}
        folder = foldwise.submit(contest, tmp_path / "out", **options).folder
        paths = [*folder.glob("*.csv"), folder / "model.npz"]
        files.append({path.name: path.read_bytes() for path in paths})
    assert any(hasattr(answer, "predictions") for answer in answered)
    assert files[0] == files[1]
