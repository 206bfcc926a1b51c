"""Systems that exchange features, GMMs and vectors with Kaldi."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import needs_kaldi, refused, run
from support import spkgmm as command
from voices import scores_in, write_data, write_trials

import spkgmm
from spkgmm.kaldi.archives import ArrayWriter, read_arrays
from spkgmm.kaldi.gmm_files import read_gmm

CONF = "--sample-frequency=8000\n--num-ceps=20\n--high-freq=3700\n--snip-edges=false\n--dither=0\n"


@pytest.fixture
def kaldi_made(toy, tmp_path):
    """The toy corpus with no audio: only Kaldi's compressed features, VAD and CMVN statistics."""
    folders = {"trials": toy.trials}
    for name in ("background", "enroll", "test"):
        folder = folders[name] = tmp_path / name
        folder.mkdir()
        shutil.copy(getattr(toy, name) / "utt2spk", folder)
        (folder / "spk2utt").write_text(command("utt2spk-to-spk2utt", folder / "utt2spk"))
        script = f"""set -e -o pipefail
            compute-mfcc-feats {" ".join(CONF.split())} "scp:{getattr(toy, name)}/wav.scp" ark:- |
              copy-feats --compress=true ark:- ark,scp:$PWD/feats.ark,feats.scp
            compute-vad --vad-energy-threshold=9 scp:feats.scp ark,scp:$PWD/vad.ark,vad.scp
            compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark,scp:$PWD/cmvn.ark,cmvn.scp"""
        run("bash", "-c", script, cwd=folder)
    return SimpleNamespace(**folders)


@needs_kaldi
def test_kaldis_features_alone_train_and_score(kaldi_made, run_system, tmp_path):
    assert "--kaldi-feats" in refused("train", kaldi_made.background, tmp_path / "system")
    paths = run_system(tmp_path, "default", data=kaldi_made, kaldi_feats=True)
    assert spkgmm.evaluate(kaldi_made.trials, paths.scores).overall.eer < 10
    assert "augmentation" in command("show-system", paths.system).partition("\nname")[0]
    command("make-mfcc", (other := write_data(tmp_path / "other", [0], [0])))
    command("make-vad", other)
    assert "dimensions" in refused("enroll", paths.system, other, tmp_path / "more")


@needs_kaldi
def test_our_frames_and_scores_are_what_kaldi_computes(kaldi_made, run_system, tmp_path):
    settings = {"components": 8, "normalise": "speaker"}
    ours = run_system(tmp_path, "gmm-ubm", settings, data=kaldi_made, kaldi_feats=True)
    command("export-gmm", ours.system, kaldi_made.test / "ubm")
    command(
        "export-gmm",
        "--text",
        "--models",
        ours.models,
        "--speaker",
        "s00",
        ours.system,
        kaldi_made.test / "s00",
    )
    command("export-feats", ours.system, kaldi_made.test, f"ark:{tmp_path}/frames")
    script = """apply-cmvn --utt2spk=ark:utt2spk scp:cmvn.scp scp:feats.scp ark:- |
        add-deltas --delta-window=3 ark:- ark:- |
        select-voiced-frames ark:- scp:vad.scp ark:frames"""
    run("bash", "-c", script, cwd=kaldi_made.test)
    frames = dict(read_arrays(f"ark:{tmp_path}/frames"))
    for utt, expected in read_arrays(f"ark:{kaldi_made.test}/frames"):
        assert_allclose(frames[utt], expected, atol=1e-3)
    alone = "compute-cmvn-stats scp:feats.scp ark:- | apply-cmvn ark:-"  # tests are never pooled
    script = script.replace("apply-cmvn --utt2spk=ark:utt2spk scp:cmvn.scp", alone)
    run("bash", "-c", script, cwd=kaldi_made.test)
    ubm, speaker = (
        run(
            "gmm-global-get-frame-likes",
            "--average=true",
            model,
            "ark:frames",
            "ark,t:-",
            cwd=kaldi_made.test,
        ).split()[1::2]
        for model in ("ubm", "s00")
    )
    assert_allclose(
        scores_in(ours.scores)[::5], np.array(speaker, float) - np.array(ubm, float), atol=1e-3
    )


@needs_kaldi
def test_a_kaldi_ubm_is_adapted_here(kaldi_made, run_system, tmp_path):
    ubm = str(tmp_path / "ubm")
    run(
        "gmm-global-init-from-feats",
        "--num-gauss=8",
        "--num-iters=5",
        f"scp:{kaldi_made.background}/feats.scp",
        ubm,
    )
    options = {"data": kaldi_made, "kaldi_feats": True, "ubm": ubm}
    with pytest.raises(spkgmm.SpkgmmError, match="20 dimensions"):
        run_system(tmp_path, "gmm-ubm", {}, **options)
    paths = run_system(tmp_path, "gmm-ubm", {"delta_order": 0, "normalise": "none"}, **options)
    assert spkgmm.evaluate(kaldi_made.trials, paths.scores).overall.eer < 10


