"""Windows redirects output in a code page such as cp1252, which has no Chinese."""

import io
import sys

import pytest
from commands import QUICK
from toy_contests import toy_rows

from foldwise.cli import main


def test_no_command_fails_on_what_the_code_page_lacks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = toy_rows().replace({"label": {0: "否", 1: "是"}}).rename(columns={"label": "标签"})
    rows.to_csv("数据.csv", index=False)
    for words in (
        ["split", "数据.csv", "--out", "比赛"],
        ["submit", "比赛", "--out", "结果", "--note", "一", *QUICK],
        ["predict", "结果/model.npz", "比赛/test.csv", "--out", "答案.csv"],
        ["check", "答案.csv", "--contest", "比赛"],
        ["score", "答案.csv", "--solution", "比赛/solution.csv"],
        ["runs", "--out", "结果"],
        ["runs", "--out", "结果", "--compare", "一", "一"],
    ):
        output = io.BytesIO()
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, "cp1252"))
        with pytest.raises(SystemExit) as ended:
            main(words)
        assert ended.value.code == 0 and rb"\u" in output.getvalue(), words
