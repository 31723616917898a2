"""Data flows one way through the packages, and heavy libraries load only when they are needed."""

import ast
import sys
from pathlib import Path

import pytest
from commands import fresh_process
from toy_contests import write_contest

import foldwise

SOURCE = Path(foldwise.__file__).parent
BASICS = {"cancellation", "dealing", "errors", "files", "options", "own_code"}
MAY_IMPORT = {
    "reading": set(),
    "tasks": set(),
    "models": set(),
    "columns": {"reading"},
    "contest": {"reading", "columns", "tasks"},
    "features": {"columns", "models"},
    "training": {"reading", "columns", "tasks", "features", "models"},
    "runs": {"reading", "columns", "contest", "tasks", "features", "models", "training"},
    "report": {"reading", "columns", "contest", "tasks", "features", "models", "training"},
    "leaderboard": {"reading", "columns", "contest", "tasks", "runs"},
}


def imported_in(folder):
    """The dotted names, split, that a file, or any file below a folder, imports anywhere."""
    paths = [folder] if folder.is_file() else folder.rglob("*.py")
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_bytes())))
    return [
        f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]


def libraries_in(folder):
    return {name[0] for name in imported_in(folder)} - sys.stdlib_module_names - {"foldwise"}


def loaded_by(*words):
    lines = fresh_process(*words, python_options=["-X", "importtime"]).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}


def within(package, modules):
    return {name for name in modules if f"{name}.".startswith(f"{package}.")}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_packages_import_only_what_lies_upstream(package):
    used = {name[1] for name in imported_in(SOURCE / package) if name[0] == "foldwise"}
    assert package in used
    assert used <= {package, *BASICS, *MAY_IMPORT[package]}


def test_models_see_arrays_and_no_ready_made_model_is_used():
    assert libraries_in(SOURCE / "models") <= {"numpy", "scipy", "numba", "llvmlite", "sklearn"}
    assert not libraries_in(SOURCE) & {"lightgbm", "xgboost", "glum"}
    assert {name[1] for name in imported_in(SOURCE) if name[0] == "sklearn"} == {"utils"}


def test_no_file_is_ever_unpickled():
    files = SOURCE.rglob("*.py")
    users = [path.name for path in files if any(name[0] == "pickle" for name in imported_in(path))]
    assert users == ["helpers.py"]  # which reads only its own processes' pipes


def test_help_loads_neither_numpy_nor_pandas():
    loaded = loaded_by("--help")
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas"}


def test_a_run_without_trees_never_loads_numba_and_scoring_never_loads_a_model(tmp_path):
    folder = write_contest(tmp_path)
    models = [f"--model={name}" for name in ("logistic", "generative", "svm", "mlp")]
    entry = folder / "again.csv"
    for loaded in (
        loaded_by("submit", folder, "--out", folder, "--folds=2", "--epochs=2", *models),
        loaded_by("predict", folder / "model.npz", folder / "test.csv", "--out", entry),
    ):
        assert within("foldwise.models", loaded)
        assert not loaded & {"numba", "sklearn"}
    scoring = loaded_by("score", entry, "--solution", folder / "solution.csv")
    assert within("foldwise.leaderboard", scoring) and not within("foldwise.models", scoring)
