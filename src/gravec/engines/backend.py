"""The few places at which another way of holding tables takes over from NumPy's.

An engine marks the functions that make or combine whole tables as ``replaceable``. The sharded
engine stands in for them while it runs a recipe, so that the recipe is written once.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.kernels.simd import aligned_zeros

_stand_ins: ContextVar[Mapping[Any, Any] | None] = ContextVar("stand-ins", default=None)


def replaceable[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Let ``replaced`` stand in for a function or method."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return (_stand_ins.get() or {}).get(call, function)(*args, **kwargs)

    return call


def original(function: Any) -> Any:
    """A replaceable function as it was written, for a stand-in that leaves some calls to it."""
    return function.__wrapped__


@contextmanager
def replaced(stand_ins: Mapping[Any, Callable[..., Any]]) -> Iterator[None]:
    """For this block and this thread, call each value in the place of its key."""
    with _stand_ins.set({**(_stand_ins.get() or {}), **stand_ins}):
        yield


@replaceable
def zeros(rows: int, width: int, like: Any = None) -> Array:
    """A float32 table, held in the same way as ``like`` if that is given."""
    if like is None:
        return aligned_zeros(rows, width)
    return np.zeros((rows, width), np.float32, like=like)


@replaceable
def from_rows(make: Callable[..., Array], *facts: Any) -> Array:
    """The table ``make(*facts)``, each of whose rows depends on that row of the facts alone."""
    return make(*facts)


@replaceable
def outcomes(jobs: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    """What each of some independent jobs returns, or the exception that it raises, in order."""
    for job in jobs:
        try:
            yield job()
        except Exception as error:
            yield error


@replaceable
def jobs_at_once() -> int:
    """How many jobs ``outcomes`` runs side by side."""
    return 1
