"""`foldwise.score` and `foldwise.check`, on paths or DataFrames."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.contest.config import read_baselines, resolve_settings
from foldwise.contest.sheet import listed
from foldwise.contest.sources import PACKED
from foldwise.contest.text import Source
from foldwise.contest.threads import limited_to
from foldwise.errors import InputError
from foldwise.leaderboard.check import Verdict, check_entry
from foldwise.leaderboard.ranking import Leaderboard, rank
from foldwise.leaderboard.solution import Solution

Given = str | os.PathLike[str] | pd.DataFrame
_TABLES = {".csv", ".tsv", ".txt", ".parquet", ".xls", ".xlsx", *PACKED}


def score(
    entries: Given | Iterable[Given] | Mapping[str, Given],
    solution: Given,
    metric: str | None = None,
    *,
    entry_encoding: str = "utf-8",
    **options: Any,
) -> Leaderboard:
    """Rank an entry, a folder of entries, a list of either, or a mapping of names to entries.

    `options` are id, target, positive, encoding and seed. They and the metric default to the
    contest.toml beside the solution. An invalid entry does not raise: its standing has `errors`.
    """
    source = _source(solution)
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"{source}: is not a file. Give --solution the file of answers.")
    home = source.parent if isinstance(source, Path) else source
    resolve_settings(pd.DataFrame(), {"encoding": entry_encoding})  # refuses an unknown name
    settings = resolve_settings(home, {**options, "metric": metric})
    with limited_to(settings.jobs):
        answers = Solution(source, settings)
    used, notes = answers.rules.metric.name, list[str]()
    if settings.metric is None:
        notes.append(f"Metric: {used}, assumed; --metric names the contest's own.")
    # The baselines are scores by the contest's own metric, and mean nothing beside another.
    is_own_metric = used == (resolve_settings(home, {}).metric or used)
    baselines = read_baselines(home) if isinstance(home, Path) and is_own_metric else {}
    with limited_to(settings.jobs):
        standings = rank(_named(entries, source, notes), answers, entry_encoding, settings.seed)
    return Leaderboard(used, standings, baselines, answers.divided, notes)


def check(entry: Given, contest: Given, metric: str | None = None, **options: Any) -> Verdict:
    """Check an entry against a contest, which takes the same `options` as `foldwise.submit`."""
    from foldwise.contest.load import load_outline  # slow to import, and `score` seldom needs it

    frames = {role: table for role, table in options.items() if isinstance(table, pd.DataFrame)}
    options = {name: value for name, value in options.items() if name not in frames}
    source = _source(contest)
    settings = resolve_settings(source, {**options, "metric": metric})
    loaded = load_outline(source, settings, frames)
    if loaded.test_ids is None:
        raise InputError("The contest has no test file to take the ids from. Name it with --test.")
    shares = list(np.bincount(loaded.y) / len(loaded.y))
    with limited_to(settings.jobs):
        return check_entry(_source(entry), loaded.shape, loaded.test_ids, loaded.metric, shares)


def _source(given: Given) -> Path | pd.DataFrame:
    return given if isinstance(given, pd.DataFrame) else Path(given)


def _named(entries: Any, solution: Source, notes: list[str]) -> list[tuple[str, Source]]:
    if isinstance(entries, Mapping):
        return [(str(name), _source(entry)) for name, entry in entries.items()]
    single = isinstance(entries, str | os.PathLike | pd.DataFrame)
    named: list[tuple[str, Source]] = []
    for number, entry in enumerate(map(_source, [entries] if single else entries), 1):
        if isinstance(entry, Path) and entry.is_dir():
            named += [(str(path), path) for path in _in_folder(entry, solution, notes)]
        else:
            named.append((str(entry) if isinstance(entry, Path) else f"entry {number}", entry))
    return named


def _in_folder(folder: Path, solution: Source, notes: list[str]) -> list[Path]:
    """The tables in a folder and in each entrant's own folder there, oldest first."""
    files = [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("*/*")])
        if not any(part.startswith((".", "__", "~$")) for part in path.relative_to(folder).parts)
        and path.is_file()
        and not (isinstance(solution, Path) and path.samefile(solution))
    ]
    tables = [path for path in files if path.suffix.lower() in _TABLES and path.name != "oof.csv"]
    if not tables:
        raise InputError(f"{folder}: holds no entries. Put CSV files there, or name a file.")
    if others := sorted(str(path.relative_to(folder)) for path in set(files) - set(tables)):
        notes.append(f"Left out of {folder}, as they are not entries: {listed(others)}")
    return sorted(tables, key=lambda path: path.stat().st_mtime_ns)
