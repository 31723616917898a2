"""How the trees' loops are compiled, and two conventions that make them fast."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba tests every signed index for being negative; in an inner loop that doubles the time.
unsigned: Any = numba.uintp
signed: Any = numba.intp


def kernel(function: Function) -> Function:
    """Compiled on first use and cached on disk. It frees the GIL, so folds run side by side."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, fastmath={"reassoc", "nsz"})(function))


def inlined(function: Function) -> Function:
    """A small part of a kernel."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def width_of(outputs: int) -> int | None:
    """Kernels take None for one output, and so are compiled for it without loops over outputs."""
    return None if outputs == 1 else outputs
