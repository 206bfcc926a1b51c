import os

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from spkgmm.networks.speaker import speaker_network

TINY = """
<ir_version: 8, opset_import: ["" : 13]>
tiny (float[N, T, {bins}] {name}) => (float[N, 16] embedding) {{
    projected = MatMul({name}, weights)
    rectified = Relu(projected)
    mixed = MatMul(rectified, mixture)
    embedding = ReduceMean<axes = [1], keepdims = 0>(mixed)
}}
"""


@pytest.fixture(scope="session")
def reference():
    """Open an ONNX file with ONNX Runtime, which runs it as it is written, in float32."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return lambda path: onnxruntime.InferenceSession(path, options)


@pytest.fixture(scope="session")
def campplus():
    if not os.environ.get("SPKGMM_MODEL"):
        pytest.skip("SPKGMM_MODEL is not set")
    return speaker_network()


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """Write a small speaker network with random weights, and return its path."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def write(seed=0, name="x", bins=80, **metadata):
        rng = np.random.default_rng(seed)
        model = onnx.parser.parse_model(TINY.format(name=name, bins=bins))
        for key, shape in {"weights": (bins, 32), "mixture": (32, 16)}.items():
            values = rng.standard_normal(shape, np.float32)
            model.graph.initializer.append(numpy_helper.from_array(values, key))
        onnx.helper.set_model_props(model, metadata)
        path = tmp_path / f"{len(list(tmp_path.glob('*.onnx')))}.onnx"
        onnx.save(model, path)
        return path

    return write
