"""Declaring and calling a compiled loop.

Loading numba takes longer than a small job does, so each loop is kept as machine code with a C
interface. It therefore takes only C-contiguous arrays and numbers, returns nothing to Python, and
can neither allocate nor raise. It may call the other `compiled` functions of its own module.
"""

import ctypes
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.cache import cached, user_cache

LANES = 16
WIDE = 64  # a compiled loop sees LANES here instead, if the processor has fewer registers

Signature = tuple[Any, ...]  # a number's type, or an array's (dtype, dimensions, is contiguous)
_loading = threading.Lock()


def load(row: Floats, start: int, count: int = LANES) -> Floats:
    """A constant number of float32 values, held in vector registers for +, - and *."""
    return row[start : start + count].copy()


def store(row: Floats, start: int, lanes: Floats) -> None:
    row[start : start + len(lanes)] = lanes


def maximum(left: Floats, right: Floats) -> Floats:
    return np.maximum(left, right)


def transpose(source: Floats, start: int, step: int, target: Floats, to: int, to_step: int) -> None:
    """Copy a square, whose rows start `step` values apart, to columns. Places count values."""
    rows, columns = np.indices((LANES, LANES))
    target.flat[to + columns * to_step + rows] = source.flat[start + rows * step + columns]


class compiled:
    """A decorator, in place of `numba.njit`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._versions: dict[Signature, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        signature = tuple(
            [
                (each.dtype, each.ndim, each.flags.c_contiguous)
                if isinstance(each, np.ndarray)
                else type(each)
                for each in arguments
            ]
        )
        (self._versions.get(signature) or self._load(signature))(*arguments)

    def _load(self, signature: Signature) -> Any:
        with _loading:
            if signature not in self._versions:
                self._versions[signature] = _linked(self.function, signature)
        return self._versions[signature]


def _linked(function: Callable[..., Any], signature: Signature) -> Any:
    import llvmlite.binding as llvm

    def build() -> bytes:
        from spkgmm.compiled.translation import translate

        return machine.emit_object(translate(function, signature))

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(*processor, opt=3, jit=True)
    source = Path(function.__code__.co_filename)
    sources = map(Path.read_bytes, [source, *sorted(Path(__file__).parent.glob("*.py"))])
    code = cached(
        f"{source.stem}.{function.__name__}",
        [*sources, repr((signature, processor, object.__basicsize__)).encode()],
        build,
        [source.parent / "__pycache__", user_cache()],
    )
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address("entry")
    engine.detach()  # the code stays for as long as the process
    parameters = [
        ctypes.py_object if isinstance(kind, tuple) else np.ctypeslib.as_ctypes_type(kind)
        for kind in signature
    ]
    return ctypes.CFUNCTYPE(None, *parameters)(address)
