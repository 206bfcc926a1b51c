"""The one class behind `compare`, `speakers`, `verify`, `identify` and `diarize`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spkgmm.arrays import Floats
from spkgmm.audio.channels import Channel
from spkgmm.audio.reading import open_signals
from spkgmm.audio.source import AudioSource, name_of
from spkgmm.errors import SpkgmmError
from spkgmm.recognition import decisions, diarization, enrolment
from spkgmm.recognition.decisions import Recording, rule_for
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.recognition.results import Enrolment, Identification, Speaker, Turn, Verification
from spkgmm.recognition.second_voice import best_split
from spkgmm.recognition.speakers import Everyone, Speakers
from spkgmm.recognition.speech import Speech
from spkgmm.systems.analysis import Analysis, require_speech
from spkgmm.systems.front_end import NoSpeechError
from spkgmm.systems.store import load_system


class Recogniser:
    """A system and its enrolled speakers, loaded once. Any number of threads may share it.

    Speakers are kept in the folder `models` or, without one, in memory. Audio is a path, bytes, an
    open file or `(samples, rate)`. `channel` picks a side of stereo audio, or is "mix", and
    `pcm_rate` is the rate of audio that has no header.
    """

    def __init__(self, system: Path | str = "pretrained", models: Path | str | None = None) -> None:
        self._system = load_system(system)
        if tables := self._system.config.tables:
            raise SpkgmmError(f"{system} reads {tables[0]}, not audio; use `spkgmm score`")
        frame_seconds = self._system.config.lead.frame_seconds
        self._speakers = (
            Speakers(frame_seconds)
            if models is None
            else ModelFolder(Path(models), self._system.identity, frame_seconds)
        )

    def embed(
        self, audio: AudioSource, *, channel: Channel | None = None, pcm_rate: int | None = None
    ) -> Floats:
        """The voice as a unit vector (D,)."""
        with self._analysed(audio, channel, pcm_rate) as analysis:
            return self._system.embed([analysis.utterance()])[0]

    def compare(
        self,
        first: AudioSource,
        second: AudioSource,
        *,
        prior: float = 0.5,
        threshold: float | None = None,
        far: float | None = None,
        channel: Channel | None = None,
        pcm_rate: int | None = None,
    ) -> Verification:
        """Decide whether one person speaks in both. The options are as in `verify`."""
        rule = rule_for(self._system, prior, threshold, far)
        one, other = (self._recording(audio, channel, pcm_rate) for audio in (first, second))
        return decisions.comparison(self._system, one, other, rule)

    def enroll(
        self,
        speaker: str,
        *audio: AudioSource,
        replace: bool = False,
        channel: Channel | None = None,
        pcm_rate: int | None = None,
    ) -> Enrolment:
        """Enrol a speaker, or add recordings to their model unless told to `replace` it."""
        if not speaker.strip() or not audio:
            raise SpkgmmError("give the speaker's name, and at least one recording")
        recordings = {}
        for number, source in enumerate(audio, 1):
            name = name_of(source) if isinstance(source, str | Path) else f"recording {number}"
            with self._analysed(source, channel, pcm_rate) as analysis:
                recordings[name] = enrolment.voices_of(self._system, analysis)
        return enrolment.add_speaker(self._system, self._speakers, speaker, recordings, replace)

    def speakers(self) -> list[Speaker]:
        """Everyone enrolled, in order of name."""
        return [] if self._speakers.is_empty() else self._speakers.listing()

    def remove(self, speaker: str) -> None:
        """Forget a speaker, leaving nothing of their voice."""
        self._speakers.remove(speaker)

    def verify(
        self,
        speaker: str,
        audio: AudioSource,
        *,
        prior: float = 0.5,
        threshold: float | None = None,
        far: float | None = None,
        channel: Channel | None = None,
        pcm_rate: int | None = None,
    ) -> Verification:
        """Decide whether `speaker` is talking, given the `prior` probability that they are.

        A false-accept rate `far`, or a `threshold`, takes the prior's place. Uncalibrated scores
        allow no decision without a threshold.
        """
        rule = rule_for(self._system, prior, threshold, far)
        model = self._speakers.read([speaker])[speaker]
        test = self._recording(audio, channel, pcm_rate)
        return decisions.verification(self._system, speaker, model, test, rule)

    def identify(
        self,
        audio: AudioSource,
        *,
        runners_up: int = 0,
        prior: float = 0.5,
        threshold: float | None = None,
        far: float | None = None,
        channel: Channel | None = None,
        pcm_rate: int | None = None,
    ) -> Identification:
        """Name who is talking, given the `prior` probability that they are enrolled at all.

        Uncalibrated scores always name the closest speaker, unless you give a `threshold`.
        """
        everyone = self.load_everyone()
        rule = rule_for(self._system, prior, threshold, far, len(everyone.names))
        test = self._recording(audio, channel, pcm_rate)
        return decisions.identification(self._system, everyone, test, rule, runners_up)

    def diarize(
        self,
        audio: AudioSource,
        *,
        speakers: int | None = None,
        prior: float = 0.5,
        threshold: float | None = None,
        far: float | None = None,
        channel: Channel | None = None,
        pcm_rate: int | None = None,
    ) -> list[Turn]:
        """Who spoke when, given the number of `speakers` or not. Names are as in `identify`."""
        if speakers is not None and speakers < 1:
            raise SpkgmmError(f"the number of speakers is {speakers}; give 1 or more")
        everyone = None if self._speakers.is_empty() else self._speakers.everyone()
        rivals = len(everyone.names) if everyone else 1
        rule = rule_for(self._system, prior, threshold, far, rivals)
        with self._analysed(audio, channel, pcm_rate) as analysis:
            return diarization.diarize(self._system, Speech(analysis), speakers, everyone, rule)

    def load_everyone(self) -> Everyone:
        """Read the models now, to spare the first `identify`. Later changes are still seen."""
        if not (everyone := self._speakers.everyone()):
            raise SpkgmmError(f"{self._speakers} holds no models; enrol someone first")
        return everyone

    def _recording(
        self, audio: AudioSource, channel: Channel | None, pcm_rate: int | None
    ) -> Recording:
        with self._analysed(audio, channel, pcm_rate) as analysis:
            return Recording(
                name_of(audio), analysis.utterance(), best_split(self._system, analysis)
            )

    @contextmanager
    def _analysed(
        self, audio: AudioSource, channel: Channel | None, pcm_rate: int | None
    ) -> Iterator[Analysis]:
        config, name = self._system.config, name_of(audio)
        if isinstance(audio, str) and audio != "-":
            audio = Path(audio)  # never a command, as it could be in wav.scp
        channel = config.channel if channel is None else channel
        with open_signals(audio, rates=config.rates, channel=channel, pcm_rate=pcm_rate) as signals:
            try:
                analysis = Analysis.of(config, signals)
                require_speech(analysis.speech_seconds * analysis.is_surely_speech)
                yield analysis
            except NoSpeechError as error:
                raise SpkgmmError(f"{name} {error}") from error
