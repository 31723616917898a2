"""Finding a contest's files, target, ids and split column."""

import hashlib
import zipfile

import pandas as pd
import pytest

from foldwise.errors import InputError

TRAIN = "RowId,size,won\n7,1.5,yes\n8,2.5,no\n9,3.5,no\n"
TEST = "RowId,size\n007,4.5\nNA,5.5\n"
SAMPLE = "RowId,Won\n007,0\nNA,1\n"


def test_a_folder_and_its_zip_give_one_contest(write, load, tmp_path_factory):
    folder = write(train=TRAIN, test=TEST, sampleSubmission=SAMPLE, solution=b"\xff")
    packed = tmp_path_factory.mktemp("download") / "contest.zip"
    with zipfile.ZipFile(packed, "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"inner/{file.name}")
    for source in (folder, packed, packed.parent):
        contest = load(source)
        assert contest.y.tolist() == [1, 0, 0]
        assert contest.test_ids.tolist() == ["007", "NA"]
        assert contest.shape.header == ["RowId", "Won"]
        assert set(contest.inputs) == {"train.csv", "test.csv", "sampleSubmission.csv"}
        assert contest.inputs["test.csv"] == hashlib.sha256(TEST.encode()).hexdigest()


def test_files_of_any_name_can_be_named(write, load):
    folder = write(a="id,size\n1,1.5\n2,2.5\n", b="id,size\n5,9\n", c="id,label\n2,0\n1,1\n")
    contest = load(folder / "a.csv", test=folder / "b.csv", labels=folder / "c.csv")
    assert (contest.y.tolist(), contest.test_ids.tolist()) == ([1, 0], ["5"])
    with pytest.raises(InputError, match="Choose with --train"):
        load(folder)


def test_ids_and_train_only_columns_are_not_features(write, load):
    train = ",Key_ID,size,reason,fate\n0,A1,1.5,x,sold\n1,A2,2.5,y,lost\n2,A3,3.5,z,kept\n"
    folder = write(train=train, test="SIZE,ID\n4,1\n", sample="ID,Sold,Kept,Lost\n1,1,0,0\n")
    contest = load(folder)
    assert (contest.train.columns.numbers, contest.train.columns.categories) == (["size"], [])
    assert (contest.train_ids.tolist(), contest.test_ids.tolist()) == (["A1", "A2", "A3"], ["1"])
    assert (contest.task.classes, contest.metric.name) == (["kept", "lost", "sold"], "logloss")
    assert contest.test.numbers.tolist() == [[4]]


def test_a_test_files_labels_are_never_read(write, load):
    folder = write(train="5,1.5,a\n7,2.5,b\n", test="9,3.5,anything\n")
    assert load(folder, header=False).test.numbers.tolist() == [[9, 3.5]]
    folder = write(train="a,5,1.5\nb,7,2.5\n", test="9,3.5\n")
    assert load(folder, header=False, target=1).test.numbers.tolist() == [[9, 3.5]]


def test_a_labels_file_names_the_positive_word_and_the_word_is_no_feature(write, load):
    contest = load(write(train="id,size,pay\n1,5,low\n2,6,high\n", labels="id,label\n1,1\n2,0\n"))
    assert (contest.task.classes, contest.shape.labels) == (["high", "low"], ["0", "1"])
    assert contest.train.columns.categories == []


@pytest.mark.parametrize("labels", ["label\n1\n0\n", "1\n0\n", "0\n1\n0\n"])
def test_matrices_and_labels_need_no_ids(write, load, labels):
    contest = load(write(X_train="a\n5\n6\n", y_train=labels, X_test="a\n7\n8\n"))
    assert (contest.y.tolist(), contest.test_ids.tolist()) == ([1, 0], ["0", "1"])
    assert contest.shape.header == ["id", "label"]


@pytest.mark.parametrize("ids", [["p", "007"], ["41", "42"]])
def test_a_test_file_without_ids_takes_the_samples(write, load, ids):
    sample = "key,won\n" + "".join(f"{id_},no\n" for id_ in ids)
    assert load(write(train=TRAIN, test="size\n1\n2\n", sample=sample)).test_ids.tolist() == ids
    with pytest.raises(InputError, match=r"test.csv: has .*no ids"):
        load(write(test="size\n1\n2\n3\n"))


def test_a_sample_with_other_ids_is_reported(write, load):
    contest = load(write(train=TRAIN, test=TEST, sample=SAMPLE.replace("007", "7")))
    assert contest.test_ids.tolist() == ["007", "NA"]
    assert any("only the sample has '7'" in note for note in contest.notes)


def test_spellings_of_a_label_are_one_class(write, load):
    contest = load(write(train="a,y\n1,>50K\n2,>50k.\n3,<=50K\n4,>50K\n5,<=50K.\n6,<=50K\n"))
    assert (contest.task.classes, contest.y.tolist()) == (["<=50K", ">50K"], [1, 1, 0, 1, 0, 0])
    assert load(write(train="a,y\n1,10\n2,1.0\n3,2\n4,+1\n")).y.tolist() == [2, 0, 1, 0]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"train": TRAIN}, {}, "Name it with --target"),
        ({"train": TRAIN}, {"target": "wonn"}, "Did you mean 'won'"),
        ({"train": "a,1,2\nb,3,4\na,5,2\nb,7,4\n"}, {"header": False}, "Name it with --target"),
        ({"test": TEST}, {}, "no training file"),
        ({"train": TRAIN, "test": TEST}, {"positive": "maybe"}, "--positive 'maybe'"),
        ({"train": "id,a,y\n1,5,0\n2,6,1\n1,7,0\n"}, {}, "line 4: the id '1' is also on line 2"),
        ({"train": TRAIN, "test": TEST + "007,1\n"}, {}, "test.csv, line 4: the id '007'"),
        ({"train": TRAIN, "test": TEST + "Total,10\n"}, {}, "line 4: is a row of totals"),
        ({"train": "a,y\n1,0\n2,0\n"}, {}, "every label is '0'"),
        ({"train": "a,y\n1,0\n2,\n3,1\n"}, {}, "line 3, column 'y'"),
        ({"train": "a,y\n1,0\n2,#REF!\n3,1\n"}, {}, "line 3, column 'y'"),
        (
            {"train": "a,y\n" + "".join(f"5,{n}.5\n" for n in range(30))},
            {"metric": "accuracy"},
            "are not classes",
        ),
        ({"train": "id,a\n1,5\n2,6\n", "labels": "id,y\n1,0\n3,1\n"}, {}, "line 3: the id '2'"),
        ({"train": "a\n5\n6\n", "labels": "y\n0\n1\n0\n"}, {}, "3 labels for the 2 rows"),
        ({"train": "a,y\n5,0\n6,1\n7,1\n", "labels": "y\n0\n1\n0\n"}, {}, "labels disagree"),
        (
            {"train": "a,colour,y\n5,p,0\n6,q,1\n", "test": "a,color\n5,p\n"},
            {},
            "has 'color' where",
        ),
    ],
)
def test_bad_contests_are_refused(write, load, files, options, message):
    with pytest.raises(InputError, match=message):
        load(write(**files), **options)


