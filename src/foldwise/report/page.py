"""report.json's content as one self-contained page."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context

from foldwise.report import figures
from foldwise.report.scales import points, scale

# Each section's template and anchor, its name in the menu, and the part of the report that it
# shows. A section is left out if that part is empty.
_SECTIONS = (
    ("next", "Next steps", lambda report: report["next_steps"]),
    ("models", "Models", lambda report: report["entries"]),
    ("fit", "Fit", lambda report: report["fit"]),
    ("mistakes", "Mistakes", lambda report: report["mistakes"]),
    ("drivers", "Drivers", lambda report: report["models"]),
    ("checks", "Data checks", lambda report: report["checks"]),
    ("course", "Course questions", lambda report: report["course"] and report["course"]["applies"]),
    ("reproduce", "Reproduce", lambda report: report["reproduce"]),
)


def render(report: dict[str, Any]) -> str:
    sections = {name: title for name, title, content in _SECTIONS if content(report)}
    decimals = figures.decimals_for(report["cv_score"], report["data"]["wants"] == "amounts")
    page = _templates.get_template("report.html")
    return page.render(report, sections=sections, decimals=decimals)


@pass_context
def _score(context: Any, value: float | None) -> str:
    """All of a page's scores have the same decimals."""
    return figures.written(value, f"z,.{context['decimals']}f")


@pass_context
def _span(context: Any, ends: list[float | None]) -> str:
    return " to ".join(_score(context, end) for end in ends)


_templates = Environment(
    loader=PackageLoader("foldwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
)
_templates.globals |= {"scale": scale, "points": points, "zip": zip}
_templates.filters |= {
    "score": _score,
    "span": _span,
    "loss": lambda value: figures.written(value, ".4f"),
    "percent": lambda value: figures.written(value, ".0%"),
    "whole": lambda value: figures.written(value, ","),
    "short": lambda value: figures.written(value, ",g"),
    "amount": figures.amount,
    "tick": figures.tick,
    "seconds": figures.seconds,
    "heading": lambda text: text[:1].upper() + text[1:],
}
