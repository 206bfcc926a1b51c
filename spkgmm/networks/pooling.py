"""Rewrites of a network that pools over segments of time, which leave its function alone."""

from types import ModuleType
from typing import Any

import numpy as np

# CAM++ repeats each segment's mean for all its frames, adds the whole mean, and makes a gate.
REPEAT = ["Unsqueeze", "Broadcast", "Reshape", "Slice", "Add"]
GATE = ["Convolution", "Add", "Relu", "Convolution", "Add", "Sigmoid"]
ROUND_SEGMENTS = 10  # every step whose shape differs from the last input's is prepared again
COUNT = "frames_before_padding"


def rewrite(model: Any, ops: ModuleType) -> None:
    """Change an OpenVINO model in place. CAM++ gains an input, COUNT, and then ignores padding."""
    pools = []
    for pool in filter(_pools_segments, model.get_ordered_ops()):
        # OpenVINO's own rounding up gives nonsense when there is less than one whole segment.
        (size,) = pool.get_attributes()["kernel"]
        pools.append(
            ops.avg_pool(pool.input_value(0), [size], [0], [size - 1], [size], True, "floor")
        )
        pool.output(0).replace(pools[-1].output(0))
    chains = [_chain_after(pool, len(REPEAT + GATE)) for pool in pools]
    if {tuple(node.get_type_name() for node in chain) for chain in chains} == {(*REPEAT, *GATE)}:
        count, is_real = _ignore_padding(model, ops)
        segment_of_frame, mixture = _segments(ops, pools[0], count, is_real)
        for pool, chain in zip(pools, chains, strict=True):
            # One gate for each segment, repeated afterwards, is the same and is less work.
            contexts = ops.matmul(mixture, ops.transpose(pool, [0, 2, 1]), False, False)
            chain[len(REPEAT) - 1].output(0).replace(ops.transpose(contexts, [0, 2, 1]).output(0))
            _redirect(chain[-1].output(0), lambda gate: ops.gather(gate, segment_of_frame, 2))
    model.validate_nodes_and_infer_types()


def _ignore_padding(model: Any, ops: ModuleType) -> tuple[Any, Any]:
    """Zero it wherever frames see their neighbours, and cut it off before the last statistics.

    Returns the number of real frames after the network's stride, and a 1 or 0 for each frame.
    """
    nodes, count, is_real = model.get_ordered_ops(), ops.parameter([1], np.int64, COUNT), None
    model.add_parameters([count])
    count.output(0).tensor.set_names({COUNT})
    for node in nodes:
        if node.get_type_name() == "Convolution" and node.get_input_shape(1)[-1] > 1:
            frames, stride = node.input_value(0), node.get_attributes()["strides"][-1]
            is_real = is_real or ops.convert(ops.less(_positions(ops, frames, -1), count), "f32")
            _redirect(frames, lambda each, mask=is_real: ops.multiply(each, mask))
            if stride > 1:
                count, is_real = (
                    ops.divide(ops.add(count, np.int64(stride - 1)), np.int64(stride)),
                    None,
                )
    last = [node for node in nodes if node.get_type_name() == "Relu"][-1]
    _redirect(last.output(0), lambda frames: ops.slice(frames, [0], count, [1], [2]))
    return ops.convert(count, "f32"), is_real


def _segments(ops: ModuleType, pool: Any, count: Any, is_real: Any) -> tuple[Any, Any]:
    """Each frame's segment, and the matrix from pooled means to real means plus the whole mean."""
    segments, (size,) = ops.gather(ops.shape_of(pool), 2, 0), pool.get_attributes()["kernel"]
    rounded = ops.add(segments, ops.floor_mod(ops.negative(segments), np.int64(ROUND_SEGMENTS)))
    segment_of_frame = ops.divide(_positions(ops, pool.input_value(0), 2), np.int64(size))
    members, identity = (
        ops.one_hot(rows, segments, np.float32(1), np.float32(0), 1)
        for rows in (segment_of_frame, ops.range(0, rounded, 1, "i64"))
    )
    real_counts = ops.maximum(ops.matmul(is_real, members, False, False), np.float32(1))
    shares = ops.add(ops.divide(identity, real_counts), ops.divide(np.float32(1), count))
    return segment_of_frame, ops.multiply(shares, ops.reduce_sum(members, 0))


def _positions(ops: ModuleType, values: Any, axis: int) -> Any:
    return ops.range(0, ops.gather(ops.shape_of(values), axis, 0), 1, "i64")


def _redirect(output: Any, change: Any) -> None:
    """Give `change(output)` to whatever used the output's values."""
    users, changed = output.get_target_inputs(), change(output)
    for user in users:
        if user.get_node().get_type_name() != "ShapeOf" or changed.get_type_name() == "Slice":
            user.replace_source_output(changed.output(0))


def _pools_segments(node: Any) -> bool:
    """Whether it averages consecutive segments of time, of which the last may be short."""
    if node.get_type_name() != "AvgPool":
        return False
    facts = node.get_attributes()
    is_plain = facts["pads_begin"] == facts["pads_end"] == [0]
    return is_plain and facts["kernel"] == facts["strides"] and facts["rounding_type"] != "floor"


def _chain_after(node: Any, length: int) -> list[Any]:
    """The nodes through which a node's values pass, up to the first fork."""
    users = [user.get_node() for user in node.output(0).get_target_inputs()]
    users = [user for user in users if user.get_type_name() != "ShapeOf"]
    return [*users, *_chain_after(users[0], length - 1)] if length and len(users) == 1 else []
