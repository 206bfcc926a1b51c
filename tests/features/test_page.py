import soundfile
import voices
from pages import follow


def test_the_example_in_the_docs_runs(tmp_path):
    soundfile.write(tmp_path / "call.flac", voices.speak(1), voices.RATE)
    follow("features.md", tmp_path)
