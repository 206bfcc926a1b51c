"""The working tree as users would install it: a wheel, or a git URL."""

import shutil
import sys

from support import ROOT, run


def snapshot(folder):
    """The working tree's package as a project of its own, so that building leaves ours clean."""
    shutil.copytree(ROOT / "spkgmm", folder / "spkgmm", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *command)
    return f"git+{source.as_uri()}"
