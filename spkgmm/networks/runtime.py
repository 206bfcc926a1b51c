"""Running an ONNX file on one core, from any thread."""

import os
from pathlib import Path

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError


class Graph:
    """`inputs` maps each input's name to its shape, with 0 for a size that may vary."""

    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower class
            raise SpkgmmError(f"{path}: not an ONNX network that can be run ({error})") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.inputs = {
            each.name: [size if isinstance(size, int) else 0 for size in each.shape]
            for each in self._session.get_inputs()
        }

    def __call__(self, *inputs: Floats) -> list[Floats]:
        return self._session.run(None, dict(zip(self.inputs, inputs, strict=True)))
