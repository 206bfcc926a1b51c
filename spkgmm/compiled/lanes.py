"""Vector registers as a numba type. Left to itself, numba keeps such short loops in memory."""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types

from spkgmm.compiled.loops import LANES, load, maximum, store, transpose

_INDEX = ir.IntType(32)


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
        return code.load(_address(context, code, row, values[0], values[1], lanes.count), align=4)

    run = extending.intrinsic(lambda _, row, start: (lanes(row, types.intp), emit))
    return lambda row, start, count=LANES: run(row, start)


@extending.overload(store)
def _store(row, start, lanes):  # type: ignore[no-untyped-def]
    def emit(context: Any, code: Any, _: Any, values: Any) -> None:
        code.store(
            values[2], _address(context, code, row, values[0], values[1], lanes.count), align=4
        )

    signature = types.void(row, types.intp, lanes)
    run = extending.intrinsic(lambda _, row, start, lanes: (signature, emit))
    return lambda row, start, lanes: run(row, start, lanes)


@extending.overload(transpose)
def _transpose(source, start, step, target, to, to_step):  # type: ignore[no-untyped-def]
    def emit(context: Any, code: Any, _: Any, values: Any) -> None:
        def square(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            starts = (code.add(first, code.mul(step, step.type(n))) for n in range(LANES))
            return [_address(context, code, kind, array, each, LANES) for each in starts]

        rows = [code.load(address, align=4) for address in square(source, *values[:3])]
        zipped = [index for n in range(LANES) for index in (n, n + LANES)]
        masks = [ir.VectorType(_INDEX, LANES)(half) for half in (zipped[:LANES], zipped[LANES:])]
        for _ in range(LANES.bit_length() - 1):  # each perfect shuffle moves one bit of the index
            pairs = zip(rows[: LANES // 2], rows[LANES // 2 :], strict=True)
            rows = [code.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        for value, address in zip(rows, square(target, *values[3:]), strict=True):
            code.store(value, address, align=4)

    signature = types.void(source, types.intp, types.intp, target, types.intp, types.intp)
    run = extending.intrinsic(lambda _, a, b, c, d, e, f: (signature, emit))
    return lambda source, start, step, target, to, to_step: run(
        source, start, step, target, to, to_step
    )


def _address(context: Any, code: Any, kind: Any, array: Any, start: Any, count: int) -> Any:
    assert (kind.dtype, kind.layout) == (types.float32, "C")
    data = context.make_array(kind)(context, code, array).data
    return code.bitcast(code.gep(data, [start]), _Lanes(count).vector.as_pointer())


def _define(function: Any, operation: Any) -> None:
    """An operator, with lanes on its right, and lanes or one float32 on its left."""

    def emit(_: Any, code: Any, __: Any, values: Any) -> Any:
        left, right = values
        if left.type != right.type:
            first = code.insert_element(right, left, _INDEX(0))
            left = code.shuffle_vector(first, first, ir.VectorType(_INDEX, len(right.type))(None))
        return operation(code, left, right)

    run = extending.intrinsic(lambda _, left, right: (right(left, right), emit))

    @extending.overload(function)
    def _(left, right):  # type: ignore[no-untyped-def]
        if isinstance(right, _Lanes) and left in (right, types.float32):
            return lambda left, right: run(left, right)


_define(operator.add, lambda code, a, b: code.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda code, a, b: code.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda code, a, b: code.fmul(a, b, flags=["contract"]))
_define(maximum, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
