"""Every command that writes is aimed at each of its own inputs, and must refuse."""

import contextlib
import shutil
from pathlib import Path

import pytest
from voices import write_data

from spkgmm.cli.main import build_parser
from spkgmm.errors import SpkgmmError

pytestmark = pytest.mark.slow

AUDIO = "corpus/wav/s00-aaa-0.wav"
OTHER_AUDIO = "others/wav/s00-aaa-2.wav"
DATA = f"data {AUDIO} feats.ark"  # a data directory, and what its tables point at
TEST = f"test {OTHER_AUDIO}"
SMALL = "--set components=2"

# Each line, with OUT for its output, and its inputs.
WRITERS = {
    "prepare --pattern wav/{speaker}-{utt}.wav corpus OUT": f"corpus corpus/wav {AUDIO}",
    "prepare --metadata sheet/list.csv corpus OUT": f"corpus sheet sheet/list.csv {AUDIO}",
    "make-manifests --pattern wav/{speaker}-{utt}.wav corpus OUT": f"corpus corpus/wav {AUDIO}",
    "make-manifests --manifests manifests OUT": f"manifests corpus {AUDIO}",
    "export-lhotse data OUT": f"{DATA} corpus",
    "import-lhotse manifests OUT": f"manifests {AUDIO}",
    "subset --utt-list test/utt2lang --spk-list data/spk2utt test OUT": f"{TEST} data",
    "combine OUT data test": f"{DATA} {TEST}",
    "copy data OUT": DATA,
    "make-trials data test OUT": f"{DATA} {TEST}",
    "convert-trials trials OUT": "trials",
    "calibrate --test-data test trials scores scores2 OUT": "trials scores scores2 test",
    "fuse trials scores scores scores2 scores2 OUT": "trials scores scores2",
    "copy-feats scp:data/feats.scp ark:OUT": "data/feats.scp feats.ark",
    "copy-feats scp:data/feats.scp ark,scp:new.ark,OUT": "data/feats.scp feats.ark",
    "copy-gmm ubm OUT": "ubm",
    f"train --system gmm-ubm {SMALL} data OUT": DATA,
    "train --system gmm-ubm --ubm ubm data OUT": "ubm",
    "train --system system.toml data OUT": "system.toml",
    "adapt system crowd OUT": "system crowd crowd/wav/s10-aaa-0.wav",
    "enroll system data OUT": f"system {DATA}",
    f"speakers add system OUT ana {AUDIO}": f"system {AUDIO}",
    "score system models test trials OUT": f"system models {TEST} trials",
    "score-pairs system test pairs OUT": f"system {TEST} pairs",
    "embed ivector data ark:OUT": f"ivector {DATA}",
    "export-feats system data ark:OUT": f"system {DATA}",
    "extract-ivectors ivector data ark:OUT": f"ivector {DATA}",
    "export-gmm --models models --speaker s00 system OUT": "system models",
    f"diarize --textgrid OUT ivector {AUDIO}": f"ivector {AUDIO}",
    f"diarize --data OUT ivector {AUDIO}": f"ivector {AUDIO}",
    "experiment all data OUT": DATA,
}
TOO_SLOW_TO_FINISH = {"experiment"}
WITHOUT_INPUTS = {"new-recipe", "get-corpus"}
# These add to the data directory that they read, with a backup of whatever they replace.
IN_PLACE = {"fix", "split", "durations", "compute-cmvn"}
IN_PLACE |= {"make-mfcc", "make-pitch", "make-vad", "make-features"}
ONLY_PRINT = {"validate", "utt2spk-to-spk2utt", "spk2utt-to-utt2spk", "show-system", "cluster"}
ONLY_PRINT |= {"evaluate", "compare-scores", "compare", "verify", "identify"}


def command(line):
    args = build_parser().parse_args(line.split())
    args.handler(args)


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Its tables have relative paths, so that each test can work in a copy."""
    with contextlib.chdir(tmp_path_factory.mktemp("inputs")):
        for corpus, data, takes in (("corpus", "data", range(2)), ("others", "test", range(2, 4))):
            write_data(Path(corpus), range(4), takes)
            command(f"copy {corpus} {data}")
        write_data(Path("crowd"), range(10, 18), range(2), ["aaa"])
        Path("sheet").mkdir()
        Path("sheet/list.csv").write_text("path,speaker\nwav/s00-aaa-0.wav,ana\n")
        Path("pairs").write_text("s00-aaa-2 s01-aaa-2\n")
        Path("system.toml").write_text(
            '[streams.main]\nfront_end = {}\nback_end = {kind = "gmm-ubm", em.components = 2}\n'
        )
        for line in [
            "make-mfcc corpus",
            "copy-feats scp:corpus/feats.scp ark,scp:feats.ark,data/feats.scp",
            "export-lhotse corpus manifests",
            "make-trials data test trials",
            f"train --system gmm-ubm {SMALL} data system",
            f"train --system ivector {SMALL} --set dim=2 data ivector",
            "export-gmm system ubm",
            "enroll system data models",
            "score system models test trials scores",
        ]:
            command(line)
        shutil.copy2("scores", "scores2")
        return Path.cwd()


def spellings(name):
    """The path, a link to it, and for a folder each kind of file in it."""
    path = Path(name)
    link = Path(f"link-to-{path.name}")
    link.symlink_to(path)
    files = {each.suffix or each.name: each for each in path.glob("[!.]*") if each.is_file()}
    return [path, link, *files.values()]


def test_every_command_is_classified():
    (commands,) = (action.choices for action in build_parser()._actions if action.choices)
    writers = {line.split()[0] for line in WRITERS}
    assert commands.keys() == writers | WITHOUT_INPUTS | IN_PLACE | ONLY_PRINT


@pytest.mark.parametrize("line", WRITERS)
def test_no_input_is_overwritten(line, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    targets = [target for name in WRITERS[line].split() for target in spellings(name)]
    before = everything()
    for target in targets:
        with contextlib.suppress(SpkgmmError):
            command(line.replace("OUT", str(target)))
            pytest.fail(f"it wrote to {target}")
        assert everything() == before, target
    if line.split()[0] not in TOO_SLOW_TO_FINISH:  # so the refusals were for the output's sake
        for _ in range(2):
            command(line.replace("OUT", "new"))
        assert not list(Path().glob("*.bak"))
