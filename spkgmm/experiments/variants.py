"""A system as an experiment's file describes it: one of ours, adjusted, or another toolkit's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spkgmm.systems import codec
from spkgmm.systems.config import SystemConfig, load_config
from spkgmm.systems.store import PRETRAINED


@dataclass(frozen=True)
class Variant:
    """A preset or a system file, with settings that replace its own; or an outside system."""

    source: str | Path
    overrides: dict[str, Any]
    scores: str = ""  # the path of another toolkit's scores, in which {fold} names each fold
    embeddings: str = ""  # the path of its scp file
    table: str = ""  # what that file is called in a data directory
    kaldi_feats: bool = False
    has_vad: bool = False

    @property
    def is_built_in(self) -> bool:
        """Whether it is the system that needs no training."""
        return self.source == PRETRAINED and not self.overrides

    def config(self, **settings: object) -> SystemConfig:
        table = {"table": self.table} if self.embeddings else {}
        config = load_config(self.source, self.overrides | table | settings)
        return config.without_audio(has_vad=self.has_vad) if self.kaldi_feats else config


def read_variant(name: str, settings: Mapping[str, Any], folder: Path, has_vad: bool) -> Variant:
    """From the settings under [systems.NAME], whose paths start at `folder`."""
    overrides = dict(settings)
    if "scores" in overrides:
        return Variant(name, {}, scores=str(folder / str(overrides["scores"])))
    embeddings = str(overrides.pop("embeddings", ""))
    base = str(overrides.pop("extends", "embedding" if embeddings else name))
    kaldi_feats = codec.decode(bool, overrides.pop("kaldi_feats", False), {}, "kaldi_feats")
    variant = Variant(
        folder / base if base.endswith(".toml") else base,
        overrides,
        embeddings=embeddings and str(folder / embeddings),
        table=f"embeddings-{name}.scp",
        kaldi_feats=kaldi_feats,
        has_vad=has_vad,
    )
    variant.config()  # refuses a faulty one now, while the file can be named
    return variant
