"""report.json's content as one self-contained page."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.report.scales import points, scale

_UNDEFINED = "n/a"
_SCORES = ("training_loss", "validation_loss", "training_score", "validation_score")


def render(report: dict[str, Any]) -> str:
    return _templates.get_template("report.html").render(report)


def _formatted(value: float | None, spec: str) -> str:
    return _UNDEFINED if value is None else format(value, spec)


_templates = Environment(
    loader=PackageLoader("foldwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
)
_templates.globals |= {"scale": scale, "points": points, "zip": zip}
_templates.filters |= {
    "score": lambda value: _formatted(value, ".4f"),
    "percent": lambda value: _formatted(value, ".0%"),
    "whole": lambda value: _formatted(value, ","),
    "short": lambda value: _formatted(value, ",g"),
    "seconds": lambda value: _formatted(value, ".2f" if value < 10 else ".0f"),
    "span": lambda ends: " to ".join(_formatted(end, ".4f") for end in ends),
    "scores": lambda path, index: [_formatted(path[key][index], ".4f") for key in _SCORES],
    "heading": lambda text: text[:1].upper() + text[1:],
}
