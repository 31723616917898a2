"""Which spellings are one class, in training and in an entry."""

import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.reading.labels import match_labels


@pytest.fixture
def classes(load):
    def of(labels, shown=None, **options):
        train = pd.DataFrame({"x": [row % 7 for row in range(len(labels))], "target": labels})
        frames = {}
        if shown:
            ids = list("pqrstu"[: len(shown)])
            frames["test"] = pd.DataFrame({"id": ids, "x": 1})
            frames["sample"] = pd.DataFrame({"id": ids, "target": shown})
        return load(train, frames, **options).shape.labels

    return of


def test_common_spellings_are_two_classes_if_the_sample_or_the_user_says_so(classes):
    labels = list("aAbB") * 10
    assert classes(labels, shown=list("aAb")) == list("AaBb")
    assert classes(labels, categorical="target") == list("AaBb")
    assert classes(["1", "01", "2"] * 10, shown=["1", "01"]) == ["01", "1", "2"]


def test_common_spellings_that_nothing_settles_are_refused(classes):
    with pytest.raises(InputError, match=r"'a', 'A' are both common.*--categorical 'target'"):
        classes(list("aAbB") * 10, shown=["a", "a"])


def test_spellings_are_one_class_where_the_files_show_it(classes):
    assert classes(["yes", "Yes", "yes", "no", "NO", "no"] * 10) == ["no", "yes"]
    assert classes(["cat", "cat", "dog"] * 20 + ["Cat"]) == ["cat", "dog"]
    assert classes(["cat", "Cat", "dog", "hen"] * 9, ["CAT", "DOG", "HEN"]) == ["CAT", "DOG", "HEN"]


@pytest.mark.parametrize("sample", [{}, {"sample": "id,y\n9,10\n"}])
def test_labels_keep_their_zeros(write, load, sample):
    folder = write(train="id,x,y\n1,5,01\n2,6,02\n3,7,10\n", test="id,x\n9,5\n", **sample)
    assert load(folder).shape.labels == ["01", "02", "10"]


@pytest.mark.parametrize(
    "labels", [["yes", "no", "NA"], ["cat", "dog", "null"], ["0", "1", "None"]]
)
def test_a_blank_is_not_a_class_unless_declared(classes, labels):
    with pytest.raises(InputError, match=r"row 3.*is a blank"):
        classes(labels * 3)
    assert sorted(classes(labels * 3, categorical="target")) == sorted(labels)


@pytest.mark.parametrize("labels", [["AS", "EU", "NA"], ["Mild", "None", "Severe"]])
def test_a_word_for_a_blank_is_a_class_among_its_like(classes, labels):
    assert classes(labels * 3) == labels


def test_an_entrys_spelling_matches_loosely_only_where_that_is_clear():
    spellings = ["a", "A", "B.", "1.0", "01", "c"]
    assert match_labels(["a", "A", "b", "1"], spellings).tolist() == [0, 1, 2, 3, 3, -1]
    assert match_labels(["ab", "Ab"], ["AB"]).tolist() == [-1]
