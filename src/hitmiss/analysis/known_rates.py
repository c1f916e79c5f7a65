"""Whatever follows from some of the cells, or some of the rates, of a binary confusion matrix.

No metric changes when all four cells are doubled, so each fact is a linear equation in the cells'
shares. A metric follows if it has one value on all the tables that satisfy those equations.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.projection import GATED, PROJECTED
from hitmiss.analysis.report import Plan
from hitmiss.counting.rows import Origin
from hitmiss.errors import InputError, joined, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.decisions import at_prevalence
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.measures.decisions import of_positive, reads_counts
from hitmiss.measures.decisions.intervals import UNBOUNDED, is_infinite
from hitmiss.measures.registry import lookup, title_of
from hitmiss.results.partial import PartialReport
from hitmiss.results.parts import Provenance
from hitmiss.results.report import Projection, Report

CELLS = ("tp", "fp", "fn", "tn")
UNRELATED = {"tp": 53, "fp": 11, "fn": 7, "tn": 131}
SHOWN = """precision recall f1 specificity npv accuracy balanced_accuracy mcc fpr fnr fdr youden
    positive_likelihood_ratio negative_likelihood_ratio"""
FURTHER = "error_rate gmean jaccard kappa"
NO_COUNTS = "it rests on a rate, which does not say how many rows are behind it"

Vector = Sequence[Fraction | int]  # by cell
_UNITS: list[list[int]] = np.eye(4, dtype=int).tolist()


def _parts(name: str) -> tuple[list[int], list[int]]:
    """What each cell adds to the top and to the bottom of a rate."""
    if name == "prevalence":
        return [1, 0, 1, 0], [1, 1, 1, 1]
    metric, units = lookup(name), Counts.of(*_UNITS)
    top, bottom = metric.ratio(units if metric.reads is Reads.CLASS else units.as_two_classes())
    return top.astype(int).tolist(), bottom.astype(int).tolist()


def _dot(a: Vector, b: Vector) -> Fraction | int:
    return sum(x * y for x, y in zip(a, b, strict=True))


def _determinant(rows: Sequence[Vector]) -> Fraction | int:
    return _dot(rows[0], _normal(rows[1:])) if rows else 1


def _normal(rows: Sequence[Vector]) -> list[Fraction | int]:
    """The vector at right angles to n vectors of n + 1 entries; zeros if there is no single one."""
    minors = ([[*row[:at], *row[at + 1 :]] for row in rows] for at in range(len(rows) + 1))
    return [(-1) ** at * _determinant(minor) for at, minor in enumerate(minors)]


def _tables(cells: Mapping[str, int], rates: Mapping[str, float]) -> Counts | None:
    """Some tables from well inside the set that fits the facts; None if that is empty."""
    equations: list[Vector] = []
    filled: list[Vector] = []  # sums of cells that cannot be 0
    known = [(_UNITS[CELLS.index(name)], n) for name, n in cells.items()]
    if known and (largest := max(known, key=lambda pair: pair[1]))[1]:
        filled.append(largest[0])
        equations += [
            [largest[1] * a - n * b for a, b in zip(unit, largest[0], strict=True)]
            for unit, n in known
        ]
    else:
        equations += [unit for unit, _ in known]
    for name, rate in rates.items():
        top, bottom = _parts(name)
        filled.append(bottom)
        equations.append([a - Fraction(repr(rate)) * b for a, b in zip(top, bottom, strict=True)])
    rays = filter(sum, map(_normal, combinations([*equations, *_UNITS], 3)))
    shares = {tuple(Fraction(n) / sum(ray) for n in ray) for ray in rays}
    corners = sorted(c for c in shares if min(c) >= 0 and not any(_dot(c, e) for e in equations))
    if not corners or not all(any(_dot(c, own) for c in corners) for own in filled):
        return None
    mixes = np.random.default_rng(0).uniform(0.1, 1, (8, len(corners)))
    return Counts.of(*(mixes @ np.array(corners, dtype=np.float64)).T)


def _fixed(metrics: Sequence[Metric], tables: Counts | None) -> dict[str, Estimate]:
    found = {}
    for metric in metrics if tables else ():
        assert tables is not None
        values: Floats = of_positive(metric, tables)
        if is_infinite(metric, tables).all():
            found[metric.name] = Estimate(None, reason=f"{UNBOUNDED[metric]}, so it has no limit")
        elif np.allclose(values, values[0], rtol=1e-11, atol=1e-15):
            found[metric.name] = Estimate(float(f"{values[0]:.15g}") + 0.0, reason=NO_COUNTS)
    return found


def _checked_rates(given: Mapping[str, Any]) -> dict[str, float]:
    rates: dict[str, float] = {}
    for name, rate in given.items():
        if not (isinstance(rate, Real) and 0 <= float(rate) <= 1):
            raise InputError(
                f"{option(name)} is {rate!r}, but a rate lies between 0 and 1.\nFor 80%, give 0.8."
            )
        if rates.setdefault(lookup(name).name, float(rate)) != float(rate):
            raise InputError("sensitivity is another name for recall.\nGive only one of them.")
    return rates


def _verdict(metrics: Mapping[str, Estimate], new: Sequence[str], at: Projection | None) -> str:
    if at and (precision := at.metrics.get("precision")) and precision.value is not None:
        return (
            f"If {at.prevalence * 100:g}% of rows are positive, precision is {precision}: "
            f"{float(f'{precision.value:.3g}') * 100:g}% of the flagged rows are truly positive."
        )
    said = [f"{title_of(name)} is {metrics[name]}" for name in new[:2]]
    plain = all(estimate.reason == NO_COUNTS for estimate in metrics.values())
    return f"It follows that {joined(said)}." + " Rates alone give no interval." * plain


def from_known(
    cells: Mapping[str, int],
    given: Mapping[str, Any],
    plan: Plan,
    report_of: Callable[[Mapping[str, int], Sequence[Metric]], Report],
) -> PartialReport:
    """`report_of` evaluates four cells. It gives the intervals of what `cells` alone fix."""
    rates, prevalence = _checked_rates(given), plan.prevalence
    gated = [r.metric for r in plan.requirements if r.metric and r.name not in GATED]
    shown = [*map(lookup, SHOWN.split()), *plan.metrics, *gated]
    wanted = [m for m in (*shown, *map(lookup, FURTHER.split())) if reads_counts(m)]
    # By which cells are known, not by their values: a 0 can fix a metric, but not its interval.
    telling = {name: UNRELATED[name] for name in cells}
    counted = _fixed(wanted, _tables(telling, {})) if any(cells.values()) else {}
    tables = _tables(cells, rates)
    metrics, projected = _fixed(wanted, tables) if rates else {}, None
    metrics |= counted
    facts = {**cells, **rates}
    if prevalence is not None:
        facts["prevalence"] = prevalence
        # It is of these very rows, unless the other facts say how many of those are positive.
        own = _tables(cells, rates | {"prevalence": prevalence})
        if own or not {"recall", "specificity"} <= metrics.keys():
            tables, metrics = own, counted | _fixed(wanted, own)
        if tables and {"recall", "specificity"} <= metrics.keys():
            projected = Projection(prevalence, _fixed(PROJECTED, at_prevalence(tables, prevalence)))
    told = joined([f"{name} {value:g}" for name, value in facts.items()] or ["no cell or rate"])
    if tables is None:
        raise InputError(
            f"no confusion matrix has {told}.\nRounded rates can clash: leave one of them out."
        )
    provenance = Provenance(Origin(), plan.level.confidence, plan.level.seed)
    if counted:
        whole = report_of(
            dict.fromkeys(CELLS, 1) | dict(cells), [m for m in wanted if m.name in counted]
        )
        metrics |= {name: whole[name] for name in counted}
        provenance = replace(whole.provenance, weights=None)
    headline = [name for name in dict.fromkeys(m.name for m in shown) if name in metrics]
    if not (new := [name for name in headline if name not in rates]):
        raise InputError(
            f"no metric follows from {told}.\nRecall needs {option('tp')} and {option('fn')}, "
            f"precision {option('tp')} and {option('fp')}, and a whole report all four cells."
        )
    reachable = metrics | {
        f"projected.{n}": e for n, e in (projected.metrics if projected else {}).items()
    }
    for name in [m.name for m in plan.metrics] + [r.name for r in plan.requirements]:
        if name not in reachable:
            raise InputError(
                f"{quoted(name)} does not follow from {told}.\nGive more of the cells."
            )
    if any(r.label is not None for r in plan.requirements):
        raise InputError("a requirement names a class, and none is known.\nLeave the class out.")
    return PartialReport(
        provenance=provenance,
        given=facts,
        verdict=_verdict(metrics, new, projected),
        headline=tuple(headline),
        metrics=metrics,
        projected=projected,
        checks=tuple(r.check(reachable[r.name]) for r in plan.requirements),
    )
