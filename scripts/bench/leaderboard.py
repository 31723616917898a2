"""Ranking, scoring and checking entries, beside pandas and scikit-learn doing the same."""

import inspect
import sys
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

import foldwise
from foldwise.tasks.uncertainty import BLOCKS, RESAMPLES

from . import generated, reading
from .contests import CENSUS
from .timing import FOLDWISE, command, race, timed

SOLUTION = CENSUS / "solution.csv"
ENTRIES = 500
FORECASTS = 50
ENGINES = ("c", "pyarrow")
SCORER = "pandas + scikit-learn"
REPEATS = 3


def rows(scratch):
    yield from rankings(scratch)
    for name, folder, target, classes in contests(scratch):
        yield from scoring(name, folder)
        yield from checking(name, folder, target, classes)


def quickest(peer):
    """The seconds, the engine and the result of `peer(engine)` at its best."""
    runs = {engine: timed(partial(peer, engine), 0.5) for engine in ENGINES}
    engine = min(runs, key=lambda engine: runs[engine][0])
    return runs[engine][0], engine, runs[engine][1]


def rankings(scratch):
    paths = write_entries(scratch)
    ours, board = timed(partial(foldwise.score, paths, SOLUTION))
    theirs, engine, table = quickest(partial(peer_ranking, paths, SOLUTION, True))
    np.testing.assert_allclose([standing.private for standing in board], table["private"])
    plain, _ = timed(partial(peer_ranking, paths, SOLUTION, False, engine), 0.5)
    yield race(f"rank {ENTRIES} entries", ours, SCORER, theirs, f"without intervals {plain:.3g}")

    paths = write_forecasts(scratch)
    ours, board = timed(partial(foldwise.score, paths, SOLUTION, "auc"))
    theirs, _, scores = quickest(partial(peer_aucs, paths))
    np.testing.assert_allclose(board[0].private, max(private for _, private in scores))
    note = "the peer gives no intervals"
    yield race(f"rank {FORECASTS} entries by AUC", ours, SCORER, theirs, note)


def scoring(name, folder):
    entry, solution = folder / "out" / "submission.csv", folder / "solution.csv"
    ours, board = timed(partial(foldwise.score, entry, solution))
    theirs, engine, table = quickest(partial(peer_ranking, [entry], solution, True))
    np.testing.assert_allclose(board[0].private, table["private"], 1e-6)
    plain, _ = timed(partial(peer_ranking, [entry], solution, False, engine), 0.5)
    yield race(f"score {name}, Python", ours, SCORER, theirs, f"without intervals {plain:.3g}")

    imports = "from sklearn.metrics import accuracy_score, log_loss"
    theirs = as_script(imports, peer_ranking, [str(entry)], str(solution), True, engine)
    make = ["make", "--old-file=env", f"FOLDWISE={FOLDWISE}"]  # in this environment, as the peer
    for way, words in {
        "command": [FOLDWISE, "score", entry, "--solution", solution],
        "make": [*make, "score", "ARGS=", f"DATA={folder}", f"OUT={entry.parent}"],
    }.items():
        yield race(f"score {name}, {way}", command(*words, repeats=REPEATS)[0], SCORER, theirs)


def checking(name, folder, target, classes):
    entry = folder / "out" / "submission.csv"
    ours, verdict = timed(partial(foldwise.check, entry, folder))
    files = [str(path) for path in (entry, *folder.glob("train.*"), *folder.glob("test*"))]
    theirs, engine, valid = quickest(partial(peer_check, *files, target, classes))
    assert valid and verdict.ok and not verdict.warnings
    yield race(f"check {name}, Python", ours, "pandas", theirs)

    ours, _ = command(FOLDWISE, "check", entry, "--contest", folder, repeats=REPEATS)
    theirs = as_script("", peer_check, *files, target, classes, engine)
    yield race(f"check {name}, command", ours, "pandas", theirs)


def as_script(imports, peer, *arguments):
    """The seconds of a script that holds only the peer's code and the imports that it needs."""
    lines = [
        f"import numpy as np, pandas as pd\n{imports}\nBLOCKS, RESAMPLES = {BLOCKS}, {RESAMPLES}",
        *map(inspect.getsource, (peer_values, peer_prediction, peer)),
        f"print({peer.__name__}(*{arguments!r}))",
    ]
    return command(sys.executable, "-c", "\n".join(lines), repeats=REPEATS)[0]


def peer_values(path, ids, columns, engine):
    """Ids are read as integers, which is faster than the text that Kaggle compares."""
    entry = pd.read_csv(path, engine=engine)
    assert list(entry) == ["id", *columns] and len(entry) == len(ids)
    return entry.set_index("id").reindex(ids).to_numpy()


def peer_prediction(path, ids, classes, engine):
    """Checked labels for two classes, and checked probabilities for more."""
    if classes == 2:
        labels = peer_values(path, ids, ["label"], engine)[:, 0]
        assert ((labels == 0) | (labels == 1)).all()
        return labels
    probabilities = peer_values(path, ids, map(str, range(classes)), engine)
    assert probabilities.min() >= 0
    return probabilities / probabilities.sum(1, keepdims=True)


