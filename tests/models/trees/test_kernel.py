import importlib.util

import numba
import pytest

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
    assert module.double(21) == 42
    assert bool(list(tmp_path.rglob("*.nbi"))) == writable
