"""`monitor`: is the model still working?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any, Literal, Unpack

import numpy as np
from scipy.special import ndtri

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.gates import refuse_rarity
from hitmiss.analysis.monitoring import words
from hitmiss.analysis.monitoring.causes import causes
from hitmiss.analysis.monitoring.expected import Entries, Forecaster, flag_rate, psi
from hitmiss.analysis.monitoring.timeline import Timeline, read_timeline
from hitmiss.analysis.monitoring.watch import PeriodCells, Raised, Watcher
from hitmiss.analysis.requirements import Requirement, asked_metrics, parse, several
from hitmiss.analysis.selection import applicable, needs_positive, obstacle
from hitmiss.analysis.slicing.by import slice_estimates
from hitmiss.analysis.slicing.pieces import Piece, estimated
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import InputError, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.capacity import AT_TOP
from hitmiss.formulas.decisions import flagged
from hitmiss.formulas.metric import Metric
from hitmiss.keywords import public
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.family import Estimates
from hitmiss.measures.registry import lookup
from hitmiss.options.monitor import MonitorOptions
from hitmiss.progress import progress
from hitmiss.results.monitor import Alarm, Causes, Monitoring, Period, ReferenceRows
from hitmiss.results.parts import Check
from hitmiss.stats.alarms import spent
from hitmiss.stats.design import Level

OF_POSITIVE, OF_CLASSES = "recall precision specificity f1", "balanced_accuracy macro_f1"
GATED = {
    name: replace(flagged, name=name, range=(0, np.inf))
    for name in ("alarms", "open_alarms", "labelled", "psi")
} | {"flag_rate": replace(flagged, name="flag_rate")}


@public
def monitor(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[MonitorOptions],
) -> Monitoring:
    """Give a model's metrics in each period, and raise an alarm when they have really fallen.

    The chance of any false alarm in the whole run is at most 1 minus `confidence`. Rows may lack
    a truth. `data` may list saved tallies beside files of rows.

    Example:
        >>> rows = {"day": [f"2025-03-{d}" for d in range(10, 30) for _ in range(100)]}
        >>> rows["label"] = [1, 0] * 1000
        >>> rows["prediction"] = [1, 0] * 800 + [0] * 400
        >>> hm.monitor(data=rows, time="day", every="day").first_alarm
        '2025-03-26'

    Raises:
        InputError: The input is bad, or can be read in two ways.
    """
    level, margin = Level.of(options), options["margin"]
    if not isinstance(margin, Real) or not 0 <= float(margin) < 1:
        raise InputError(f"{option('margin')} is {margin!r}.\nGive a share, such as 0.02.")
    names, own = asked_metrics(options["metrics"])
    gates = [_gate(text, GATED | own) for text in several(options["require"])]
    asked = [own.get(name) or lookup(name) for name in names]
    asked += [gate.metric for gate in gates if gate.metric and gate.name not in GATED]
    line = read_timeline((y_true, y_pred, y_score), options)
    meaning = line.model.meaning
    result = _monitored(line, _metrics(meaning, asked), level, float(margin))
    chosen = options["reference"] is not None or options["reference_until"] is not None
    found = (*line.model.notes(), *words.findings(result.periods, line.every, chosen))
    return replace(result, findings=found, checks=tuple(_check(g, result, meaning) for g in gates))


def _metrics(meaning: Meaning, asked: Sequence[Metric]) -> list[Metric]:
    usual = f"{OF_CLASSES if meaning.positive is None else OF_POSITIVE} accuracy"
    usual += " roc_auc" * (meaning.task is BINARY)
    metrics = [metric for metric in map(lookup, usual.split()) if not obstacle(metric, meaning)]
    metrics += [applicable(metric, meaning) for metric in asked]
    return list({metric.name: metric for metric in metrics}.values())


def _summary(
    model: CountedModel, rows: Entries, measured: Estimates, level: Level
) -> ReferenceRows:
    total = round(float(model.whole.mass.rows.sum()))
    if not model.rows:
        measured = dict.fromkeys(measured, Estimate(None, reason="no row has a label"))
    return ReferenceRows(total, model.rows, measured, flag_rate(rows.cells, level))


def _as_usual(
    reference: CountedModel, metrics: Sequence[Metric], periods: Sequence[Period], level: Level
) -> Estimates:
    """The top of more rows is a richer pick, so the reference's is as large a share of its rows
    as that of the median period."""
    sizes = [period.rows for period in periods if period.rows and period.status != "filling"]
    times = float(reference.whole.mass.rows.sum() / np.median(sizes)) if sizes else 1

    def scaled(metric: Metric) -> Metric:
        head, top, rows = metric.name.rpartition("_at_top_")
        if not top or (metric.base or metric).first not in AT_TOP:
            return metric
        return lookup(f"{head}{top}{max(round(int(rows) * times), 1)}")

    own = {metric.name: scaled(metric) for metric in metrics}
    found = slice_estimates(reference, list({m.name: m for m in own.values()}.values()), level)
    return {name: found[metric.name] for name, metric in own.items()}


def _monitored(
    line: Timeline, metrics: Sequence[Metric], level: Level, margin: float
) -> Monitoring:
    meaning, size, alpha = line.model.meaning, len(line.starts), 1 - level.confidence
    before = Entries.of(line.reference)
    edges, forecaster = before.band_edges(), Forecaster.of(before, metrics, level)
    mix, cells = before.mix(edges), [PeriodCells.of(0, line.reference)]
    expected = {0: forecaster.expect(before).counts} if forecaster else {}
    # Each class is checked on both sides of the prediction, and in both directions.
    tests = 4 * len(forecaster.curves) if forecaster else 1
    surprising = -ndtri(alpha * spent(size) / tests)
    nothing = Estimate(None, reason="there are no rows")
    empty = Period(
        "", "empty", 0, 0, {m.name: nothing for m in metrics}, {}, None, None, nothing, False
    )
    periods, unlabelled = [], np.zeros(size - line.first_watched, bool)
    with progress("Periods", size) as advance:
        pieces = (Piece(model, metrics) for model in line.pieces())
        for at, (own, measured) in enumerate(estimated(pieces, metrics, level)):
            piece = own.model if len(own.model.whole.keys) else None
            period, slot = replace(empty, start=line.starts[at]), at - line.first_watched + 1
            if piece is not None:
                rows = Entries.of(piece)
                summary = vars(_summary(piece, rows, measured, level))
                period = replace(
                    period, **summary, psi=psi(mix, rows.mix(edges)), status="reference"
                )
            if piece is not None and slot > 0:
                filling = line.filling and at == size - 1
                period = replace(period, status="filling" if filling else "complete")
                cells.append(PeriodCells.of(slot, piece))
                if forecaster:
                    expected[slot], estimates, surprise = forecaster.expect(rows)
                    holds = None if np.isnan(surprise) else bool(surprise < surprising[slot - 1])
                    period = replace(period, expected=estimates, scores_hold=holds)
                    few = 2 * period.labelled < period.rows
                    unlabelled[slot - 1] = few or cells[-1].blind.any()
            periods.append(period)
            advance(1)
    watcher = Watcher(line, PeriodCells.joined(cells), expected, margin)
    raised, judged = watcher.run(alpha, unlabelled)
    alarms = tuple(_alarms(raised, watcher, edges))
    periods[line.first_watched :] = _judged(periods[line.first_watched :], raised, watcher, level)
    state, since = _state(periods[line.first_watched :] if judged.any() else ())
    lag = int(judged[::-1].argmax()) if judged.any() else len(judged)
    return Monitoring(
        rows=sum(period.rows for period in periods),
        labelled=sum(period.labelled for period in periods),
        labels=meaning.labels,
        positive=None if meaning.positive is None else meaning.labels[meaning.positive],
        threshold=meaning.threshold,
        every=line.every,
        margin=margin,
        provenance=line.model.provenance(level),
        verdict=words.verdict(state, since, alarms, line.every, lag),
        state=state,
        since=since,
        alarms=alarms,
        reference=_summary(
            line.reference, before, _as_usual(line.reference, metrics, periods, level), level
        ),
        periods=tuple(periods),
    )


def _judged(
    periods: Sequence[Period], raised: Sequence[Raised], watcher: Watcher, level: Level
) -> list[Period]:
    """The watched periods, with whether an alarm stands in them and with their slices."""
    standing = np.zeros(len(periods), bool)
    for alarm in raised:
        standing[alarm.episode.raised : alarm.episode.cleared] = True
    slices: list[dict[str, dict[str, dict[str, Estimate]]]] = [{} for _ in periods]
    for at, stream, estimate in watcher.slice_metrics(level.confidence):
        column, value = stream.where or ("", "")
        slices[at].setdefault(column, {}).setdefault(value, {})[stream.metric] = estimate
    return [
        replace(period, in_alarm=in_alarm, slices=own)
        for period, in_alarm, own in zip(periods, standing.tolist(), slices, strict=True)
    ]


def _state(periods: Sequence[Period]) -> tuple[Literal["steady", "alarm", "unknown"], str | None]:
    if not periods:
        return "unknown", None
    now = periods[-1].in_alarm
    other = [at for at, period in enumerate(periods) if period.in_alarm != now]
    return "alarm" if now else "steady", periods[other[-1] + 1 if other else 0].start


def _alarms(raised: Sequence[Raised], watcher: Watcher, edges: Floats) -> Iterator[Alarm]:
    line, meaning = watcher.timeline, watcher.timeline.model.meaning
    starts, first = line.starts[line.first_watched :], line.first_watched

    @cache
    def rows(window: tuple[int, int] | None) -> Entries:
        model = line.between(first + window[0], first + window[1] + 1) if window else line.reference
        return Entries.of(model, whole=False)

    for one in raised:
        stream, (start, at, value, cleared) = one.stream, one.episode
        parts = None
        if stream.expected:
            parts = Causes(None, value - one.reference, None)
        elif stream.where is None:
            parts = causes(one, rows(None), rows((start, at)), edges)
        named = stream.place != meaning.positive or len(meaning.labels) > 2
        alarm = Alarm(
            period=starts[at],
            since=starts[start],
            cleared=None if cleared is None else starts[cleared],
            metric=stream.metric,
            label=meaning.labels[stream.place] if named and stream.place is not None else None,
            where=dict(filter(None, [stream.where])),
            expected=stream.expected,
            reference=one.reference,
            value=value,
            causes=parts,
            moved_most=dict(filter(None, [watcher.moved_most(one)])),
            message="",
        )
        yield replace(alarm, message=words.alarm_message(alarm))


def _gate(text: str, own: dict[str, Metric]) -> Requirement:
    gate = parse(text, own)
    if gate.label is not None or gate.name == "answered":
        raise InputError(
            f"a monitor cannot check {quoted(text)}.\nWrite it like 'alarms==0', or for the latest "
            "period like 'recall.low>=0.8', 'psi<0.25' or 'labelled>=100'."
        )
    return gate


def _check(gate: Requirement, result: Monitoring, meaning: Meaning) -> Check:
    """Anything but the number of alarms is of the latest period that is complete."""
    if gate.name in ("alarms", "open_alarms"):
        count = sum(gate.name == "alarms" or not alarm.cleared for alarm in result.alarms)
        unknown = Estimate(None, reason=f"no {result.every} could be judged")
        found = unknown if result.state == "unknown" else Estimate(count)
        return replace(gate, metric=None).check(found)
    period = result.periods[
        -2 if result.periods[-1].status == "filling" and result.periods[1:] else -1
    ]
    if gate.name in ("rows", "labelled"):
        return replace(gate, metric=None).check(Estimate(getattr(period, gate.name)))
    if gate.metric and gate.name != "psi" and needs_positive(gate.metric, meaning):
        refuse_rarity(gate, meaning)
    rate = period.flag_rate
    rate = Estimate(None, reason="no row, or no class, is positive") if rate is None else rate
    return gate.check({**period.metrics, "psi": period.psi, "flag_rate": rate}[gate.name])