def peer_ranking(paths, solution, intervals, engine):
    """The intervals use foldwise's block bootstrap: resampling rows would take minutes."""
    solution = pd.read_csv(solution, index_col="id", engine=engine)
    assert solution.index.is_unique
    y, public = solution["label"].to_numpy(), (solution["Usage"] == "Public").to_numpy()
    classes, rng = y.max() + 1, np.random.default_rng(0)
    metric = accuracy_score if classes == 2 else log_loss
    blocks = min(BLOCKS, (~public).sum())
    block = rng.permutation((~public).sum()) % blocks if intervals else None
    scores, sums = [], []
    for path in paths:
        values = peer_prediction(path, solution.index, classes, engine)
        scores.append([metric(y[part], values[part]) for part in (public, ~public)])
        if intervals:
            by_row = values == y if classes == 2 else -np.log(values[np.arange(len(y)), y])
            sums.append(np.bincount(block, by_row[~public]))
    table = pd.DataFrame(scores, columns=["public", "private"])
    if len(paths) > 1:
        ranks = table.rank(method="first", ascending=classes > 2)
        table = table.assign(change=ranks["public"] - ranks["private"])
        table = table.sort_values("private", ascending=classes > 2, kind="stable")
    if intervals:
        draws = rng.integers(blocks, size=(blocks, RESAMPLES)) * RESAMPLES + np.arange(RESAMPLES)
        weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) * 1.0
        resampled = np.array(sums)[table.index] @ weights / (np.bincount(block) @ weights)
        table["low"], table["high"] = np.quantile(resampled, [0.025, 0.975], axis=1)
    if intervals and len(paths) > 1:
        for name, others in (("best", resampled[0]), ("above", np.roll(resampled, 1, axis=0))):
            low, high = np.quantile(resampled - others, [0.025, 0.975], axis=1)
            table[name] = (low <= 0) & (high >= 0)
    return table


def peer_aucs(paths, engine):
    solution = pd.read_csv(SOLUTION, index_col="id", engine=engine)
    y, public = solution["label"].to_numpy(), (solution["Usage"] == "Public").to_numpy()
    forecasts = (peer_values(path, solution.index, ["label"], engine)[:, 0] for path in paths)
    return [[roc_auc_score(y[part], p[part]) for part in (public, ~public)] for p in forecasts]


def peer_check(path, train, test, target, classes, engine):
    """The peer is told the id, the target and the classes."""
    ids = pd.Index(pd.read_csv(test, usecols=["id"], engine=engine)["id"])
    y = pd.read_csv(train, usecols=[target], engine=engine)[target]
    values = peer_prediction(path, ids, classes, engine)
    shares = np.bincount(values) / len(ids) if classes == 2 else values.mean(0)
    gaps = shares - y.value_counts(normalize=True).sort_index().to_numpy()
    return bool(ids.is_unique and np.abs(gaps).sum() / 2 < 0.25)


def contests(scratch):
    """Yield (name, folder, target, classes), once the folder has a solution and an entry."""
    solution, rng = pd.read_csv(SOLUTION), np.random.default_rng(0)
    yield "tiny", made_up("tiny", scratch, 400, rng), "label", 2
    folder = reading.raw(scratch / "census")
    yield "census", with_answers(folder, solution, rng), "y", 2
    folder = reading.ten_times(scratch / "tall")
    yield "ten times the rows", with_answers(folder, reading.tenfold(solution), rng), "y", 2
    folder = made_up("26 classes", scratch, 20_000, rng)
    (folder / "contest.toml").write_text('metric = "logloss"\n')
    yield "26 classes", folder, "label", 26


def made_up(name, scratch, test_rows, rng):
    table = generated.frame(name)
    solution = table[["id", "label"]][:test_rows]
    solution = solution.assign(Usage=rng.choice(["Public", "Private"], test_rows))
    return with_answers(generated.write(table, scratch / name, test_rows), solution, rng)


def with_answers(folder, solution, rng):
    """Add the solution, and an entry: labels for two classes, probabilities for more."""
    solution.to_csv(folder / "solution.csv", index=False)
    y = solution["label"].to_numpy()
    entry = pd.DataFrame({"label": y ^ (rng.random(len(y)) < 0.1)})
    if y.max() > 1:
        entry = pd.DataFrame(rng.dirichlet(np.ones(y.max() + 1), len(y)).round(9))
    (folder / "out").mkdir()
    entry.set_index(solution["id"]).to_csv(folder / "out" / "submission.csv")
    return folder


def write_entries(folder):
    """The answers with 10% to 13% of them flipped, in the test file's order."""
    solution, rng = pd.read_csv(SOLUTION), np.random.default_rng(0)
    lines = np.array([[f"{id_},{label}\n" for label in (0, 1)] for id_ in solution["id"]], object)
    paths = [folder / f"entry-{number:03d}.csv" for number in range(ENTRIES)]
    for path in paths:
        labels = solution["label"].to_numpy() ^ (rng.random(len(lines)) < rng.uniform(0.1, 0.13))
        path.write_text("id,label\n" + "".join(lines[np.arange(len(lines)), labels]))
    return paths


def write_forecasts(folder):
    solution, rng = pd.read_csv(SOLUTION, index_col="id"), np.random.default_rng(0)
    paths = [folder / f"forecast-{number:03d}.csv" for number in range(FORECASTS)]
    for path in paths:
        (0.3 * solution["label"] + 0.7 * rng.random(len(solution))).round(9).to_csv(path)
    return paths
