"""Every back end. A new one joins both unions, and ../schema.toml."""

from spkgmm.systems.back_ends.cosine import Cosine, CosineSettings
from spkgmm.systems.back_ends.embedding import Embedding, EmbeddingSettings
from spkgmm.systems.back_ends.gmm_ubm import GmmUbm, GmmUbmSettings
from spkgmm.systems.back_ends.isv import Isv, IsvSettings
from spkgmm.systems.back_ends.ivector import Ivector, IvectorSettings
from spkgmm.systems.back_ends.language_gmm import LanguageGmm, LanguageGmmSettings
from spkgmm.systems.back_ends.speaker_gmm import SpeakerGmm, SpeakerGmmSettings
from spkgmm.systems.back_ends.speaker_hmm import SpeakerHmm, SpeakerHmmSettings
from spkgmm.systems.back_ends.supervector import Supervector, SupervectorSettings

AnyBackEnd = (
    SpeakerGmm
    | SpeakerHmm
    | LanguageGmm
    | GmmUbm
    | Supervector
    | Isv
    | Ivector
    | Embedding
    | Cosine
)
AnySettings = (
    SpeakerGmmSettings
    | SpeakerHmmSettings
    | LanguageGmmSettings
    | GmmUbmSettings
    | SupervectorSettings
    | IsvSettings
    | IvectorSettings
    | EmbeddingSettings
    | CosineSettings
)
