"""Manifests on disk, read, validated and written by Lhotse. Importing Lhotse imports torch."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spkgmm.errors import SpkgmmError

log = logging.getLogger(__name__)

Item = dict[str, Any]

_EXTRAS = "extras.json"
_FORMAT = re.compile(r"(\.\d+)?\.(jsonl?|yaml)(\.gz)?$")  # after a shard's number


@dataclass(frozen=True)
class Manifests:
    """Items in the form of Lhotse's `to_dict`, and a data directory's files that are not tables."""

    recordings: list[Item]
    supervisions: list[Item]
    cuts: list[Item] = field(default_factory=list)
    extras: dict[str, str] = field(default_factory=dict)


def manifest_files(source: Path) -> list[Path]:
    """A folder's recordings and supervisions, or failing those its cuts; or one file of cuts."""
    source = source.absolute()  # Lhotse would run a relative name that starts with `pipe:`
    if source.is_file():
        return [source]
    files = sorted(file for file in source.glob("[!.]*") if _FORMAT.search(file.name))
    plain = [file for file in files if re.search("recording|supervision", file.name)]
    if chosen := plain or [file for file in files if "cut" in file.name]:
        return chosen + [file for file in files if file.name == _EXTRAS]
    raise SpkgmmError(
        f"{source} has no Lhotse manifests; name a folder with recordings.jsonl.gz and "
        "supervisions.jsonl.gz, or a file of cuts"
    )


def load(files: list[Path]) -> Manifests:
    import lhotse

    manifests = Manifests([], [])
    lists = {
        lhotse.RecordingSet: manifests.recordings,
        lhotse.SupervisionSet: manifests.supervisions,
        lhotse.CutSet: manifests.cuts,
    }
    splits = _splits([file for file in files if not re.search("recording|^extras", file.name)])
    for file in files:
        with _blaming(f"{file} is not a manifest of recordings, supervisions or cuts"):
            if file.name == _EXTRAS:
                manifests.extras.update(json.loads(file.read_text(encoding="utf-8-sig")))
            else:
                loaded = lhotse.load_manifest(file)
                items = loaded.to_dicts()
                if file in splits:
                    label = {"split": splits[file]}
                    items = (item | {"custom": label | item.get("custom", {})} for item in items)
                lists[type(loaded)].extend(items)
    return manifests


def _splits(files: list[Path]) -> dict[Path, str]:
    """What tells the files apart, as `train` does in `an4_cuts_train.jsonl.gz`, if anything."""
    words = {file: _FORMAT.sub("", file.name).replace(".", "_").split("_") for file in files}
    everywhere = Counter(word for name in words.values() for word in set(name))
    splits = {
        file: "_".join(word for word in name if everywhere[word] < len(files)) or "other"
        for file, name in words.items()
    }
    if len(names := sorted(set(splits.values()))) < 2:
        return {}
    log.warning("read the splits %s together; utt2split tells them apart", ", ".join(names))
    return splits


def save(folder: Path, manifests: Manifests) -> None:
    import lhotse

    with _blaming("Lhotse rejects the manifests"):
        sets = {
            "recordings": lhotse.RecordingSet.from_dicts(manifests.recordings),
            "supervisions": lhotse.SupervisionSet.from_dicts(manifests.supervisions),
        }
        lhotse.validate_recordings_and_supervisions(*sets.values())
        if manifests.cuts:
            cuts = lhotse.CutSet.from_dicts(manifests.cuts)
            lhotse.validate(cuts)
            features = lhotse.FeatureSet.from_features(cut.features for cut in cuts)
            sets |= {"cuts": cuts, "features": features}
    for name, items in sets.items():
        items.to_file(folder / f"{name}.jsonl.gz")
    if manifests.extras:
        (folder / _EXTRAS).write_text(json.dumps(manifests.extras, indent=2), encoding="utf-8")


@contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    """Lhotse reports bad input by assertions, and by whatever else it trips over."""
    try:
        yield
    except Exception as error:
        raise SpkgmmError(f"{culprit} ({error}); correct that and run again") from error
