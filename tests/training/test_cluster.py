"""Runs on a Dask cluster of this machine's own, which listens on loopback only."""

import os
import signal

import pytest
from commands import command, succeeded
from toy_contests import write_task

import foldwise
from foldwise.errors import RunError
from foldwise.runs.notes import Notes
from foldwise.training import cluster

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("no_report")

BRIEF = {"trees.rounds": 10, "mlp.epochs": 2, "mlp.networks": 1}
OPTIONS = {"model": ["logistic", "trees", "mlp"], "features": "rich", "set": BRIEF, "trials": 2}


def local_cluster(workers, processes=True):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as running:
        yield running.scheduler_address


@pytest.fixture
def contest(tmp_path):
    return write_task(tmp_path / "contest", "classes")


def files_of(result):
    paths = [*result.folder.glob("*.csv"), *result.folder.glob("*.npz")]
    return {path.name: path.read_bytes() for path in paths}


def after_the_first_model(monkeypatch, action):
    announce, actions = Notes.announce, [action]

    def announce_and_act(*arguments):
        announce(*arguments)
        while actions:
            actions.pop()()

    monkeypatch.setattr(Notes, "announce", announce_and_act)


def test_the_run_equals_the_threads_byte_for_byte(address, contest, tmp_path):
    threads = foldwise.submit(contest, tmp_path, **OPTIONS)
    assert files_of(foldwise.submit(contest, tmp_path, cluster=address, **OPTIONS)) == files_of(
        threads
    )


def test_code_in_the_working_folder_travels_to_the_workers(address, contest, own_code, tmp_path):
    own_code(
        "def features(df): return df.assign(square=df['size'] ** 2)\n"
        "def broken(df): return open('absent.csv')\n"
        "def hits(y, labels): return (y == labels).mean()\n"
    )
    words = ["submit", contest, "--model=logistic", "--metric=mine:hits", "--transform"]
    there = succeeded(*words, "mine:features", "--cluster", address)
    assert there.stdout == succeeded(*words, "mine:features").stdout
    assert "FileNotFoundError" in command(*words, "mine:broken", "--cluster", address).stderr


def test_another_foldwise_version_is_refused(address, contest, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "version", lambda name: "99.0")
    with pytest.raises(RunError, match=r"has foldwise \d.*this is 99.0. Install the same"):
        foldwise.submit(contest, tmp_path, cluster=address)


def test_a_worker_killed_in_mid_run_loses_nothing(address, contest, tmp_path, monkeypatch):
    threads, killed = foldwise.submit(contest, tmp_path, **OPTIONS), []

    def kill_the_worker_that_holds_most():
        with distributed.Client(address, set_as_default=False) as client:
            held = client.has_what()
            worker = max(held, key=lambda name: len(held[name]))
            killed.append(client.run(os.getpid, workers=[worker])[worker])
        os.kill(killed[0], signal.SIGKILL)

    after_the_first_model(monkeypatch, kill_the_worker_that_holds_most)
    assert files_of(foldwise.submit(contest, tmp_path, cluster=address, **OPTIONS)) == files_of(
        threads
    )
    assert killed


def test_an_address_without_a_port_is_refused_unsent(contest, tmp_path):
    with pytest.raises(foldwise.InputError, match="Write tcp://HOST:PORT"):
        foldwise.submit(contest, tmp_path, cluster="127.0.0.1")


def test_a_stopped_scheduler_gets_a_clear_message(contest, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with local_cluster(1, processes=False) as running:
        options = {"cluster": running.scheduler_address, "model": "mlp", "epochs": 1, "trials": 2}
        after_the_first_model(monkeypatch, running.close)
        with pytest.raises(RunError, match="the scheduler stopped answering"):
            foldwise.submit(contest, tmp_path, **options)
    with pytest.raises(RunError, match="no Dask scheduler answers there"):
        foldwise.submit(contest, tmp_path, **options)
