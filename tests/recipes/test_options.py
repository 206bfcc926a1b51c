"""The option parser, the driver's checks and the launchers, none of which needs audio."""

import subprocess

import pytest
from support import ROOT, run

BARE = {"PATH": "/usr/bin:/bin"}
RUN = ROOT / "egs/mandarin_english/run.sh"


def parse(*arguments):
    script = (
        f'work_dir=w full=false; . "{ROOT}/utils/parse_options.sh"; printf "%s|" '
        '"$work_dir" "$full" "$@"'
    )
    return subprocess.run(["bash", "-euc", script, "x", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "w|false|"),
        (["--work-dir", "a b", "--full", "rest"], "a b|true|rest|"),
        (["--work-dir=a=$(b)", "--full=true"], "a=$(b)|true|"),
        (["--full", "--work_dir="], "|true|"),
        (["--full", "--full", "false", "--", "--rest"], "w|false|--rest|"),
    ],
)
def test_options(arguments, expected):
    assert parse(*arguments).stdout == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--work"], "unknown option --work"),
        (["--PATH=x"], "unknown option --PATH"),
        (["--full[0]=x"], "unknown option"),
        (["--work-dir"], "needs a value"),
        (["--work-dir", "--full"], "needs a value"),
        (["--full=yes"], "takes true or false"),
    ],
)
def test_bad_options(arguments, message):
    done = parse(*arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_help_numbers_the_stages():
    text = run(RUN, "--help", env=BARE)
    assert "dspspeech20 emime synthetic" in text
    assert all(f"\n  {stage}  " in text for stage in range(9))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stage", "x"], "stages run from 0 to 8"),
        (["--stage=3", "--stop-stage=2"], "is after"),
        (["--corpus", "timit"], "one of: dspspeech20"),
        (["--corpus-dir", "."], "say with --corpus"),
        (["--corpus", "emime", "--corpus-dir", "gone"], "gone is not a folder"),
        (["--background", "."], "has no utt2spk"),
        (["stray"], "unexpected argument stray"),
    ],
)
def test_mistakes_stop_a_recipe_before_any_work(tmp_path, arguments, message):
    command = [RUN, "--work-dir", "w", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=BARE)
    assert done.returncode == 1
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_checkout_links_every_script_of_the_package():
    for folder in ("local", "steps", "utils"):
        for script in filter(lambda path: path.suffix, (ROOT / "spkgmm/recipe" / folder).iterdir()):
            assert (ROOT / folder / script.name).resolve() == script


@pytest.mark.skipif(not (ROOT / ".venv").exists(), reason="the checkout has no .venv")
def test_launchers_need_no_activated_environment(tmp_path):
    recipe = ROOT / "egs/basque_spanish"
    scripts = {*recipe.glob("steps/*.py"), *recipe.glob("utils/*.pl"), *recipe.glob("utils/*.sh")}
    for script in scripts:
        if script.stem not in ("launch", "parse_options", "setup"):
            assert run(script, "--help", cwd=tmp_path, env=BARE).startswith("usage: spkgmm ")
    converter = recipe / "utils/utt2spk_to_spk2utt.pl"
    assert run(converter, input="u1 a\nu2 a\n", env=BARE) == "a u1 u2\n"


def test_a_recipe_with_no_synthetic_corpus_takes_its_real_one(tmp_path):
    command = [ROOT / "egs/librispeech/run.sh", "--stage=1", "--work-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, env=BARE)
    assert "needs" in done.stderr and "corpus/librispeech" in done.stderr
