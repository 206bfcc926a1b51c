from itertools import combinations, product

import pytest
import soundfile
from pages import follow
from voices import RATE, speak

from spkgmm.networks.campplus import campplus_is_at_hand


@pytest.mark.slow
@pytest.mark.skipif(not campplus_is_at_hand(), reason="the speaker network is not at hand")
def test_lists_shaped_like_voxceleb1s_and_tidyvoices_are_scored(tmp_path):
    files = list(product(range(2), ("aaa", "bbb"), range(2)))
    paths = {each: "id{}/{}/0000{}.wav".format(*each) for each in files}
    pairs = [f"{int(a[0] == b[0])} {paths[a]} {paths[b]}\n" for a, b in combinations(files, 2)]
    for root, trials in {"voxceleb1/wav": "veri_test2", "TidyVoiceX_Dev": "tidy_trials"}.items():
        for each, path in paths.items():
            (tmp_path / root / path).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(tmp_path / root / path, speak(*each), RATE)
        (tmp_path / f"{trials}.txt").write_text("".join(pairs))
    assert "EER" in follow("recipes.md", tmp_path)
    assert len((tmp_path / "tidy.scores").read_text().splitlines()) == len(pairs)
