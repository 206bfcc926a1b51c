"""What a change of language costs one system: four cells, the language matrix, and curves."""

from collections.abc import Iterator, Mapping

import numpy as np

from spkgmm.evaluation import metrics
from spkgmm.experiments.results import Curve, Findings, Row
from spkgmm.experiments.scored import Scored, gap

_CURVE_POINTS = 150
_HISTOGRAM_BINS = 48


def analyse(system: str, scored: Scored, *, calibrated: bool) -> Findings:
    row = Row(system=system)
    rows = [*cell_rows(row, scored), *_identification_rows(row, scored), *_pair_rows(row, scored)]
    curves = list(_histograms(system, scored))
    costs = {"min_dcf": metrics.min_dcf}
    if calibrated:
        costs |= {"act_dcf": metrics.actual_dcf}
        rows += row.but(condition="pooled").showing("cllr", scored.measure(metrics.cllr))
        rows += row.but(condition="pooled").showing("min_cllr", scored.measure(metrics.min_cllr))
        curves += _calibration_curves(system, scored)
    for name, cell in scored.cells().items():
        labels = row.but(condition=name)
        for metric, cost in costs.items():
            rows += labels.showing(metric, cell.measure(cost))
        if name in ("matched", "cross"):
            rows += _speaker_rows(labels, cell)
            curves.append(_det_curve(system, name, cell))
            if len(splits := list(_split_rows(labels, cell))) > 1:
                rows += splits
    return Findings(tuple(rows), tuple(curves))


def differences(by_system: Mapping[str, Scored], reference: str) -> Findings:
    """Each system's EER less the reference's, paired, on the trials that both scored."""
    if reference not in by_system:
        return Findings()
    rows, base = [], by_system[reference]
    for system, scored in by_system.items():
        ours = scored.where(np.isin(scored.chosen, base.chosen)).cells()
        theirs = base.where(np.isin(base.chosen, scored.chosen)).cells()
        for name in ("matched", "cross"):
            if system != reference and name in ours:
                difference = gap(ours[name].eer(), theirs[name].eer())
                rows += Row(system, condition=name).showing("eer_difference", difference)
    return Findings(tuple(rows), reference=reference)


def cell_rows(row: Row, scored: Scored) -> Iterator[Row]:
    """The EER of each of the four cells, and the cost: cross minus matched."""
    eers = {name: cell.eer() for name, cell in scored.cells().items()}
    eers["cost"] = gap(eers.get("cross"), eers.get("matched"))
    for name, eer in eers.items():
        yield from row.but(condition=name).showing("eer", eer)


def _identification_rows(row: Row, scored: Scored) -> Iterator[Row]:
    matched = scored.where(scored.same_language).identification()
    cross = scored.where(~scored.same_language).identification()
    for name, rate in {"matched": matched, "cross": cross, "cost": gap(matched, cross)}.items():
        yield from row.but(condition=name).showing("identification", rate)


def _pair_rows(row: Row, scored: Scored) -> Iterator[Row]:
    for enrolment, test, pair in scored.language_pairs():
        labels = row.but(condition="pair", enrol_language=enrolment, test_language=test)
        yield from labels.showing("eer", pair.eer())
        yield from labels.showing("min_dcf", pair.measure(metrics.min_dcf))
        yield from labels.showing("identification", pair.identification())


def _speaker_rows(row: Row, cell: Scored) -> Iterator[Row]:
    for speaker, claims in cell.by_model(lambda each: each.speaker):
        yield from row.but(speaker=speaker).showing("eer", claims.measure(metrics.equal_error_rate))


def _split_rows(row: Row, cell: Scored) -> Iterator[Row]:
    for split, trials in cell.by_model(lambda each: str(each.rotation)):
        yield from row.but(split=split).showing("eer", trials.measure(metrics.equal_error_rate))


def _calibration_curves(system: str, scored: Scored) -> list[Curve]:
    log_odds, actual, minimum = (tuple(each.tolist()) for each in metrics.dcf_curves(*scored.sides))
    return [
        Curve("calibration", system, "pooled", log_odds, actual),
        Curve("calibration-min", system, "pooled", log_odds, minimum),
    ]


def _det_curve(system: str, condition: str, cell: Scored) -> Curve:
    misses, false_alarms = metrics.det_curve(*cell.sides)
    # The normal-deviate axes stretch both ends, so thin the middle most.
    half = np.geomspace(1, max(1, len(misses) / 2), _CURVE_POINTS // 2).astype(int) - 1
    kept = np.unique(np.r_[half, len(misses) - 1 - half])
    points = (tuple(each[kept].tolist()) for each in (false_alarms, misses))
    return Curve("det", system, condition, *points)


def _histograms(system: str, scored: Scored) -> Iterator[Curve]:
    extents = [np.quantile(side, [0.002, 0.998]) for side in scored.sides]
    edges = np.histogram_bin_edges(extents, _HISTOGRAM_BINS)
    for side, is_target in (("target", True), ("nontarget", False)):
        for condition, same in (("matched", True), ("cross", False)):
            scores = scored.scores[(scored.is_target == is_target) & (scored.same_language == same)]
            if len(scores):
                shares = np.histogram(scores, edges)[0] / len(scores)
                yield Curve(side, system, condition, tuple(edges.tolist()), tuple(shares.tolist()))