def test_exported_ivectors_score_as_embeddings_just_as_they_do_inside(run_system, toy, tmp_path):
    inside = run_system(
        tmp_path / "inside", "ivector", {"components": 8, "dim": 20, "calibrate": False}
    )
    folders = {"trials": toy.trials}
    for name in ("background", "enroll", "test"):
        folder = folders[name] = tmp_path / name
        command(
            "extract-ivectors",
            inside.system,
            getattr(toy, name),
            f"ark,scp:{folder}/x.ark,{folder}/xvector.scp",
        )
        shutil.copy(getattr(toy, name) / "utt2spk", folder)
    outside = run_system(
        tmp_path, "embedding", {"calibrate": False}, data=SimpleNamespace(**folders)
    )
    assert_allclose(scores_in(outside.scores), scores_in(inside.scores), atol=1e-3)
    if shutil.which("ivector-mean"):
        mean = run("ivector-mean", "--binary=false", f"scp:{folder}/xvector.scp", "-").split()[1:-1]
        assert_allclose(
            np.array(mean, float),
            np.mean([each for _, each in read_arrays(f"scp:{folder}/xvector.scp")], axis=0),
            atol=1e-4,
        )


@needs_kaldi
def test_map_adaptation_matches_kaldi(gmm_ubm, toy, tmp_path):
    """Kaldi adapts acoustic models, so the UBM becomes the one state of one."""
    command("export-gmm", "--text", gmm_ubm.system, tmp_path / "ubm")
    command("export-feats", gmm_ubm.system, toy.enroll, f"ark:{tmp_path}/all")
    frames = [each for utt, each in read_arrays(f"ark:{tmp_path}/all") if utt.startswith("s00")]
    with ArrayWriter(f"ark:{tmp_path}/frames") as writer:
        writer.write("s00", np.concatenate(frames))
    (tmp_path / "posteriors").write_text("s00" + " [ 1 1 ]" * sum(map(len, frames)) + "\n")
    (tmp_path / "topology").write_text(
        "<Topology> <TopologyEntry> <ForPhones> 1 </ForPhones> <State> 0 <PdfClass> 0 "
        "<Transition> 0 0.5 <Transition> 1 0.5 </State> <State> 1 </State> "
        "</TopologyEntry> </Topology>\n"
    )
    run("gmm-init-mono", "--binary=false", "topology", 60, "mono", "tree", cwd=tmp_path)
    head = (tmp_path / "mono").read_text().partition("<DiagGMM>")[0]
    (tmp_path / "model").write_text(head + (tmp_path / "ubm").read_text())
    options = "--update-flags=m", "--mean-tau=16", "model", "ark:frames", "ark:posteriors"
    adapted = run("gmm-adapt-map", *options, "ark,t:-", cwd=tmp_path)
    (tmp_path / "theirs").write_text(adapted[adapted.index("<DiagGMM>") :])
    choice = "--models", gmm_ubm.models, "--speaker", "s00"
    command("export-gmm", *choice, gmm_ubm.system, tmp_path / "ours")
    assert_allclose(read_gmm(tmp_path / "ours")[1], read_gmm(tmp_path / "theirs")[1], atol=1e-2)


@needs_kaldi
@pytest.mark.parametrize("system", ["default", "mfcc-gmm", "prosody-gmm", "ivector"])
def test_feats_scp_is_enough_for_any_system(system, kaldi_made, run_system, tmp_path):
    for table in [*tmp_path.glob("*/vad.scp"), *tmp_path.glob("*/cmvn.scp")]:
        table.unlink()
    paths = run_system(tmp_path, system, data=kaldi_made, kaldi_feats=True)
    assert spkgmm.evaluate(kaldi_made.trials, paths.scores).overall.eer < 20
    assert "no vad.scp" in command("show-system", paths.system)


@pytest.mark.parametrize("scorer", ["cosine", "plda"])
def test_a_users_embeddings_get_calibrated_scores(scorer, run_system, tmp_path):
    rng, folders = np.random.default_rng(0), {}
    voices = rng.normal(size=(100, 24))
    for name, speakers in (
        ("background", range(20, 100)),
        ("enroll", range(20)),
        ("test", range(20)),
    ):
        (folder := folders.setdefault(name, tmp_path / name)).mkdir()
        utts = {f"s{speaker:02}-{name}{take}": speaker for speaker in speakers for take in range(6)}
        (folder / "utt2spk").write_text("".join(f"{utt} {utt[:3]}\n" for utt in utts))
        with ArrayWriter(f"ark,scp:{folder}/x.ark,{folder}/xvector.scp") as writer:
            for utt, speaker in utts.items():
                writer.write(utt, voices[speaker] + rng.normal(size=24))
    trials = write_trials(tmp_path / "trials", folders["enroll"], folders["test"])
    data = SimpleNamespace(trials=trials, **folders)
    paths = run_system(tmp_path, "embedding", {"scorer": scorer}, data=data)
    figures = spkgmm.evaluate(trials, paths.scores).overall
    assert figures.eer < 10
    assert figures.cllr < figures.min_cllr + 0.1
