"""Gates of a comparison, which say whose value they read: `delta.f1.low>=0` or `new.f1>=0.9`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from hitmiss.analysis.comparison.joint import MOST_ROWS
from hitmiss.analysis.comparison.paired import Differences, PairedTests
from hitmiss.analysis.gate_scope import each_class, each_slice
from hitmiss.analysis.gates import NO_WEIGHT, GatedRows, allow_for_dropped
from hitmiss.analysis.refusals import answered_wrongly
from hitmiss.analysis.requirements import SYNTAX, Requirement, all_of, parse, with_refusals
from hitmiss.analysis.slicing.bins import Slicing
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.errors import InputError, joined, nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.decisions import is_priced
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import find, needs_scores
from hitmiss.results.parts import Check
from hitmiss.results.report import Report

DELTA, NEW = "delta", "new"


@dataclass(frozen=True)
class Gate:
    """A requirement that each of `models` has to meet."""

    requirement: Requirement
    models: tuple[str, ...]
    difference: bool  # it reads a model minus the reference, and not the model's own value

    @property
    def in_report(self) -> bool:
        """Whether a model's own report checks it. In a comparison, that has no slices."""
        return not self.difference and self.requirement.where is None


def parse_gate(text: str, names: Sequence[str], own: Mapping[str, Metric]) -> Gate:
    """`names` are those of the models, the reference first."""
    text, challengers = text.strip(), tuple(names[1:])
    prefixes = [prefix for prefix in (*names, DELTA, NEW) if text.startswith(f"{prefix}.")]
    # A model may be called f1, so a prefix counts only if a metric or a count follows it.
    for prefix in sorted(prefixes, key=len, reverse=True):
        rest = text.removeprefix(f"{prefix}.")
        if (found := SYNTAX.fullmatch(rest)) and found["name"] in ("low", "high", "value"):
            continue
        if (prefix == DELTA and DELTA in names) or prefix == NEW == names[0]:
            role = "the reference" if prefix == NEW else "a model"
            raise InputError(
                f"{quoted(text)} could mean two things, since {role} is called {quoted(prefix)}.\n"
                "Give that model another name, or start the gate with another model's."
            )
        models = (prefix,) if prefix in names else challengers
        return Gate(replace(parse(rest, own), text=text), models, prefix == DELTA)
    _check_no_other_prefix(text, names)
    requirement = parse(text, own)
    if requirement.metric is not None:
        raise InputError(
            f"{quoted(text)} could mean a difference, or a model's own value.\n"
            f"Write '{DELTA}.{text}' for the challenger minus the reference, or '{NEW}.{text}' "
            "for the challenger itself."
        )
    return Gate(requirement, challengers, difference=False)


def _check_no_other_prefix(text: str, names: Sequence[str]) -> None:
    prefix, _, rest = text.partition(".")
    if (found := SYNTAX.fullmatch(rest)) and find(found["name"]):
        choices = joined([quoted(name) for name in dict.fromkeys((DELTA, NEW, *names))], "or")
        raise InputError(f"there is no model called {quoted(prefix)}.\nStart with {choices}.")


def _check_class(requirement: Requirement, reports: Mapping[str, Report], place: int) -> None:
    """Every model must have the metric for the class that a requirement names."""
    for name, report in reports.items():
        metrics = report.classes[label := report.labels[place]].metrics
        if requirement.name not in metrics:
            raise InputError(
                f"the class {quoted(label)} has no {requirement.name} for {quoted(name)}.\n"
                f"{nearest('', metrics)}"
            )


def _refusals_apart(evidence: Mapping[str, Evidence]) -> Mapping[str, Evidence]:
    """Each cell gets one wrong answer, so cells of many unanswered rows are cut up first."""
    tables = {name: e.decisions for name, e in evidence.items() if isinstance(e.decisions, Pairs)}
    if not tables or any(each.scored for each in evidence.values()):
        return evidence
    mass = next(iter(tables.values())).mass
    rows = mass.rows * np.any([t.pred == t.classes for t in tables.values()], axis=0)
    pieces = np.ceil(rows / max(rows.sum() / MOST_ROWS, 1)).clip(1).astype(np.intp)
    cell = np.repeat(np.arange(len(mass)), pieces)
    mass, parts = mass.take(cell), pieces[cell]
    mass = replace(
        mass, rows=mass.rows / parts, weight=mass.weight / parts, square=mass.square / parts
    )
    return {
        name: replace(evidence[name], decisions=Pairs(t.classes, t.truth[cell], t.pred[cell], mass))
        for name, t in tables.items()
    }


