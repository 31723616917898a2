"""`foldwise.score` and `foldwise.check`, on paths or DataFrames."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.contest.config import CONFIG_NAME, frames_apart, read_baselines, resolve_settings
from foldwise.contest.load import load_outline
from foldwise.errors import InputError
from foldwise.leaderboard.check import Verdict, check_entry
from foldwise.leaderboard.entrants import Entrant, entrant_of, entrants_in
from foldwise.leaderboard.ranking import Leaderboard, rank
from foldwise.leaderboard.solution import Solution

Given = str | os.PathLike[str] | pd.DataFrame


def score(
    entries: Given | Iterable[Given] | Mapping[str, Given],
    solution: Given,
    metric: Any = None,
    *,
    entry_encoding: str = "utf-8",
    public_only: bool = False,
    html: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Leaderboard:
    """Rank an entry, a folder of entrants, a list of either, or a mapping of names to entries.

    `options` are id, target, positive, weight, categorical, encoding and seed. They and the metric
    default to the contest beside the solution. `html` names a page to write. An invalid entry does
    not raise: its standing has `errors`.
    """
    source = _source(solution)
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{source}: is not a file. Give --solution the file of answers.")
    if html is not None and Path(html).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html {html}: name a file that ends in .html, which is then replaced.")
    home = source.parent if isinstance(source, Path) else source
    resolve_settings(pd.DataFrame(), {"encoding": entry_encoding})  # refuses an unknown name
    settings = resolve_settings(home, {**options, "metric": metric})
    answers = Solution(source, settings, public_only)
    used = answers.metric
    notes = [f"Metric: {used.name}, assumed; --metric names the contest's own."]
    notes = notes[: settings.metric is None] + answers.notes
    # The baselines are scores by the contest's own metric, and mean nothing beside another.
    is_own_metric = used.name.lower() == (resolve_settings(home, {}).metric or used.name).lower()
    baselines = read_baselines(home) if isinstance(home, Path) and is_own_metric else {}
    ignored = [source, source.with_name(CONFIG_NAME)] if isinstance(source, Path) else []
    entrants = _entrants(entries, ignored + ([Path(html)] if html else []), notes)
    board = Leaderboard(
        used.name,
        rank(entrants, answers, entry_encoding, settings.seed),
        baselines,
        answers.divided,
        notes,
        used.title,
        used.higher_is_better,
        "Public" if public_only else "Private" if answers.divided else "Score",
    )
    if html is not None:
        from foldwise.leaderboard.page import write_page  # jinja2 is slow to import

        write_page(board, Path(html))
    return board


def check(entry: Given, contest: Given, metric: Any = None, **options: Any) -> Verdict:
    """Check an entry against a contest, which takes the same `options` as `foldwise.submit`."""
    frames, options = frames_apart(options)
    source = _source(contest)
    loaded = load_outline(source, resolve_settings(source, {**options, "metric": metric}), frames)
    if loaded.test_ids is None:
        raise InputError("The contest has no test file to take the ids from. Name it with --test.")
    shares = loaded.task.class_shares(loaded.y)
    return check_entry(_source(entry), loaded.shape, loaded.test_ids, loaded.metric, shares)


def _source(given: Given) -> Path | pd.DataFrame:
    return given if isinstance(given, pd.DataFrame) else Path(given)


def _entrants(entries: Any, ignored: list[Path], notes: list[str]) -> Iterator[Entrant]:
    if isinstance(entries, Mapping):
        yield from (_named(str(name), _source(entry), ignored) for name, entry in entries.items())
        return
    single = isinstance(entries, str | os.PathLike | pd.DataFrame)
    for number, entry in enumerate(map(_source, [entries] if single else entries), 1):
        if isinstance(entry, pd.DataFrame):
            yield _named(f"entry {number}", entry, ignored)
        elif entry.is_dir():
            entrants, left_out = entrants_in(entry, ignored)
            notes += left_out
            yield from entrants
        else:
            yield entrant_of(entry, str(entry))


def _named(name: str, entry: Path | pd.DataFrame, ignored: list[Path]) -> Entrant:
    if isinstance(entry, Path):
        entrant = entrant_of(entry, name, ignored)
        if len(entrant.entries) != 1:
            return entrant
        return Entrant(name, [(name, entrant.entries[0][1])])
    return Entrant(name, [(name, entry)])
