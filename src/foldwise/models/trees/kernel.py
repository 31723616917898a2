"""How the trees' loops are compiled, and a convention that makes them fast.

Give each field of a named tuple one type only, with arrays in C order. numba 0.60 can mistake two
such tuples that differ in an early field for each other, and then runs the wrong machine code.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba tests every signed index for being negative; in an inner loop that doubles the time.
unsigned: Any = numba.uintp
signed: Any = numba.intp

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",  # division is not tested for 0
    "no_cfunc_wrapper": True,  # nothing calls from C, so that is less to compile
}


def kernel(function: Function) -> Function:
    """Compiled on first use and cached on disk. It frees the GIL, so folds run side by side."""
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:  # numba found no folder that it may write to
        return cast(Function, numba.njit(function, nogil=True, **_OPTIONS))


def is_compiled(function: Any) -> bool:
    """Whether a kernel is ready in this process, or has been cached by an earlier one."""
    folder = function.stats.cache_path
    cached = folder and any(Path(folder).glob(f"*.{function.__name__}-*.nbc"))
    return bool(function.signatures or cached)


def part(function: Function) -> Function:
    """A part of a kernel: only compiled code can call it."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def summing(function: Function) -> Function:
    """A part whose sums may be reordered, for SIMD. Its loops must store nothing: one that does is
    vectorised or not by where its arrays lie in memory, and so would not always round alike.
    """
    options = _OPTIONS | {"no_cpython_wrapper": True, "fastmath": {"reassoc", "nsz"}}
    return cast(Function, numba.njit(function, **options))
