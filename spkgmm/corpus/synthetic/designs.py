"""Who says how much in each synthetic corpus."""

from dataclasses import dataclass

from spkgmm.corpus.synthetic.espeak import Voice, voices

SESSIONS = 4
DIGITS_PER_STRING = 8
REPEATS_PER_WORD = 2


@dataclass(frozen=True)
class Design:
    """The voices, and what each says per session and language."""

    languages: tuple[str, str]
    cast: tuple[Voice, ...]
    digit_strings: int
    sentences: int
    words: tuple[str, ...] = ()


EVALUATED = {
    "mandarin_english": Design(
        ("cmn", "eng"),
        voices(female="f1 f2 f3 Andrea Annie aunty", male="m1 m2 m3 m4 Andy Denis"),
        digit_strings=4,
        sentences=3,
        words=("0", "5", "9"),
    ),
    "cantonese_english": Design(
        ("yue", "eng"),
        voices(female="f4 f5 Alicia Annie belinda grandma", male="m5 m6 m7 m8 Denis michel"),
        digit_strings=4,
        sentences=3,
        words=("0", "5", "9"),
    ),
    "basque_spanish": Design(
        ("eus", "spa"),
        voices(
            female="f1 f2 f3 f4 f5 Alicia Andrea Annie aunty belinda grandma",
            male="m1 m2 m3 m4 m5 m6 m7 m8 Andy Denis michel",
        ),
        digit_strings=7,
        sentences=1,
        words=("0", "9"),
    ),
}

# No pair evaluates these, so any pair's background data can serve any other.
_BACKGROUND_CAST = voices(
    female="anika linda shelby steph steph2 steph3",
    male="Alex Diogo Gene Henrique Lee Mario Mike adam boris david gustave john max miguel "
    "norbert quincy robert victor",
)


def designs(pair: str) -> dict[str, Design]:
    """A pair's evaluated and background sets, by the name of their data directory."""
    evaluated = EVALUATED[pair]
    background = Design(evaluated.languages, _BACKGROUND_CAST, digit_strings=2, sentences=1)
    return {"all": evaluated, "background": background}
