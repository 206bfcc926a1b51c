from dataclasses import replace

import pytest
from support import ROOT

from spkgmm.errors import SpkgmmError
from spkgmm.experiments.plan import BUILT_IN, read_plan
from spkgmm.report import published


def plan_of(tmp_path, text, **options):
    (tmp_path / "experiments.toml").write_bytes(text.encode())
    return read_plan(tmp_path / "experiments.toml", **options)


def test_full_adds_rotations_systems_and_mixture_counts():
    plan = read_plan(full=True)
    assert {each.rotations for name, each in plan.protocols.items() if name != "sessions"} == {4}
    assert plan.experiments["mismatch"].systems[-3:] == ("supervector", "isv", "ivector")
    assert sorted(plan.experiments["basque-table4"].components) == [2, 4, 8, 16, 32, 64]


def test_a_file_picks_adjusts_and_defines_systems(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "gmm-ubm"')
    text = """\ufeffrun = ["mismatch"]
        [experiments.mismatch]
        systems = ["mfcc-gmm", "small"]
        [systems.mfcc-gmm]
        covariance = "full"
        [systems.small]
        extends = "mine.toml"
        components = 8
    """
    plan = plan_of(tmp_path, text.replace("\n", "\r\n"))
    assert list(plan.experiments) == ["mismatch"]
    assert plan.systems["mfcc-gmm"].back_ends[0].em.covariance == "full"
    assert plan.systems["small"].components == 8 and plan.systems["small"].needs_background


def test_only_reaches_an_experiment_that_the_file_leaves_out(tmp_path):
    plan = plan_of(tmp_path, 'run = ["mismatch"]', only=("basque-table2",))
    assert list(plan.experiments) == ["basque-table2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run = [", "save it as TOML"),
        ("run = []", "run is empty"),
        ('run = "mismatch"', "give a list"),
        ('run = ["table9"]', "no experiment 'table9'; choose from mismatch"),
        ("[mismatch]", "no section 'mismatch'"),
        ("[experiments]\nrotations = 2", r"\[experiments.NAME\]"),
        ("[protocols.basque]\nrotation = 2", "no setting protocols.basque.rotation"),
        ("[protocols.basque]\nrotations = 0", "give 1 to 4"),
        ('[experiments.mismatch]\nsystems = ["gmm"]', "no system 'gmm'"),
        ("[experiments.mismatch]\nsystems = []", "one or more systems"),
        ('[experiments.mismatch]\nprotocol = "basque"', "no mismatch protocol 'basque'"),
        ("[experiments.mismatch]\ncomponents = [2]", "chooses no mixture count"),
        ("[experiments.basque-table2]\ncomponents = [0]", "1 or more"),
        ('[experiments.basque-table1]\nprotocol = "basque"', "scores no trials"),
        ("[systems.isv]\ncolour = 1", "no setting colour"),
        ('[systems."../up"]\nextends = "isv"', "will name a folder"),
    ],
)
def test_a_faulty_file_is_named_with_the_remedy(tmp_path, text, message):
    with pytest.raises(SpkgmmError, match=f"experiments.toml: .*{message}"):
        plan_of(tmp_path, text)


@pytest.mark.parametrize("path", [BUILT_IN, *sorted(ROOT.glob("egs/*_*/conf/experiments.toml"))])
def test_shipped_files_compare_the_default_with_the_papers_systems(path):
    assert {"default", "mfcc-gmm", "prosody-gmm"} <= {
        *read_plan(path).experiments["mismatch"].systems
    }


def test_the_docs_and_the_published_figures_name_real_experiments():
    names = read_plan().experiments.keys()
    page = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
    assert all(f"--only {name}`" in page for name in names)
    assert published.TABLES.keys() | published.CLAIMS.keys() <= names


def test_network_systems_join_only_where_the_network_is_at_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("SPKGMM_MODEL", str(tmp_path / "absent.onnx"))
    experiment = read_plan().experiments["mismatch"]
    assert "pretrained" not in experiment.systems and "not at hand" in experiment.notes[0]

    (tmp_path / "absent.onnx").touch()
    assert "pretrained" in replace(experiment, notes=()).with_network().systems
    own = plan_of(tmp_path, '[experiments.mismatch]\nsystems = ["gmm-ubm"]')
    assert list(own.experiments["mismatch"].systems) == ["gmm-ubm"]
