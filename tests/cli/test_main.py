import os
import signal
import subprocess
import sys

from support import environment, refused, spkgmm

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def test_help_lists_every_command_once_with_the_everyday_ones_first():
    lines = spkgmm("--help").split("options:")[0].splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  ") and line[2] != " "]
    known = refused("no-such-command").split("choose from")[1]
    assert sorted(listed) == sorted(name.strip(" '()\n") for name in known.split(","))
    assert listed.index("identify") < listed.index("train") < listed.index("copy-feats")


def test_names_print_in_an_ascii_locale(tmp_path):
    (tmp_path / "utt2spk").write_text("u1 Zoë\n", encoding="utf-8")
    printed = spkgmm("utt2spk-to-spk2utt", tmp_path / "utt2spk", env=environment(**ASCII))
    assert printed == "Zoë u1\n"


def test_ctrl_c_ends_in_one_line(tmp_path):
    os.mkfifo(tmp_path / "utt2spk")
    command = [sys.executable, "-m", "spkgmm", "utt2spk-to-spk2utt", tmp_path / "utt2spk"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    with (tmp_path / "utt2spk").open("w"):  # opens once the command is reading
        process.send_signal(signal.SIGTERM)  # handled as Ctrl-C, which background jobs ignore
        assert process.communicate()[1] == "spkgmm utt2spk-to-spk2utt: interrupted\n"
    assert process.returncode == 130
