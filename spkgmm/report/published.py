"""What the two papers report, from their own recordings, by the experiment that repeats it."""

from spkgmm.report.blocks import Cell, Table

_CAPTION = "Published, from other recordings (S Spanish, B Basque)"


def _table(header: str, *rows: str, labels: int = 1) -> Table:
    cells = [[Cell(text.strip()) for text in row.split("|")] for row in rows]
    return Table(_CAPTION, header.split(" | "), cells, labels, published=True)


TABLES = {
    "basque-table1": _table(
        "Divergence | Language | MFCC | MFCC + prosody | Gain, %",
        "speaker | S | 6.34 | 8.25 | +30",
        "speaker | B | 6.82 | 8.77 | +29",
        "session | S | 3.62 | 4.81 | +33",
        "session | B | 3.52 | 4.64 | +32",
        "language | | 4.09 | 4.61 | +12",
        "speaker/language | S | 1.55 | 1.79 | +15",
        "speaker/language | B | 1.67 | 1.90 | +14",
        "speaker/session | S | 1.75 | 1.72 | -2",
        "speaker/session | B | 1.94 | 1.89 | -3",
        labels=2,
    ),
    "basque-table2": _table(
        "Components | S → S | B → B",
        "2 | 81.12 | 79.25",
        "4 | 89.29 | 87.93",
        "8 | 94.05 | 92.35",
        "16 | 96.60 | 95.24",
        "32 | 97.62 | 95.41",
        "64 | 98.34 | 97.29",
    ),
    "basque-table3": _table(
        "Components | S → B | B → S | S+B → S | S+B → B",
        "64 | 63.55 | 67.34 | 96.77 | 95.58",
    ),
    "basque-table4": _table(
        "64 components | S → S | B → B | S → B | B → S | S+B → S | S+B → B",
        "MFCC | 97.6 | 96.8 | 62.6 | 67.0 | 96.6 | 95.6",
        "+ prosody | 97.1 | 96.3 | 71.0 | 73.0 | 96.1 | 94.4",
    ),
}

_PLOTS = "Qing and Chen publish only plots, from other recordings, and find"
CLAIMS = {
    "qing-chen-figure1": f"{_PLOTS} the GMM at least as good as the HMM.",
    "qing-chen-figures2-3": f"{_PLOTS} nearly the same EER in Mandarin and English (their "
    "Figure 2), and in Cantonese and English (their Figure 3).",
    "qing-chen-figure4": f"{_PLOTS} nearly the same EER in Mandarin and English.",
    "basque-table1": "The study finds that prosody separates speakers more than it separates "
    "languages. It does not name its estimator, so compare ratios and gains, not divergences.",
    "basque-table2": "The study's identification rate rises with the mixture count, up to 64.",
    "basque-table3": "The study loses a third of its identifications when the language changes, "
    "and wins them back by enrolling in both languages.",
    "basque-table4": "In the study, prosody adds 6 to 8 points across languages, and costs half "
    "a point within one.",
    "language-detector": "The study cites this remedy and gives no figures for it. Both systems "
    "enrol on the same bilingual speech.",
}
