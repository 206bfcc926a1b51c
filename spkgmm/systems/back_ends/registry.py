"""Every back end. A new one joins both unions."""

from spkgmm.systems.back_ends.embedding import Embedding, EmbeddingSettings
from spkgmm.systems.back_ends.gmm_ubm import GmmUbm, GmmUbmSettings
from spkgmm.systems.back_ends.isv import Isv, IsvSettings
from spkgmm.systems.back_ends.ivector import Ivector, IvectorSettings
from spkgmm.systems.back_ends.language_gmm import LanguageGmm, LanguageGmmSettings
from spkgmm.systems.back_ends.speaker_gmm import SpeakerGmm, SpeakerGmmSettings
from spkgmm.systems.back_ends.speaker_hmm import SpeakerHmm, SpeakerHmmSettings

AnyBackEnd = SpeakerGmm | SpeakerHmm | LanguageGmm | GmmUbm | Isv | Ivector | Embedding
AnySettings = (
    SpeakerGmmSettings
    | SpeakerHmmSettings
    | LanguageGmmSettings
    | GmmUbmSettings
    | IsvSettings
    | IvectorSettings
    | EmbeddingSettings
)
