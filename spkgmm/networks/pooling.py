"""Two rewrites of a network's pooling over segments of time, which leave its function alone."""

from types import ModuleType
from typing import Any

import numpy as np

# CAM++ repeats each segment's mean for all its frames, and then makes a mask of each frame.
REPEAT = ["Unsqueeze", "Broadcast", "Reshape", "Slice"]
MASK = ["Add", "Convolution", "Add", "Relu", "Convolution", "Add", "Sigmoid"]


def rewrite(model: Any, ops: ModuleType) -> None:
    """Change an OpenVINO model in place, with the operations of `ops`."""
    segment_of_frame = None
    for pool in filter(_pools_segments, model.get_ordered_ops()):
        frames, (size,) = pool.input_value(0), pool.get_attributes()["kernel"]
        chain = _chain_after(pool, len(REPEAT + MASK))
        # OpenVINO's own rounding up gives nonsense when there is less than one whole segment.
        means = ops.avg_pool(frames, [size], [0], [size - 1], [size], True, "floor").output(0)
        pool.output(0).replace(means)
        if [node.get_type_name() for node in chain] == REPEAT + MASK:
            if segment_of_frame is None:
                count = ops.gather(ops.shape_of(frames), 2, 0)
                segment_of_frame = ops.divide(ops.range(0, count, 1, "i32"), np.int32(size))
            # One mask for each segment, repeated afterwards, is the same and is less work.
            chain[len(REPEAT) - 1].output(0).replace(means)
            for user in chain[-1].output(0).get_target_inputs():
                user.replace_source_output(ops.gather(chain[-1], segment_of_frame, 2).output(0))
    model.validate_nodes_and_infer_types()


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
