from dataclasses import dataclass

import pytest

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.conf import read_conf


@dataclass(frozen=True)
class Options:
    num_ceps: int = 13
    high_freq: float = 0.0
    snip_edges: bool = True
    htk_compat: bool = False
    window_type: str = "povey"

    def __post_init__(self):
        if self.num_ceps < 1:
            raise SpkgmmError("too few cepstra")


def read(folder, text):
    (folder / "mfcc.conf").write_bytes(text.encode())
    return read_conf(folder / "mfcc.conf", Options)


def test_kaldis_spellings_and_hand_edits(tmp_path):
    text = (
        "\ufeff# SRE\r\n--num-ceps=5\r\n--num_ceps=20 # the last counts\r\n\r\n"
        "  --High-Freq=-2e2\r\n--snip-edges=F\r\n--htk-compat\r\n--window-type='Hamming'"
    )
    assert read(tmp_path, text) == Options(20, -200.0, False, True, "hamming")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--num-cep=20", "unknown option; try --num-ceps"),
        ("--num-ceps 20", "expected --name=value"),
        ("num-ceps=20", "expected --name=value"),
        ("--num-ceps=2.5", "whole number"),
        ("--num-ceps", "expected a number"),
        ("--high-freq=3,700", "expected a number"),
        ("--high-freq=nan", "expected a number"),
        ("--snip-edges=maybe", "true or false"),
    ],
)
def test_every_bad_line_is_listed(tmp_path, line, message):
    with pytest.raises(SpkgmmError, match=f"line 1: .*{message}.*\n  line 3: "):
        read(tmp_path, f"{line}\n--htk-compat\n{line}\n")


def test_an_impossible_value_is_reported_with_its_file(tmp_path):
    with pytest.raises(SpkgmmError, match=r"mfcc\.conf: too few cepstra"):
        read(tmp_path, "--num-ceps=0")
