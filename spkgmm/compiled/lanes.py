"""Vector registers as a numba type. Left to itself, numba keeps such short loops in memory."""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types

from spkgmm.compiled.loops import LANES, load, maximum, store, transpose

_ROW, _MATRIX, _INDEX = types.float32[::1], types.float32[:, ::1], ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        super().__init__(f"{count} lanes")
        self.count, self.vector = count, ir.VectorType(ir.FloatType(), count)


@extending.register_model(_Lanes)
def _model(manager: Any, lanes: _Lanes) -> Any:
    return extending.models.PrimitiveModel(manager, lanes, lanes.vector)


@extending.overload(load, prefer_literal=True)
def _load(row, start, count=LANES):  # type: ignore[no-untyped-def]
    lanes = _Lanes(getattr(count, "literal_value", LANES))

    def emit(context: Any, code: Any, _: Any, values: Any) -> Any:
        array = context.make_array(_ROW)(context, code, values[0])
        return code.load(_address(code, array, values[1], lanes.count), align=4)

    instruction = extending.intrinsic(lambda _, row, start: (lanes(_ROW, types.intp), emit))
    return lambda row, start, count=LANES: instruction(row, start)


@extending.overload(store)
def _store(row, start, lanes):  # type: ignore[no-untyped-def]
    def emit(context: Any, code: Any, _: Any, values: Any) -> None:
        array = context.make_array(_ROW)(context, code, values[0])
        code.store(values[2], _address(code, array, values[1], lanes.count), align=4)

    signature = types.void(_ROW, types.intp, lanes)
    instruction = extending.intrinsic(lambda _, row, start, lanes: (signature, emit))
    return lambda row, start, lanes: instruction(row, start, lanes)


@extending.overload(transpose)
def _transpose(source, row, column, target):  # type: ignore[no-untyped-def]
    def emit(context: Any, code: Any, _: Any, values: Any) -> None:
        source, row, column, target = values

        def square(matrix: Any, top: Any, left: Any) -> list[Any]:
            array = context.make_array(_MATRIX)(context, code, matrix)
            width = code.extract_value(array.shape, 1)
            starts = (code.mul(code.add(top, top.type(n)), width) for n in range(LANES))
            return [_address(code, array, code.add(start, left), LANES) for start in starts]

        rows = [code.load(address, align=4) for address in square(source, row, column)]
        zipped = [index for n in range(LANES) for index in (n, n + LANES)]
        masks = [ir.VectorType(_INDEX, LANES)(half) for half in (zipped[:LANES], zipped[LANES:])]
        for _ in range(LANES.bit_length() - 1):  # each perfect shuffle moves one bit of the index
            pairs = zip(rows[: LANES // 2], rows[LANES // 2 :], strict=True)
            rows = [code.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        for value, address in zip(rows, square(target, column, row), strict=True):
            code.store(value, address, align=4)

    signature = types.void(_MATRIX, types.intp, types.intp, _MATRIX)
    instruction = extending.intrinsic(lambda _, source, row, column, target: (signature, emit))
    return lambda source, row, column, target: instruction(source, row, column, target)


def _address(code: Any, array: Any, start: Any, count: int) -> Any:
    return code.bitcast(code.gep(array.data, [start]), _Lanes(count).vector.as_pointer())


def _define(function: Any, operation: Any) -> None:
    """An operator, with lanes on its right, and lanes or one float32 on its left."""

    def emit(_: Any, code: Any, __: Any, values: Any) -> Any:
        left, right = values
        if left.type != right.type:
            first = code.insert_element(right, left, _INDEX(0))
            left = code.shuffle_vector(first, first, ir.VectorType(_INDEX, len(right.type))(None))
        return operation(code, left, right)

    instruction = extending.intrinsic(lambda _, left, right: (right(left, right), emit))

    @extending.overload(function)
    def _(left, right):  # type: ignore[no-untyped-def]
        if isinstance(right, _Lanes) and left in (right, types.float32):
            return lambda left, right: instruction(left, right)


_define(operator.add, lambda code, a, b: code.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda code, a, b: code.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda code, a, b: code.fmul(a, b, flags=["contract"]))
_define(maximum, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
