"""Making a whole run's report, and reading its page."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.report.page import render

SCRIPT = "<script>alert(1)</script>"
QUICK = {"model": ["logistic"], "features": "plain", "penalty": [0.1, 0.01], "epochs": 3}
QUICK_AMOUNTS = QUICK | {"model": ["linear"]}


class Page(HTMLParser):
    """`texts` holds the text of each section by its id, and of the "header"."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.ids, self.commands = set(), [], set(), []
        self.texts, self.axis_titles, self.charts = {"head": ""}, [], 0
        self._part, self._class = "head", None
        self.feed(html)
        self.text = " ".join(text for part, text in self.texts.items() if part != "head")

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.add(tag)
        self.links += [given[name] for name in ("href", "src") if name in given]
        self.ids.add(given.get("id"))
        self.charts += given.get("role") == "img"
        self._class = given.get("class")
        if tag in ("section", "header"):
            self._part = given.get("id", tag)
            self.texts[self._part] = ""

    def handle_endtag(self, tag):
        self._class = None

    def handle_data(self, data):
        self.texts[self._part] += data
        if self._class in ("command", "axis"):
            (self.commands if self._class == "command" else self.axis_titles).append(data)


def people(rows=240, classes=("低", "<b>高</b>")):
    """With no `classes`, the target is an amount."""
    rng = np.random.default_rng(0)
    level = rng.choice(["硕士", "$x$", 'a & "b"'], rows)
    size = rng.normal(size=rows)
    score = size + 3 * (level == "$x$") + rng.normal(size=rows)
    y = pd.qcut(score, len(classes), labels=classes).astype(str) if classes else np.exp(score / 2)
    day = rng.permutation(rows) // 8
    return pd.DataFrame({SCRIPT: level, "年龄": 1000 * size, "day": day, "y": y})


def contest_of(folder, frame, test_rows=40, targets=("y",)):
    folder.mkdir(parents=True, exist_ok=True)
    frame = frame.assign(id=np.arange(len(frame)) + 1000)
    frame[:-test_rows].to_csv(folder / "train.csv", index=False)
    frame[-test_rows:].drop(columns=list(targets)).to_csv(folder / "test.csv", index=False)
    return folder


def reported(tmp_path, contest, **options):
    options = QUICK | {"target": "y"} | options
    return read(foldwise.submit(contest, tmp_path / "out", quiet=True, **options))


def read(result):
    """The report and its page, once they are known to keep the rules of every report."""
    assert result.report, "the report failed"
    text = (result.folder / "report.json").read_text("utf-8")
    report = json.loads(text, parse_constant=pytest.fail)
    html = (result.folder / "report.html").read_text("utf-8")
    page = Page(html)
    assert report == result.report
    assert render(report) == html
    assert (report["metric"], report["chosen"]) == (result.metric, result.chosen)
    assert not {"None", "nan", "inf"} & set(page.text.replace(".", " ").split())
    assert {link.removeprefix("#") for link in page.links} <= page.ids
    assert len(page.axis_titles) == 2 * page.charts
    assert all(report["warnings"])
    return report, page
