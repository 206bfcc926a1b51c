"""A recipe folder that works with the installed package alone."""

import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from spkgmm.artifacts.publish import scratch
from spkgmm.errors import SpkgmmError

_PACKAGE = Path(__file__).parent.parent
_PARTS = {"template": ".", "local": "local", "steps": "steps", "utils": "utils"}


def write_recipe(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise SpkgmmError(f"{target} already exists; name a new or empty folder")
    target = target.resolve()
    with scratch(target if target.exists() else target.parent) as folder:
        recipe = folder / "recipe"
        _assemble(recipe)
        if not target.exists():
            recipe.rename(target)
            return
        for entry in recipe.iterdir():  # the user's shell may be in the folder, so it must stay
            entry.rename(target / entry.name)


def _assemble(recipe: Path) -> None:
    for part, place in _PARTS.items():
        for source in filter(Path.is_file, (_PACKAGE / "recipe" / part).rglob("*")):
            if source.suffix != ".pyc":
                _copy(source, recipe / place / source.relative_to(_PACKAGE / "recipe" / part))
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
