"""The ways in which gravec compiles a function."""

from collections.abc import Callable
from typing import Any

import numba
import numba.extending
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile an entry point that releases the GIL, and keep it on disk where that is possible.

    The disk cache does not notice edits to an ``inline`` function in another file. After such
    an edit, delete the ``.nbi`` files.
    """
    try:
        compiled: Any = numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # Neither the package nor the user's cache folder can be written.
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    # A kernel goes to another process by name. A copy of its code would be compiled again there.
    compiled.__reduce_ex__ = lambda protocol: function.__qualname__
    return compiled


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    """A helper's code, which is optimised only within its kernel.

    Numba would optimise it again at every level of calls, for a fifth of the time of compiling.
    """

    def _optimize_final_module(self) -> None:
        pass


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Unoptimised(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it. It cannot allocate or return arrays.

    That restriction removes the reference counting that passing an array would cost. Unlike
    ``njit``, ``register_jitable`` does not compile a helper again for each constant argument.
    """
    options = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.extending.register_jitable(pipeline_class=_HelperCompiler, **options)(function)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation in LLVM's terms. Callers do not pass its first parameter."""
    return numba.extending.intrinsic(prefer_literal=True)(function)
