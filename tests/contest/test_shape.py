"""The entry that a sample asks for, and its bytes."""

import io

import numpy as np
import pandas as pd
import pytest

from foldwise.contest.shape import EntryShape
from foldwise.errors import InputError


@pytest.fixture
def entry(write, load):
    """The entry for two test rows, predicted to be of the first and the last class."""

    def make(labels, sample, **options):
        train = "id,a,y\n" + "".join(f"r{n},{n},{label}\n" for n, label in enumerate(labels))
        files = {"sample": sample} if sample else {}
        contest = load(write(train=train, test="id,a\n1,0\n2,1\n", **files), **options)
        classes = len(contest.task.classes)
        probabilities = np.eye(classes)[[0, -1]] / 2 + 0.5 / classes
        stream = io.BytesIO()
        values = probabilities.argmax(1) if contest.shape.kind == "label" else probabilities
        contest.shape.write(stream, contest.test_ids, values)
        return " ".join(stream.getvalue().decode().split("\n")[:-1])

    return make


@pytest.mark.parametrize(
    ("labels", "sample", "options", "expected"),
    [
        (["yes", "no"], "id,p\n1,0\n2,0", {"metric": "f1"}, "id,p 1,0 2,1"),
        (["1.0", "0.0"], "id,p\n1,0\n2,0", {"metric": "f1"}, "id,p 1,0 2,1"),
        (["-1", "+1"], "id,p\n1,0\n2,0", {"metric": "f1"}, "id,p 1,0 2,1"),
        (["1", "0"], "id,p\n1,False\n2,False", {}, "id,p 1,False 2,True"),
        (["True", "False"], "id,p\n1,FALSE\n2,FALSE", {}, "id,p 1,FALSE 2,TRUE"),
        (["cat", "dog"], "id,p\n1,0\n2,1", {"positive": "cat"}, "id,p 1,0 2,1"),
        (["cat", "dog"], "id,p\n1,dog\n2,dog", {"positive": "cat"}, "id,p 1,dog 2,cat"),
        (["1", "0"], "id,p\n1,0.5\n2,0.5", {}, "id,p 1,0.25 2,0.75"),
        (["1", "0"], "id,p\n1,0\n2,0", {"metric": "auc"}, "id,p 1,0.25 2,0.75"),
        (["1", "2"], "id,K_2,K_3,K_1\n1,0,0,1", {}, "id,K_2,K_3,K_1 1,0.25,0,0.75 2,0.75,0,0.25"),
        (["a", "b", "c"], "id,p\n1,a\n2,a", {"metric": "logloss"}, "id,p 1,a 2,c"),
        (["no", "yes"], None, {}, "id,y 1,no 2,yes"),
        (["cat", "dog"], None, {"positive": "cat"}, "id,label 1,0 2,1"),
        (["no", "yes"], None, {"metric": "logloss"}, "id,y 1,0.25 2,0.75"),
    ],
)
def test_the_entry_follows_the_sample(entry, labels, sample, options, expected):
    assert entry(labels, sample, **options) == expected


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ("id,p\n1,0\n2,1", "Pass --positive"),
        ("id,p\n1,0.5\n2,0.5", "Pass --positive"),
        ("id,p\n1,red\n2,blue", "not the training labels"),
        ("id,cat,bird\n1,0,1", "not one for each"),
        ("1,0\n2,0", "needs a header"),
    ],
)
def test_a_sample_that_does_not_fit_is_refused(entry, sample, message):
    with pytest.raises(InputError, match=message):
        entry(["cat", "dog"], sample)


def test_chunks_and_the_frame_agree_with_the_whole():
    shape = EntryShape("id", ["a,b", "c"], ["a,b", "c"], "per-class")
    ids = np.array(["007", 'say "x"', "a,b", "中"], object)
    first = np.array([1 / 3, 1e-7 / 3, 1.0, 0.0])
    probabilities = np.column_stack([first, 1 - first])
    whole, chunked = io.BytesIO(), io.BytesIO()
    shape.write(whole, ids, probabilities)
    for rows in (slice(0, 1), slice(1, 4)):
        shape.write(chunked, ids[rows], probabilities[rows], header=rows.start == 0)
    assert chunked.getvalue() == whole.getvalue()
    assert whole.getvalue().startswith(b'id,"a,b",c\n007,0.333333333,0.666666667\n')
    read = pd.read_csv(io.BytesIO(whole.getvalue()), dtype={"id": str})
    pd.testing.assert_frame_equal(read, shape.frame(ids, probabilities), check_dtype=False)
    np.testing.assert_allclose(read["a,b"], first, rtol=1e-8)
