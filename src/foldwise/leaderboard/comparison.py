"""Whether one run beats another by more than luck: a paired test of their out-of-fold answers."""

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.leaderboard.out_of_fold import OutOfFold, read_out_of_fold
from foldwise.leaderboard.terminal import aligned, printable, score_text
from foldwise.runs.history import History, Record
from foldwise.tasks.uncertainty import Bootstrap, interval, is_above


def compare(history: History, names: tuple[str, str], own_metric: str | None = None) -> str:
    """The two runs' scores, and a verdict on the second against the first."""
    first, second = records = [history.find(name) for name in names]
    for record in records:
        if record.status != "finished":
            raise InputError(f"Run {record.id} did not finish ({record.status}). Name another.")
    if first.metric != second.metric:
        raise InputError(
            f"Run {first.id} was scored by {first.metric} and run {second.id} by {second.metric}. "
            "Run one again with the other's --metric."
        )
    old, new = runs = [read_out_of_fold(history.folder(one), one, own_metric) for one in records]
    _require_same_rows(old, new, f"Runs {first.id} and {second.id}")

    # Equal seeds and units give equal resamples, whatever the rows' order and however often a run
    # scored each. If only one run had groups, they hold for both.
    unit_of = min((run.by_id["unit"] for run in runs), key=lambda unit: unit.nunique())
    before, after = (_resampled(run, unit_of) for run in runs)
    sign, (low, high) = old.metric.sign, interval(after - before)
    verdict = "Luck could explain the difference: these rows do not show which run is better."
    if is_above(sign * after, sign * before):
        verdict = "The second run is better, by more than luck could explain."
    elif is_above(sign * before, sign * after):
        verdict = "The second run is worse, by more than luck could explain."
    lines = aligned(["Run", "Chosen", old.metric.title, "Note"], list(map(_cells, records, runs)))
    lines += [
        f"Second minus first: {score_text(new.score - old.score, '+')} (95% interval "
        f"{score_text(low, '+')} to {score_text(high, '+')}, on {len(old.by_id):,} rows); "
        f"{'higher' if sign > 0 else 'lower'} is better.",
        verdict,
    ]
    if not old.by_id["fold"].equals(new.by_id["fold"]):
        lines.append("The runs' folds differ, which is part of the difference.")
    return "\n".join(map(printable, lines))


def _resampled(run: OutOfFold, unit_of: pd.Series) -> np.ndarray:
    units = unit_of.loc[run.table["id"]].to_numpy()
    return Bootstrap(run.metric, run.y, weight=run.weight, units=units).scores(run.answers)


def _require_same_rows(old: OutOfFold, new: OutOfFold, runs: str) -> None:
    if not old.by_id.index.equals(new.by_id.index):
        shared = len(old.by_id.index.intersection(new.by_id.index))
        raise InputError(
            f"{runs} scored different rows: {len(old.by_id):,} and {len(new.by_id):,}, with "
            f"{shared:,} in both. Compare runs on the same training file, --holdout and --time."
        )
    before, after = (run.y[run.by_id["row"]] for run in (old, new))
    if old.metric.wants == "labels" and old.metric.name != "f1":  # the classes' order is idle
        before, after = (pd.factorize(y.ravel())[0] for y in (before, after))
    if not np.array_equal(before, after):
        raise InputError(
            f"{runs} have different labels for the same ids. Compare runs on the same training "
            "file, --target and --positive."
        )
    if not np.allclose(old.by_id["weight"], new.by_id["weight"]):
        raise InputError(f"{runs} weight their rows differently. Give both the same --weight.")


def _cells(record: Record, run: OutOfFold) -> dict[str, str]:
    return {
        "Run": record.id,
        "Chosen": record.chosen or "",
        run.metric.title: score_text(run.score),
        "Note": record.settings.get("note") or "",
    }
