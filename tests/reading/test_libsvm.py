import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from foldwise.errors import InputError


def test_files_of_different_widths_share_the_training_columns(tmp_path, load):
    (tmp_path / "toy").write_text("# note\n-1 3:2 1:1 \n+1 qid:4 2:0.5 # why\n-1\n")
    (tmp_path / "toy.t").write_text("+1 1:7\n2:1 9:4\n")
    contest = load(tmp_path)
    assert isinstance(contest.train.numbers, sparse.csr_array)
    assert contest.train.numbers.toarray().tolist() == [[1, 0, 2], [0, 0.5, 0], [0, 0, 0]]
    assert contest.test.numbers.toarray().tolist() == [[7, 0, 0], [0, 1, 0]]
    assert (contest.y.tolist(), contest.task.classes) == ([0, 1, 0], ["-1", "+1"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 2:x", "'2:x' is not index:number"),
        ("1 2:1 5", "'5' is not index:number"),
        ("1 -2:1", "'-2:1' is not index:number"),
        ("1 2:1 2:3", "'2:3' repeats an index"),
        ("1 2:inf", "'2:inf' is not finite"),
    ],
)
def test_faults_are_named_by_line(write, load, row, message):
    with pytest.raises(InputError, match=f"line 3: {message}"):
        load(write(train=f"0 1:1\n\n{row}\n"))


def test_a_huge_index_is_refused(write, load):
    with pytest.raises(InputError, match="sparse columns"):
        load(write(train="0 1:1\n1 99999999999:1\n"))


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(arrays(float, (6, 5), elements=st.sampled_from([0, 0, 1, -2.5, 1e-7])), st.booleans())
def test_what_scikit_learn_wrote_is_read_back(tmp_path_factory, load, matrix, zero_based):
    path = tmp_path_factory.getbasetemp() / "written.svm"
    matrix[-1, [0, -1]] = 1
    dump_svmlight_file(matrix, np.arange(6) % 3, str(path), zero_based=zero_based)
    contest = load(path)
    np.testing.assert_array_equal(contest.train.numbers.toarray(), matrix)
    assert contest.y.tolist() == [0, 1, 2, 0, 1, 2]
