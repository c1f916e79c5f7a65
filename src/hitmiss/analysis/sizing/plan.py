"""`plan`: how many rows must be labelled?"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.refusals import answered_wrongly
from hitmiss.analysis.report import Plan
from hitmiss.analysis.sizing.aims import Aim, make_aims, with_judge
from hitmiss.analysis.sizing.judged import RATE, corrected_rate
from hitmiss.analysis.sizing.population import FEW_CELLS, Models, mass_of
from hitmiss.analysis.sizing.sources import (
    Basis,
    check_number,
    from_pilot,
    from_values,
)
from hitmiss.counting.tables import Evidence
from hitmiss.errors import InputError, counted, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.capacity import AT_TOP
from hitmiss.formulas.metric import Metric
from hitmiss.keywords import public
from hitmiss.measures.differences import differences
from hitmiss.measures.losses import with_sums
from hitmiss.measures.registry import estimate_metrics, estimate_slices
from hitmiss.options.functions import PlanOptions, ReportOptions
from hitmiss.progress import progress
from hitmiss.results.parts import Finding
from hitmiss.results.sample_size import Need, SampleSize
from hitmiss.stats.design import Level, rounded_up
from hitmiss.stats.sample_size import LARGEST, smallest_size

# Samples of each size, at a power of 80%. Its standard error is then 0.9, 1.6 and 2.5 points.
QUICK_DRAWS = 2000  # for a formula on a few counts
DRAWS = 600
BOOTSTRAP_DRAWS = 250  # for intervals that are simulations themselves
FEWEST_MISSES = 20  # a high power takes more draws, so that this many miss the aim
MOST_POWER = 0.99


def _measured(samples: Iterable[Models], metric: Metric, level: Level) -> Iterator[Estimate]:
    """What a report would give on each, in any order; or for two models a comparison."""
    together = []
    for *old, new in samples:
        if metric is RATE:
            yield corrected_rate(new, mass_of(new).rows, level)
        elif old:
            yield differences(old[0], {"": (new, [metric])}, mass_of(new), level)[""][metric.name]
        elif new.decisions is None or len(new.decisions.mass) > FEW_CELLS:
            yield estimate_metrics(with_sums(new, [metric]), [metric], level)[metric.name]
        else:
            together.append(new)
    if together:
        yield from (own[metric.name] for own in estimate_slices(together, [metric], level))


def _subject(aim: Aim, paired: bool) -> str:
    of_class = "" if aim.label is None else f" of {quoted(aim.label)}"
    return "the difference in " * paired + aim.metric.title + of_class


def _check_pilot(seen: Estimate, aim: Aim, basis: Basis) -> None:
    name = _subject(aim, basis.paired)
    if seen.low is None:
        raise InputError(
            f"the pilot gives {name} no interval: {seen.reason}.\n"
            "Label more rows for it, or plan from expected values."
        )
    if not basis.paired and seen.value in aim.metric.range:
        raise InputError(
            f"the pilot's {name} is {seen}, which shows nothing of how it varies.\n"
            "Label more rows for it, or plan from cautious expected values."
        )


def _need(aim: Aim, basis: Basis, power: float, level: Level) -> Need:
    metric, population, pilot = aim.metric, basis.population(aim), basis.pilot
    if metric.first in AT_TOP:
        raise InputError(
            f"{metric.name} itself changes as rows are added, so no number of them pins it down.\n"
            "Plan for precision or recall at the threshold that flags the same share."
        )
    if basis.paired and metric.unpaired:
        raise InputError(f"{metric.name} has no paired test: {metric.unpaired}")
    if aim.sign and not aim.judged:  # a gate counts a row without an answer as wrong
        *old, new = population.models
        population = replace(population, models=(*old, answered_wrongly(new, metric, by_row=True)))
    (seen,) = _measured([population.models], metric, level)
    if pilot:
        _check_pilot(seen, aim, basis)
    name, expected = _subject(aim, basis.paired), float(seen)
    aim = aim.given(expected, name)

    def judged(sample: Evidence, size: int, rng: np.random.Generator) -> Estimate:
        cells = mass_of(sample).rows.astype(np.int64)
        labelled = rng.multivariate_hypergeometric(cells, min(size, aim.judged or size))
        return corrected_rate(sample, labelled.astype(float), level)

    def reach(count: int, size: int, rng: np.random.Generator) -> list[float]:
        unsure = bool(pilot and aim.width)
        samples = (population.sample(aim.judged or size, rng, unsure) for _ in range(count))
        if aim.judged:
            return [aim.reach(judged(sample[0], size, rng), expected) for sample in samples]
        factor = population.understatement if aim.width else 1
        return [aim.reach(each, expected) * factor for each in _measured(samples, metric, level)]

    quick = population.mass.plain and len(population.mass) <= 16
    draws = (
        BOOTSTRAP_DRAWS if "bootstrap" in (seen.method or "") else QUICK_DRAWS if quick else DRAWS
    )
    draws = max(draws, round(FEWEST_MISSES / (1 - power)))
    with progress(f"Planning for {name}"):
        size = smallest_size(
            reach, power, draws, LARGEST if aim.judged else population.most, level.seed
        )
    if size is None:
        most = f"labels on all {aim.judged:,}" if aim.judged else f"{LARGEST:,}"
        raise InputError(
            f"{name} would need more than {most} rows.\n"
            f"Allow a wider {option('width')}, or a limit further from the expected value."
        )
    each = pilot.rows / population.units if pilot else 1
    rows = rounded_up(size.needed * each, 3)
    rows = min(rows, aim.judged or rows)
    by_cluster = pilot and population.mass.fold is not None and not pilot.part.folded
    return Need(
        metric=metric.name,
        subject=name,
        aim=f"at most {aim.width:g} wide" if aim.width else f"wholly {aim.side} {aim.limit:g}",
        width=aim.width,
        limit=None if aim.width else aim.limit,
        expected=Estimate(expected, seen.low, seen.high, seen.method)
        if pilot
        else Estimate(expected),
        rows=rows,
        clusters=size.needed if by_cluster else None,
        chance=size.chance,
        even_chance_rows=min(rounded_up(size.even * each, 3), rows),
    )


def _doubts(need: Need) -> Iterator[Finding]:
    seen = need.expected
    if need.limit is None or seen.low is None or seen.high is None:
        return
    if seen.low <= need.limit <= seen.high:
        yield Finding(
            "pilot_unsure",
            f"The pilot puts {need.subject} at {seen}, and the plan takes that as the truth. If it "
            f"lies nearer to {need.limit:g}, far more rows are needed; beyond it, none will do.",
        )


def _verdict(need: Need, positives: int | None, basis: Basis, power: float, level: Level) -> str:
    rows = counted(need.rows, "row")
    if need.clusters:
        rows = f"{counted(need.clusters, 'cluster')}, or about {rows}"
    of_which = "" if positives is None else f", of which about {positives:,} will be positive"
    premise = f"If {need.subject} is {need.expected:.3g}"
    if basis.pilot:
        premise = "Going by the pilot" if need.width else f"{premise}, as in the pilot"
    interval = f"{level.confidence * 100:g}% interval"
    interval = (
        f"the {interval} of {need.subject}" if basis.pilot and need.width else f"its {interval}"
    )
    return (
        f"Label {rows}{of_which}. {premise}, {interval} will be {need.aim} in "
        f"{power * 100:g}% of such samples."
    )


@public
def plan(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[PlanOptions],
) -> SampleSize:
    """Find how many rows to label: for an interval's width, to show that a metric passes a limit,
    to tell two models apart, or for a judge's corrected rate. Give expected values, or a pilot.

    Example:
        >>> hm.plan(recall=0.9, prevalence=0.2, width=0.1).rows
        839

    Args:
        y_true: A pilot's true labels, or with `data` their column.
        y_pred: Its predictions. For two models, each one's by name, as `compare` takes them.
        y_score: Its scores, in the same way.

    Raises:
        InputError: The input is bad, or no number of rows would meet the aim.
    """
    report = Plan.of(cast(ReportOptions, {**options, "require": None, "prevalence": None}))
    level, power = report.level, check_number("power", options["power"], 0, 1)
    if not 0.5 <= power <= MOST_POWER:
        raise InputError(
            f"the power is {power:g}, but it must lie from 0.5 to {MOST_POWER}.\n"
            "It is the chance of meeting the aim, and 0.8 or 0.9 is usual."
        )
    if any(
        rows is not None
        for rows in (y_true, y_pred, y_score, options.get("data"), options["files"])
    ):
        basis = from_pilot(y_true, y_pred, y_score, options, report)
    else:
        basis = from_values(options, report)
    judged = options["judged"]
    metrics = basis.metrics if judged is None else report.metrics or [RATE]
    aims = make_aims(options["width"], options["require"], metrics, basis.paired)
    aims = with_judge(aims, judged, basis.paired)
    if basis.paired and not basis.pilot and len({aim.metric.name for aim in aims}) > 1:
        raise InputError(
            "the difference could be in more than one metric.\n"
            f"Name it, as in {option('metrics', aims[0].metric.name)}."
        )
    needs = tuple(_need(aim, basis, power, level) for aim in aims)
    most, share = max(needs, key=lambda need: need.rows), basis.positive_share
    positives = None if share is None else round(most.rows * share)
    return SampleSize(
        provenance=basis.provenance,
        rows=most.rows,
        positives=positives,
        clusters=most.clusters,
        power=power,
        verdict=_verdict(most, positives, basis, power, level),
        assumed=basis.assumed,
        pilot_rows=basis.pilot.rows if basis.pilot else None,
        models=basis.names,
        judged=aims[0].judged,
        needs=needs,
        findings=(*(doubt for need in needs for doubt in _doubts(need)), *basis.notes),
    )
