"""A leaderboard as one page that needs no network and runs no script."""

from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.files import replacing
from foldwise.leaderboard import display
from foldwise.leaderboard.ranking import Leaderboard
from foldwise.leaderboard.terminal import printable, score_text

# The axis of intervals reaches this many quartile ranges past the quartiles (Tukey's far fence),
# so that one hopeless entry does not squeeze all the others into a dot.
_FENCE = 3


def write_page(board: Leaderboard, path: Path) -> None:
    templates = Environment(
        loader=PackageLoader("foldwise.leaderboard"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"score": score_text, "printable": printable, "marks": display.marks}
    start, end = _axis(board)
    page = templates.get_template("leaderboard.html").render(
        board=board,
        heading=display.heading(board),
        legend=display.legend(board),
        gap=display.GAP,
        axis=(start, end),
        percent=lambda score: round(100 * min(max((score - start) / (end - start), 0), 1), 1),
        file_name=lambda entry: Path(entry).name,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        stream.write(page.encode())


def _axis(board: Leaderboard) -> tuple[float, float]:
    """The scores at the two ends of the intervals' axis. The leader is always on it."""
    rows = [(one.low, one.final, one.high) for one in board.ranked if one.low is not None]
    if not rows:
        return 0.0, 1.0
    scores = np.array(rows)  # (entries, 3)
    lower, upper = np.quantile(scores, 0.25), np.quantile(scores, 0.75)
    reach = _FENCE * (upper - lower)
    near = (scores[:, 1] >= lower - reach) & (scores[:, 1] <= upper + reach)
    near[0] = True
    start, end = float(scores[near].min()), float(scores[near].max())
    return (start, end) if start < end else (start - 0.5, end + 0.5)
