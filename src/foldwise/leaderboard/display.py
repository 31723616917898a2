"""A leaderboard as text, JSON or CSV. Users' names stay text in each."""

import csv
import io
import json
from dataclasses import asdict, fields

from foldwise.files import spreadsheet_text
from foldwise.leaderboard.ranking import Leaderboard, Standing
from foldwise.leaderboard.terminal import aligned, printable, score_text

GAP = {True: "noise", False: "real", None: ""}
_NAMES_SHOWN = 3


def board_as_text(board: Leaderboard) -> str:
    several = len(board.ranked) > 1
    header = ["Rank", *["Change"] * (several and board.divided), *["Public"] * board.divided]
    header += [board.final_name, "95% interval", *["Gap above", "Gap to 1st"] * several, "Entry"]
    rows = [
        (_cells(line) if isinstance(line, Standing) else {"Entry": f"--- {line} ---"})
        | {board.final_name: score_text(score)}
        for score, line in board.lines()
    ]
    text = [heading(board), *aligned(header, rows)] if board.ranked else []
    text += [f"{term}: {meaning}" for term, meaning in legend(board).items()]
    invalid = [f"Invalid: {error}" for standing in board for error in standing.errors]
    return "\n".join(map(printable, [*text, *invalid]))


def board_as_json(board: Leaderboard) -> str:
    return json.dumps([asdict(standing) for standing in board], indent=2)


def board_as_csv(board: Leaderboard) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(key.name for key in fields(Standing))
    writer.writerows(map(_spreadsheet_cell, asdict(standing).values()) for standing in board)
    return stream.getvalue().removesuffix("\n")


def heading(board: Leaderboard) -> str:
    part = "" if board.final_name == "Score" else f"{board.final_name} "
    direction = "higher" if board.higher_is_better else "lower"
    return f"Ranked by {part}{board.title}; {direction} is better"


def legend(board: Leaderboard) -> dict[str, str]:
    """The meaning of each term that this board shows."""
    terms = {}
    if len(board.ranked) > 1:
        if board.divided:
            terms["Change"] = (
                "places gained (+) or lost (-) from the Public ranking to the Private."
            )
        terms["noise"] = "luck in the draw of test rows could explain the gap to that entry."
        terms["real"] = "the gap is larger than such luck, by a paired test at 95%."
    if any(standing.tied_with for standing in board):
        terms["tie"] = "exactly the same score. The earlier entry ranks higher."
    if any(standing.identical_to for standing in board):
        terms["identical"] = "the same answer in every row."
    return terms


def marks(standing: Standing) -> list[str]:
    """Whom it equals. Identical entries tie as well, which goes without saying."""
    tied = [name for name in standing.tied_with if name not in standing.identical_to]
    groups = {"identical to": standing.identical_to, "tie with": tied}
    return [f"{words} {_some(names)}" for words, names in groups.items() if names]


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _cells(standing: Standing) -> dict[str, str]:
    remarks = "; ".join(filter(None, [standing.chosen_by, *marks(standing)]))
    ends = (standing.low, standing.high)
    return {
        "Rank": str(standing.rank),
        "Change": f"{standing.change:+}" if standing.change else "=",
        "Public": score_text(standing.public),
        "95% interval": "" if None in ends else " to ".join(map(score_text, ends)),
        "Gap above": GAP[standing.within_noise_of_above],
        "Gap to 1st": GAP[standing.within_noise_of_best],
        "Entry": standing.entry + (f"  ({remarks})" if remarks else ""),
    }


def _spreadsheet_cell(value: object) -> object:
    text = " ".join(value) if isinstance(value, list) else value
    return spreadsheet_text(printable(text)) if isinstance(text, str) else value
