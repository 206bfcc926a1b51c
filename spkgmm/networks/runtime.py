"""Running an ONNX file with OpenVINO, on one core and from any thread."""

import io
import json
import sys
import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from spkgmm.arrays import Floats, Ints
from spkgmm.cache import cached, user_cache
from spkgmm.errors import SpkgmmError
from spkgmm.networks import pooling

_CONVERTER = "openvino.tools.ovc"
_importing = threading.Lock()


class Graph:
    """`inputs` maps each input's name to its shape, with 0 for a size that may vary.

    Unless it must be `exact`, it runs in bfloat16 on processors that have instructions for that.
    """

    def __init__(self, path: Path, *, exact: bool) -> None:
        with _importing:
            openvino, core = _openvino()
        is_quicker = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if is_quicker and not exact else "f32",
            "INFERENCE_NUM_THREADS": 1,
            "ENABLE_CPU_PINNING": False,
        }

        def build() -> bytes:
            model = core.read_model(path)
            if len(model.inputs) == 1 and (shape := model.input().partial_shape).rank == 3:
                model.reshape([1, shape[1], shape[2]])  # a batch of one, which is quicker if known
            pooling.rewrite(model, openvino.opset14)
            facts = dict(model.get_rt_info().items()).get("framework", {})
            metadata = json.dumps({name: str(value.value) for name, value in facts.items()})
            compiled = core.compile_model(model, "CPU", settings).export_model()
            return metadata.encode() + b"\n" + compiled.getvalue()

        machine = openvino.__version__, core.get_property("CPU", "FULL_DEVICE_NAME"), settings
        sources = (Path(each).read_bytes() for each in (path, __file__, pooling.__file__))
        try:
            kept = cached("network", [repr(machine).encode(), *sources], build, [user_cache()])
            metadata, _, blob = kept.partition(b"\n")
            compiled = core.import_model(io.BytesIO(blob), "CPU", settings)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[-1]
            raise SpkgmmError(f"{path}: not an ONNX network that can be run: {reason}") from error
        self.metadata: dict[str, str] = json.loads(metadata)
        self.inputs = {
            each.any_name: [len(size) if size.is_static else 0 for size in each.partial_shape]
            for each in compiled.inputs
        }
        self._request, self._running = compiled.create_infer_request(), threading.Lock()

    def __call__(self, *inputs: Floats | Ints) -> list[Floats]:
        with self._running:
            return list(self._request.infer(inputs).values())


@cache
def _openvino() -> tuple[ModuleType, Any]:
    """OpenVINO without its optional model converter, which reports usage when imported."""
    sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if sys.modules[_CONVERTER] is None:
            del sys.modules[_CONVERTER]
    return openvino, openvino.Core()
