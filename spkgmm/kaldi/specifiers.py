"""Kaldi's table specifiers, such as `scp,p:feats.scp` and `ark,scp:feats.ark,feats.scp`."""

from dataclasses import dataclass

from spkgmm.errors import SpkgmmError
from spkgmm.kaldi.streams import check_allowed, is_file

# Most flags only tune Kaldi's buffering and random access, and change nothing here.
_READ_FLAGS = ("t", "b", "p", "np", "s", "ns", "cs", "ncs", "o", "no", "bg")
_WRITE_FLAGS = ("t", "b", "p", "f", "nf")


@dataclass(frozen=True)
class ReadSpecifier:
    source: str
    is_script: bool
    permissive: bool


@dataclass(frozen=True)
class WriteSpecifier:
    archive: str
    script: str | None
    binary: bool
    flush: bool


def parse_rspecifier(text: str) -> ReadSpecifier:
    kinds, flags, source = _split(text, _READ_FLAGS)
    if len(kinds) != 1:
        raise SpkgmmError(f"`{text}` is not a read specifier; write ark:FILE or scp:FILE")
    check_allowed(source)
    return ReadSpecifier(source, kinds == ["scp"], _is_set(flags, "p", "np"))


def parse_wspecifier(text: str) -> WriteSpecifier:
    kinds, flags, archive = _split(text, _WRITE_FLAGS)
    script = None
    if kinds == ["ark", "scp"]:
        archive, _, script = archive.partition(",")
        if not (archive and script and is_file(archive)) or archive == script:
            raise SpkgmmError(f"`{text}` must name an archive file and a script: ark,scp:ARK,SCP")
        check_allowed(script)
    elif kinds != ["ark"]:
        raise SpkgmmError(
            f"`{text}` is not a write specifier; write ark:FILE, ark,t:FILE or ark,scp:ARK,SCP"
        )
    check_allowed(archive)
    return WriteSpecifier(archive, script, not _is_set(flags, "t", "b"), _is_set(flags, "f", "nf"))


def _split(text: str, known_flags: tuple[str, ...]) -> tuple[list[str], list[str], str]:
    """The kinds (ark, scp), flags and target of a specifier; no kinds if it is not one."""
    head, _, target = text.partition(":")
    words = [word.strip() for word in head.split(",")] if target.strip() else []
    kinds = [word for word in words if word in ("ark", "scp")]
    flags = [word for word in words if word not in kinds]
    if kinds and (unknown := [flag for flag in flags if flag not in known_flags]):
        raise SpkgmmError(
            f"`{text}` has the unknown flag `{unknown[0]}`; choose from {', '.join(known_flags)}"
        )
    return kinds, flags, target.strip()


def _is_set(flags: list[str], on: str, off: str) -> bool:
    """Whether `on` is given, and after any `off`."""
    return [flag for flag in flags if flag in (on, off)][-1:] == [on]
