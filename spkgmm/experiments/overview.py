"""What the report says beside the figures: the corpus, its limits, and how to repeat the run."""

import os
import platform
import shlex
from importlib.metadata import version
from pathlib import Path

from spkgmm.experiments.corpus import FRAMES_PER_SECOND, speech
from spkgmm.experiments.plan import Plan
from spkgmm.experiments.results import Results
from spkgmm.experiments.runner import Runner
from spkgmm.experiments.splits import by_session
from spkgmm.version import VERSION

_LIBRARIES = ("numpy", "scipy", "numba")
_NO_SESSIONS = (
    "These figures are optimistic: most speakers have no second session (utt2session), so "
    "enrolment and test may share a sitting. Expect more errors on another day or microphone."
)


def overview(runner: Runner, options: list[str], name: str) -> Results:
    """`options` are those of `spkgmm experiment` that the figures depend on."""
    corpus, extras = runner.selection.corpus, runner.selection.data.extras
    notes = [line.strip() for line in extras.get("notes", "").splitlines() if line.strip()]
    optimistic = [note for note in notes if "optimistic" in note]
    if not by_session(corpus.running_speech):
        optimistic.insert(0, _NO_SESSIONS)
    versions = [f"{library} {version(library)}" for library in _LIBRARIES]
    return Results(
        speakers=len(corpus.speakers),
        utterances=len(corpus.utterances),
        speech_minutes=speech(corpus.utterances) / FRAMES_PER_SECOND / 60,
        languages=corpus.languages,
        synthetic="synthetic" in extras,
        caveats=[note for note in notes if note not in optimistic],
        omissions=runner.selection.omissions(),
        outcomes=runner.evaluate(),
        corpus=name or runner.data.resolve().name,
        optimistic=" ".join(optimistic),
        provenance={
            "command": _command(runner, options),
            "versions": ", ".join(
                [f"spkgmm {VERSION}", f"Python {platform.python_version()}", *versions]
            ),
            "settings": _settings(runner.plan),
        },
    )


def _settings(plan: Plan) -> str:
    where = "# The command runs in this folder, where conf/SYSTEM.toml has every setting.\n"
    return where + "".join(f"# {path.name}\n{path.read_text('utf-8-sig')}\n" for path in plan.files)


def _command(runner: Runner, options: list[str]) -> str:
    def relative(path: Path) -> str:
        return os.path.relpath(path.resolve(), runner.exp.resolve())

    words = ["spkgmm", "experiment", "all", relative(runner.data), ".", *options]
    if runner.background:
        words += ["--background", relative(runner.background)]
    return shlex.join([*words, "--lists", relative(runner.lists)])
