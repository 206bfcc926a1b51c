"""A recipe folder that works with the installed package alone."""

import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from spkgmm.artifacts.outputs import add_to_folder
from spkgmm.errors import SpkgmmError

_PACKAGE = Path(__file__).parent.parent
_PLACES = {"template": ".", "local": "local", "steps": "steps", "utils": "utils"}


def write_recipe(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise SpkgmmError(f"{target} already exists; name a new or empty folder")
    with add_to_folder(target, (), marker="run.sh") as recipe:
        _assemble(recipe)


def _assemble(recipe: Path) -> None:
    for name, place in _PLACES.items():
        for source in filter(Path.is_file, (_PACKAGE / "recipe" / name).rglob("*")):
            if source.suffix != ".pyc":
                _copy(source, recipe / place / source.relative_to(_PACKAGE / "recipe" / name))
    _copy(_PACKAGE / "experiments/default.toml", recipe / "conf/experiments.toml")
    paths = recipe / "path.sh"
    paths.write_text(paths.read_text().replace("@SCRIPTS@", shlex.quote(str(_scripts_folder()))))


def _copy(source: Path, target: Path) -> None:
    """Installers do not all keep file modes, so a script is known by its first line."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    if source.read_bytes().startswith(b"#!"):
        target.chmod(0o755)


def _scripts_folder() -> Path:
    """Where the `spkgmm` command is, which for a per-user install is not beside Python."""
    program = Path(sys.argv[0]).absolute()
    return program.parent if program.name == "spkgmm" else Path(sysconfig.get_path("scripts"))
