"""Turning a loop into an LLVM module that needs nothing of numba's when it runs."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.np.unsafe.ndarray import to_fixed_tuple

from spkgmm.compiled import lanes  # noqa: F401  (it teaches numba `load` and `store`)
from spkgmm.compiled.loops import LANES, Signature, compiled

_OPTIONS = {"fastmath": {"contract", "nnan", "nsz"}, "error_model": "numpy"}
_DATA = object.__basicsize__ // np.intp().itemsize  # the word that numpy's PyArray_DATA reads
_SHAPE = _DATA + 2  # and PyArray_DIMS
_RUN_TIME = "numba_", "NRT_", "Py"  # called only to raise or to free, which no loop does


def translate(function: Callable[..., Any], signature: Signature) -> Any:
    """A module whose C function `entry` takes numbers, and arrays as Python objects."""
    scope = dict(function.__globals__)
    if not llvm.get_host_cpu_features().get("avx512f"):
        scope["WIDE"] = LANES
    for name, value in function.__globals__.items():
        if isinstance(value, compiled):
            in_scope = FunctionType(value.function.__code__, scope)
            scope[name] = numba.njit(in_scope, _nrt=False, **_OPTIONS)
    names = [f"argument{n}" for n in range(len(signature))]
    parameters, arguments = zip(*map(_parameter, names, signature), strict=True)
    entry = eval(
        f"lambda {', '.join(names)}: loop({', '.join(arguments)})",
        {"loop": scope[function.__name__], "np": np, "view": numba.carray, "fixed": to_fixed_tuple},
    )
    callback = numba.cfunc(types.void(*parameters), **_OPTIONS)(entry)
    module = llvm.parse_assembly(callback.inspect_llvm())
    module.get_function(callback.native_name).name = "entry"
    absent = [f.name for f in module.functions if f.is_declaration and f.name.startswith(_RUN_TIME)]
    traps = [f"define void @{name}() {{ call void @llvm.trap() unreachable }}" for name in absent]
    module.link_in(llvm.parse_assembly("\n".join(["declare void @llvm.trap()", *traps])))
    return module


def _parameter(name: str, kind: Any) -> tuple[Any, str]:
    """The C type of one parameter, and the expression that hands it to the loop."""
    if not isinstance(kind, tuple):
        return numba.from_dtype(np.dtype(kind)), name
    dtype, rank, is_contiguous = kind
    if not (is_contiguous and dtype.isnative):
        raise ValueError("a compiled loop takes only C-contiguous arrays in native byte order")
    shape = f"fixed(view({name}[{_SHAPE}], {rank}, np.intp), {rank})"
    return types.CPointer(types.voidptr), f"view({name}[{_DATA}], {shape}, np.{dtype.name})"
