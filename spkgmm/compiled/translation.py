"""Turning a loop into an LLVM module that needs nothing of numba's when it runs."""

import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.np.unsafe.ndarray import to_fixed_tuple

from spkgmm.compiled.loops import LANES, Signature, compiled, load, store

_OPTIONS = {"fastmath": {"contract", "nnan", "nsz"}, "error_model": "numpy"}
_DATA = object.__basicsize__ // np.intp().itemsize  # the word that numpy's PyArray_DATA reads
_SHAPE = _DATA + 2  # and PyArray_DIMS
_RUN_TIME = "numba_", "NRT_", "Py"  # called only to raise or to free, which no loop does


def translate(function: Callable[..., Any], signature: Signature) -> Any:
    """A module whose C function `entry` takes numbers, and arrays as Python objects."""
    scope = dict(function.__globals__)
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


# What `load` and `store` move is a vector register: numba's own loops of this size stay scalar.
class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES, _VECTOR = _Lanes("lanes"), ir.VectorType(ir.FloatType(), LANES)
_ROW = types.float32[::1]
extending.register_model(_Lanes)(lambda *model: extending.models.PrimitiveModel(*model, _VECTOR))


@extending.intrinsic
def _load(_: Any, row: Any, start: Any) -> Any:
    def emit(context: Any, code: Any, _: Any, values: Any) -> Any:
        return code.load(_address(context, code, *values), align=4)

    return _LANES(_ROW, types.intp), emit


@extending.intrinsic
def _store(_: Any, row: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, code: Any, _: Any, values: Any) -> None:
        code.store(values[2], _address(context, code, *values[:2]), align=4)

    return types.void(_ROW, types.intp, _LANES), emit


def _address(context: Any, code: Any, row: Any, start: Any) -> Any:
    data = context.make_array(_ROW)(context, code, row).data
    return code.bitcast(code.gep(data, [start]), _VECTOR.as_pointer())


def _define(function: Any, instruction: str) -> None:
    """An operator, with lanes on its right, and lanes or one float32 on its left."""

    @extending.intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), emit

    def emit(_: Any, code: Any, __: Any, values: Any) -> Any:
        left, right = values
        if left.type != _VECTOR:
            first = code.insert_element(_VECTOR(None), left, ir.IntType(32)(0))
            left = code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return getattr(code, instruction)(left, right, flags=["contract"])

    @extending.overload(function)
    def choose(left, right):  # type: ignore[no-untyped-def]
        if right == _LANES and left in (_LANES, types.float32):
            return lambda left, right: apply(left, right)


extending.overload(load)(lambda row, start: lambda row, start: _load(row, start))
extending.overload(store)(
    lambda row, start, lanes: lambda row, start, lanes: _store(row, start, lanes)
)
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
