import importlib.util
from dataclasses import replace

import numba
import numpy as np
import pytest
from models.trees.problems import task

from foldwise.models.trees.boosting import Boosting
from foldwise.models.trees.deep_trees import grow_deep_tree
from foldwise.models.trees.forest import Forest
from foldwise.models.trees.growing import grow_tree
from foldwise.models.trees.kernel import is_compiled
from foldwise.models.trees.leaves import newton_leaves
from foldwise.models.trees.tree import add_leaves, find_leaves

SOURCE = """
from foldwise.models.trees.kernel import kernel

@kernel
def double(value):
    return 2 * value
"""


@pytest.mark.parametrize("writable", [True, False])
def test_a_kernel_is_cached_where_it_can_be_and_compiles_anyway(tmp_path, monkeypatch, writable):
    if not writable:  # a file where each folder should be stops even an administrator
        (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text(SOURCE)
    spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    assert not is_compiled(module.double)
    assert module.double(21) == 42
    assert bool(list(tmp_path.rglob("*.nbi"))) == writable
    assert is_compiled(module.double)
    spec.loader.exec_module(again := importlib.util.module_from_spec(spec))
    assert is_compiled(again.double) == writable


@pytest.mark.parametrize("model", [Boosting(rounds=2), Forest(trees=2)])
def test_each_named_tuple_reaches_the_kernels_with_one_type_whatever_the_input(model):
    for name in ("classes", "means", "two classes"):
        rows, loss, _ = task(name, 40)
        for X in (rows.X, rows.X[:, :1], np.asfortranarray(rows.X, np.float32)):
            model.train(replace(rows, X=X), loss).scorer.scores(X)
    kernels = grow_tree, grow_deep_tree, newton_leaves, find_leaves, add_leaves
    types = {one for kernel in kernels for types in kernel.signatures for one in types}
    names = [one.instance_class for one in types if hasattr(one, "instance_class")]
    assert len(names) == len(set(names)) > 0
