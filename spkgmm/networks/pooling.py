"""Rewrites of a network's pooling over segments of time, which leave its function alone."""

from types import ModuleType
from typing import Any

import numpy as np

# CAM++ repeats each segment's mean for all its frames, adds the whole mean, and makes a mask.
REPEAT = ["Unsqueeze", "Broadcast", "Reshape", "Slice", "Add"]
MASK = ["Convolution", "Add", "Relu", "Convolution", "Add", "Sigmoid"]
ROUND_SEGMENTS = 10  # every step whose shape differs from the last input's is prepared again


def rewrite(model: Any, ops: ModuleType) -> None:
    """Change an OpenVINO model in place, with the operations of `ops`."""
    layout = None
    for pool in filter(_pools_segments, model.get_ordered_ops()):
        frames, (size,) = pool.input_value(0), pool.get_attributes()["kernel"]
        chain = _chain_after(pool, len(REPEAT + MASK))
        # OpenVINO's own rounding up gives nonsense when there is less than one whole segment.
        means = ops.avg_pool(frames, [size], [0], [size - 1], [size], True, "floor").output(0)
        pool.output(0).replace(means)
        if [node.get_type_name() for node in chain] == REPEAT + MASK:
            # One mask for each segment, repeated afterwards, is the same and is less work.
            segment_of_frame, mixture = layout = layout or _layout(ops, frames, means, size)
            contexts = ops.matmul(mixture, ops.transpose(means, [0, 2, 1]), False, False)
            chain[len(REPEAT) - 1].output(0).replace(ops.transpose(contexts, [0, 2, 1]).output(0))
            for user in chain[-1].output(0).get_target_inputs():
                user.replace_source_output(ops.gather(chain[-1], segment_of_frame, 2).output(0))
    model.validate_nodes_and_infer_types()


def _layout(ops: ModuleType, frames: Any, means: Any, size: int) -> tuple[Any, Any]:
    """Each frame's segment, and the matrix that adds the whole mean to each segment's."""
    count, segments = (ops.gather(ops.shape_of(each), 2, 0) for each in (frames, means))
    rounded = ops.add(segments, ops.floor_mod(ops.negative(segments), np.int64(ROUND_SEGMENTS)))
    segment_of_frame = ops.divide(ops.range(0, count, 1, "i64"), np.int64(size))
    members, identity = (
        ops.one_hot(rows, segments, np.float32(1), np.float32(0), 1)
        for rows in (segment_of_frame, ops.range(0, rounded, 1, "i64"))
    )
    return segment_of_frame, ops.add(identity, ops.reduce_mean(members, 0))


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
