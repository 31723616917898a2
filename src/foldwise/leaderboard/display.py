"""A leaderboard and a history as text, JSON or CSV. Users' names stay text in each."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from foldwise.options import Settings

if TYPE_CHECKING:  # listing runs needs no pandas, and scoring no history
    from foldwise.leaderboard.ranking import Leaderboard, Standing
    from foldwise.runs.history import History, Record

_GAP = {True: "noise", False: "real", None: ""}


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot move the cursor or fake a line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def board_as_text(board: Leaderboard) -> str:
    from foldwise.tasks.metrics import METRICS

    metric = METRICS[board.metric]
    ranked = [standing for standing in board if not standing.errors]
    lines = [(standing.final or 0.0, _standing_cells(standing)) for standing in ranked]
    final = "Private" if board.divided else "Score"
    lines += [
        (value, {"Private": _score(value), "Score": _score(value), "Entry": f"--- {name} ---"})
        for name, value in board.baselines.items()
    ]
    lines.sort(key=lambda line: line[0], reverse=metric.higher_is_better)
    several = len(ranked) > 1
    header = ["Rank", *["Change"] * (several and board.divided), *["Public"] * board.divided, final]
    header += ["95% interval", *["Gap above", "Gap to 1st"] * several, "Entry"]
    text = []
    if ranked:
        direction = "higher" if metric.higher_is_better else "lower"
        text = [f"Ranked by {'Private ' * board.divided}{metric.title}; {direction} is better"]
        text += _table(header, [cells for _, cells in lines])
    invalid = [f"Invalid: {error}" for standing in board for error in standing.errors]
    return "\n".join([*text, *map(printable, invalid)])


def board_as_json(board: Leaderboard) -> str:
    return json.dumps([asdict(standing) for standing in board], indent=2)


def board_as_csv(board: Leaderboard) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(key.name for key in fields(board[0]))
    writer.writerows(map(_spreadsheet_cell, asdict(standing).values()) for standing in board)
    return stream.getvalue().removesuffix("\n")


def runs_as_text(history: History) -> str:
    from foldwise.runs.history import ENTRY

    current = history.origin(history.out / ENTRY)
    rows = [
        {
            "Run": record.id + (" *" if current and record.id == current.id else ""),
            "Status": record.status,
            "Contest": record.contest or "",
            "Chosen": record.chosen or "",
            "Metric": record.metric or "",
            "CV score": _score(record.cv_score),
            "Public": _public_score(record),
            "Seconds": "" if record.seconds is None else f"{record.seconds:.1f}",
            "Settings": record.error or _changed_settings(record.settings),
        }
        for record in history.records
    ]
    legend = [printable(f"* wrote {history.out / ENTRY}")] if current else []
    return "\n".join(_table(list(rows[0]), rows) + legend)


def runs_as_json(history: History) -> str:
    return json.dumps([asdict(record) for record in history.records], indent=2)


def _standing_cells(standing: Standing) -> dict[str, str]:
    return {
        "Rank": str(standing.rank),
        "Change": f"{standing.change:+}" if standing.change else "=",
        "Public": _score(standing.public),
        "Private": _score(standing.private),
        "Score": _score(standing.final),
        "95% interval": f"{_score(standing.low)} to {_score(standing.high)}",
        "Gap above": _GAP[standing.within_noise_of_above],
        "Gap to 1st": _GAP[standing.within_noise_of_best],
        "Entry": standing.entry,
    }


def _public_score(record: Record) -> str:
    """Each file's latest upload. Another model's entry is named, as the CV score is not its own."""
    from foldwise.runs.history import ENTRY

    latest = {upload["file"]: upload for upload in record.uploads if upload["status"] != "refused"}
    return ", ".join(
        (upload.get("public_score") or upload["status"]) + ("" if file == ENTRY else f" ({file})")
        for file, upload in latest.items()
    )


def _changed_settings(settings: dict[str, Any]) -> str:
    defaults = json.loads(json.dumps(asdict(Settings())))
    shown = []
    for name, value in settings.items():
        if value != defaults.get(name) and name != "metric":
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            too_long = isinstance(value, list) and len(text) > 50
            shown.append(f"{name}=({len(value)} values)" if too_long else f"{name}={text}")
    return " ".join(shown)


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:.5f}"


def _table(header: Sequence[str], rows: list[dict[str, str]]) -> list[str]:
    lines = [header, *([printable(row.get(name, "")) for name in header] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def _spreadsheet_cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    text = " ".join(value) if isinstance(value, list) else value
    if not isinstance(text, str):
        return value
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)