def _check_differences(
    requirement: Requirement, tests: PairedTests, found: Differences | None, place: int | None
) -> dict[str, Check]:
    """Rows without an answer count as answered wrongly, so refusing helps neither model.

    `found` are the differences of these tests, if they have been worked out.
    """
    metric, names, first = requirement.metric, tests.challengers, tests.first
    rows = {run: _rows(tests, run) for run in tests.models}
    if metric is None:
        size = {
            name: fmean(getattr(rows[run], requirement.name) for run in runs)
            for name, runs in tests.recipes.items()
        }
        return {n: requirement.check(Estimate(size[n] - size[tests.reference])) for n in names}
    if not any(own.model.part.mass.weight.any() for own in rows.values()):
        return dict.fromkeys(names, requirement.check(Estimate(None, reason=NO_WEIGHT)))
    positive = first.positive if place is None else place
    refused = dict.fromkeys(rows, 0)
    # Scores are paired only if the same rows lack them, and no answer has the dearest price.
    if not (needs_scores(metric) or is_priced(metric)):
        refused = {run: own.rows - own.answered for run, own in rows.items()}
    uncovered = metric.average == "macro" and first.covered is not None
    if strict := any(refused.values()) or (uncovered and not needs_scores(metric)):
        worst = {
            run: answered_wrongly(replace(evidence, positive=positive), metric, by_row=True)
            for run, evidence in _refusals_apart(tests.evidence).items()
        }
        tests = replace(tests, evidence=worst)
    if strict or place is not None or found is None:
        found = tests.run({name: [metric] for name in names}, positive)
    checks = {name: requirement.check(own[metric.name]) for name, own in found.items()}
    return {
        name: with_refusals(check, count)
        if (count := sum(refused[run] for run in tests.runs(name))) or (strict and uncovered)
        else check
        for name, check in checks.items()
    }


def _rows(tests: PairedTests, run: str) -> GatedRows:
    return GatedRows(tests.models[run].counted, tests.evidence[run], None, tests.level)


def _scopes(
    requirement: Requirement, tests: PairedTests, slicings: Mapping[str, Slicing], mass: Mass | None
) -> Iterator[tuple[Requirement, PairedTests]]:
    """The requirement on all the rows, or on each slice that it names."""
    if requirement.where is None:
        yield requirement, tests
        return
    slicing = slicings[requirement.where[0]]
    for one, at in each_slice(requirement, slicing.names):
        yield one, tests.within(np.flatnonzero(slicing.codes == at), mass)


def check_gates(
    gates: Sequence[Gate],
    tests: PairedTests,
    reports: Mapping[str, Report],
    found: Differences,
    slicings: Mapping[str, Slicing],
    mass: Mass | None,
) -> Iterator[Check]:
    """Each report holds the checks of the gates that are `in_report`, in the order of `gates`.

    A gate on a model's own value has to hold for each of its runs.
    """
    reported, labels = {run: iter(own.checks) for run, own in reports.items()}, tests.first.labels
    for gate in gates:
        requirement, each = gate.requirement, defaultdict[str, list[Check]](list)
        runs = [run for name in gate.models for run in tests.recipes[name]]
        if gate.in_report:
            yield from (_about(run, run, next(reported[run])) for run in runs)
            continue
        read = reports if gate.difference else {run: reports[run] for run in runs}
        for _, place in each_class(requirement, labels):
            if place is not None:
                _check_class(requirement, read, place)
        for scope, part in _scopes(requirement, tests, slicings, mass):
            if not gate.difference:
                for run in runs:
                    each[run] += _rows(tests, run).check_slice(scope, part.models[run].counted.part)
                continue
            for one, place in each_class(scope, labels):
                known = found if part is tests else None
                for name, check in _check_differences(one, part, known, place).items():
                    each[name].append(check)
        for name, checks in each.items():
            check, whose = all_of(requirement, checks), f"{name} minus {tests.reference}"
            if not gate.difference:
                own = [g.requirement for g in gates if g.in_report and {*g.models} & {*gate.models}]
                (check,) = allow_for_dropped([check], own, tests.models[name].counted.gaps)
            yield _about(name, whose if gate.difference else name, check)


def _about(name: str, whose: str, check: Check) -> Check:
    return replace(check, message=f"{whose}: {check.message}", model=name)
