import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from leaderboard.windows import open_in_excel

from foldwise.errors import RunError
from foldwise.files import replacing, spreadsheet_text, without_guard


def test_the_new_file_is_kept_beside_one_that_excel_holds(tmp_path, monkeypatch):
    entry = tmp_path / "entry.csv"
    entry.write_text("old")
    open_in_excel(monkeypatch, entry)
    with pytest.raises(RunError, match="Excel") as caught, replacing(entry) as stream:
        stream.write(b"new")
    (beside,) = set(tmp_path.iterdir()) - {entry}
    assert (entry.read_text(), beside.read_text(), beside.suffix) == ("old", "new", ".csv")
    assert str(caught.value).endswith(str(beside))


def test_formulas_are_guarded_and_numbers_are_not():
    assert all(spreadsheet_text(t) == f"'{t}" for t in ("=1+1", "-1+1", " @A1", "\t+x", "- 50000."))
    assert all(spreadsheet_text(t) == t for t in ("-1", "+1", "-.5e-3", "a=b", "'quoted", ""))


@settings(derandomize=True, database=None)
@given(st.text("'=-1a ", max_size=4))
def test_the_guard_can_be_undone(text):
    assert without_guard(spreadsheet_text(text)) == text
