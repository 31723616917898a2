"""Reading only what an entry is checked by."""

import pandas as pd
import pytest

from foldwise.contest.load import load_contest, load_outline
from foldwise.errors import InputError
from foldwise.options import Settings

TRAIN = "id,size,kind,town\n" + "".join(
    f"0{n},{n % 7},{'abc'[n % 3]},t{n % 4}\n" for n in range(30)
)
TEST = "id,size,town\n007,1,t1\nNA,2,t2\n"
CONTESTS = {
    "the target is the column that the test file lacks": {"train": TRAIN, "test": TEST},
    "only the sample's classes show the target": {
        "train": TRAIN,
        "test": "id,size,kind,town\n007,1,,t1\nNA,2,,t2\n",
        "sample_submission": "id,a,b,c\n007,1,0,0\nNA,1,0,0\n",
    },
    "the ids are the sample's": {
        "train": TRAIN,
        "test": 'size,town\n1,"t,1"\n2,t2\n',
        "sample_submission": "id,kind\n007,a\nNA,b\n",
    },
}


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("name", CONTESTS)
def test_the_outline_agrees_with_the_whole_contest(write, name, form):
    folder = write(**CONTESTS[name])
    for path in list(folder.iterdir()) if form == "parquet" else []:
        pd.read_csv(path, dtype=str, na_filter=False).to_parquet(path.with_suffix(".parquet"))
        path.unlink()
    outline, contest = load_outline(folder, Settings()), load_contest(folder, Settings())
    assert outline.test_ids.tolist() == contest.test_ids.tolist() == ["007", "NA"]
    assert outline.y.tolist() == contest.y.tolist() == [0, 1, 2] * 10
    assert (outline.shape, outline.metric) == (contest.shape, contest.metric)


def test_the_outline_ignores_a_bad_feature_but_not_a_bad_id(write):
    folder = write(train=TRAIN, test=TEST.replace(",2,", ",two,"))
    assert load_outline(folder, Settings()).shape.header == ["id", "kind"]
    with pytest.raises(InputError, match="'two' is not a number"):
        load_contest(folder, Settings())
    with pytest.raises(InputError, match="line 3: the id '007' is also on line 2"):
        load_outline(write(test=TEST.replace("NA", "007")), Settings())