def test_split_columns(load):
    dates = ["31/01/2024", "02/02/2023", "31/01/2024", "01/03/2024"]
    frame = pd.DataFrame(
        {"y": [0, 1, 0, 1], "who": list("baba"), "day": dates, "k": [10, 2, 2, 10]}
    )
    by_time = load(frame, time="day")
    assert by_time.split_key.tolist() == [1, 0, 1, 2]
    assert "day: time" in by_time.train.columns.numbers
    by_group = load(frame, group="who")
    assert (by_group.split_key.tolist(), by_group.train.columns.categories) == ([1, 0, 1, 0], [])
    by_fold = load(frame, fold_column="k")
    assert by_fold.split_key.tolist() == [1, 0, 0, 1]
    assert "k" not in by_fold.train.columns.numbers
    with pytest.raises(InputError, match="--time cannot order"):
        load(frame, time="who")


@pytest.mark.parametrize("keys", [["r7", "r5", "r6"], ["7", "5", "6"]])
def test_the_column_that_holds_the_samples_ids_is_the_id_whatever_its_name(write, load, keys):
    folder = write(
        train="x,customer,y\n1,14,0\n2,11,1\n1,13,0\n2,12,1\n",
        test="x,customer\n" + "".join(f"1,{key}\n" for key in keys),
        sample_submission="RowKey,y\n" + "".join(f"{key},0.5\n" for key in sorted(keys)),
    )
    contest = load(folder)
    assert contest.test_ids.tolist() == keys
    assert (contest.shape.id_column, contest.train.columns.numbers) == ("RowKey", ["x"])


@pytest.mark.parametrize("name", ["sampleEntry", "sample_sub", "example_entry", "SubmissionFormat"])
def test_a_sample_is_found_by_any_usual_name(write, load, name):
    assert load(write(train=TRAIN, test=TEST, **{name: SAMPLE})).shape.header == ["RowId", "Won"]


def test_a_subfolder_is_searched_and_unused_tables_are_named(write, load):
    folder = write(train=TRAIN, train_old=TRAIN, solution=b"\xff", towns="town,people\nOslo,7\n")
    (folder / "test").mkdir()
    (folder / "test" / "test.csv").write_text(TEST)
    contest = load(folder)
    assert contest.test_ids.tolist() == ["007", "NA"]
    assert "Not used: 'solution.csv', 'train_old.csv'" in contest.notes
    assert any(note.startswith("Not used: towns.csv, as it shares no") for note in contest.notes)


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "numbers", [range(1001, 1061), range(600, 0, -10), [n for n in range(90) if n % 3]]
)
def test_a_counter_is_the_id_and_never_a_feature(load, numbers, place):
    rows = pd.DataFrame({"a": [n % 7 for n in range(60)], "y": [n // 20 for n in range(60)]})
    rows.insert(place, "customer", numbers)
    test = rows[40:].drop(columns="y").reset_index(drop=True)
    contest = load(rows[:40], {"test": test})
    assert contest.train.columns.numbers == ["a"]
    assert contest.test_ids.tolist() == list(map(str, numbers[40:]))
    assert "customer" in load(rows, numeric="customer").train.columns.numbers


def test_a_second_counter_is_no_feature_even_if_shuffled(load):
    rows = pd.DataFrame({"id": range(30), "a": [1, 2, 4] * 10, "y": [0, 1] * 15})
    assert load(rows.assign(n=rows["id"] * 7 % 30)).train.columns.numbers == ["a"]


def test_a_date_that_is_the_id_is_a_feature_too(write, load):
    train = "day,y\n2024-01-01,0\n2024-01-03,1\n"
    contest = load(write(train=train, test="day\n2024-01-02\n", sample="day,y\n2024-01-02,0.5\n"))
    assert contest.test_ids.tolist() == ["2024-01-02"]
    assert "day: weekday" in contest.train.columns.numbers


def test_a_sample_may_have_its_id_last(write, load):
    contest = load(write(train=TRAIN, test=TEST, sample="won,RowId\nno,007\nno,NA\n"))
    entry = contest.shape.frame(contest.test_ids, contest.y[:2])
    assert entry.to_csv(index=False).split() == ["won,RowId", "yes,007", "no,NA"]
