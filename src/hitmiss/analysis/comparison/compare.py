"""`compare`: is a challenger better than the reference?"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack, cast

from hitmiss.advice import on_command_line, option
from hitmiss.analysis.comparison.changes import changes
from hitmiss.analysis.comparison.gates import Gate, check_gates, parse_gate
from hitmiss.analysis.comparison.paired import PairedTests
from hitmiss.analysis.comparison.pairing import PairedModels
from hitmiss.analysis.comparison.ranking import deciding_metric, standings
from hitmiss.analysis.comparison.requests import model_requests
from hitmiss.analysis.comparison.runs import Recipes, check_run_names, with_runs
from hitmiss.analysis.comparison.subsets import subsets
from hitmiss.analysis.comparison.summary import summary
from hitmiss.analysis.comparison.tables import read_models
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.gate_scope import scoped
from hitmiss.analysis.gates import check_positive
from hitmiss.analysis.report import Plan, build_report
from hitmiss.analysis.requirements import several
from hitmiss.analysis.selection import applicable, obstacle, ordinal_scale
from hitmiss.analysis.slicing import bins
from hitmiss.engines.accumulator import about
from hitmiss.errors import InputError, joined, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.keywords import public
from hitmiss.measures.recipes import recipe_estimate
from hitmiss.measures.registry import title_of
from hitmiss.options.functions import CompareOptions, ReportOptions
from hitmiss.progress import progress
from hitmiss.results.comparison import Comparison
from hitmiss.results.parts import Finding
from hitmiss.results.report import Report
from hitmiss.schema.request import Request


def check_request(plan: Plan, gates: Sequence[Gate], margin: Any) -> None:
    if margin is not None and not (isinstance(margin, Real) and 0 < float(margin) < math.inf):
        raise InputError(
            f"the margin is {margin!r}, but it must be a number above 0.\n"
            "If a difference of one point in a hundred does not matter, give 0.01."
        )
    paired = [gate.requirement.metric for gate in gates if gate.difference]
    for metric in (*plan.metrics, *paired):
        if metric is not None and metric.unpaired:
            raise InputError(f"{metric.name} has no paired test: {metric.unpaired}")


def _report(
    name: str, run: str, tallied: CountedModel, plan: Plan, gates: Sequence[Gate]
) -> Report:
    """The model by itself, with the gates on its own values and every metric that any reads."""
    meaning, metrics = tallied.meaning, [*plan.metrics]
    with about(run):
        for gate in gates:
            requirement, metric = gate.requirement, gate.requirement.metric
            if metric is None:
                continue
            read = gate.difference or (name in gate.models and not gate.in_report)
            if read:
                check_positive(requirement, meaning, None)
                if requirement.label is None:
                    applicable(metric, meaning, plan.ordinal)
            if read or not obstacle(metric, meaning, plan.ordinal):
                metrics.append(metric)
        own = tuple(g.requirement for g in gates if name in g.models and g.in_report)
        plan = replace(plan, metrics=tuple(metrics), requirements=own)
        return build_report(tallied, plan)


def _means(runs: Sequence[Report], plan: Plan) -> dict[str, Estimate]:
    """A model's metrics: those that all its runs have."""
    return {
        name: recipe_estimate(plan.metric(name), [run.metrics[name] for run in runs], plan.level)
        for name in runs[0].metrics
        if all(name in run.metrics for run in runs)
    }


def _shared_metrics(
    means: Mapping[str, Mapping[str, Estimate]], reference: str, name: str, plan: Plan
) -> list[Metric]:
    ours, theirs = means[reference], means[name]
    if shared := [m for m in map(plan.metric, ours) if m.name in theirs and not m.unpaired]:
        return shared
    example = "--threshold NAME=5" if on_command_line() else "threshold={'NAME': 5}"
    raise InputError(
        f"{quoted(reference)} and {quoted(name)} have no metric in common: one has only "
        "predictions, and the other only scores that rank.\n"
        f"Give the scores a threshold by the model's name, as in {example}."
    )


def _findings(tests: PairedTests, reports: Mapping[str, Report], by: bool) -> Iterator[Finding]:
    """How each model's rows were read; what holds for all of them is said once."""
    owners = defaultdict(list)
    for name, model in tests.models.items():
        for note in model.counted.notes():
            owners[note].append(name)
    for note, names in owners.items():
        prefix = f"{', '.join(names)}: " * (len(names) < len(tests.models))
        yield replace(note, message=prefix + note.message)
    for name in tests.challengers:
        old, new = (reports[tests.recipes[each][0]] for each in (tests.reference, name))
        pair = f"{name} and {tests.reference}"
        if reason := tests.unmatched_scores(name):
            yield Finding("scores_unmatched", f"The scores of {pair} are not compared: {reason}.")
        runs = tests.runs(name)
        if by and (runs[2:] or not all(tests.evidence[run].decisions for run in runs)):
            need = "a single run" if runs[2:] else "predictions"
            message = f"To count fixed and broken rows by slice, {pair} both need {need}."
            yield Finding("slices_unused", message, "note")
        if lone := {*old.headline} ^ {*new.headline}:
            titles = [title_of(m) for m in (*old.headline, *new.headline) if m in lone]
            message = (
                f"Only one of {pair} has these, so they are not compared: {', '.join(titles)}."
            )
            yield Finding("metrics_unmatched", message, "note")


def _few_runs(recipes: Recipes) -> Iterator[Finding]:
    if any(runs[1:] for runs in recipes.values()):
        if lone := [name for name, runs in recipes.items() if len(runs) == 1]:
            message = f"With one run, the luck of training is not allowed for in {joined(lone)}."
            yield Finding("few_runs", message, "note")
        if two := [name for name, runs in recipes.items() if len(runs) == 2]:
            message = f"Two runs say little of how {joined(two)} would vary, so intervals are wide."
            yield Finding("few_runs", message, "note")


def _read(given: Mapping[str, Request], options: CompareOptions) -> tuple[PairedModels, Recipes]:
    requests, recipes = with_runs(given, options["files"] is not None, options["runs"])
    try:
        read = read_models(requests, options["scheduler"])
    except InputError as error:
        tables = ((given[name].data, requests[runs[0]].data) for name, runs in recipes.items())
        if options["runs"] or all(own is run or isinstance(own, Mapping) for own, run in tables):
            raise
        fix = option("runs", "no" if on_command_line() else False)
        raise InputError(f"{error}\nIf a model's files are shards, give {fix}.") from error
    check_run_names(given, next(iter(read.models.values())).counted.meaning.labels)
    return read, recipes


def build_comparison(
    read: PairedModels,
    recipes: Recipes,
    plan: Plan,
    gates: Sequence[Gate],
    margin: float | None,
    make_tests: Callable[..., PairedTests] = PairedTests,
) -> Comparison:
    (models, by, key, mass, groupings), reports = read, {}
    reference, first = next(iter(recipes)), next(iter(models.values()))
    meaning = first.counted.meaning
    slicings = bins.slicings(by, groupings, first.resolved.mass.rows)
    gates = [replace(g, requirement=scoped(g.requirement, meaning.labels, slicings)) for g in gates]
    with progress("Comparing", 2 * len(models)) as advance:
        for name, runs in recipes.items():
            for run in runs:
                reports[run] = _report(name, run, models[run].counted, plan, gates)
                advance(1)
        means = {name: _means([reports[run] for run in own], plan) for name, own in recipes.items()}
        scale = ordinal_scale(first.counted) if plan.ordinal else None
        evidence = {name: replace(m.resolved.evidence, scale=scale) for name, m in models.items()}
        tests = make_tests(models, evidence, recipes, plan.level, margin)
        metrics = {
            name: _shared_metrics(means, reference, name, plan) for name in tests.challengers
        }
        found = tests.run(metrics, meaning.positive)
    moved = {
        name: changes(old, new, meaning.labels, slicings)
        for name in tests.challengers
        if len(pair := tests.runs(name)) == 2
        if (old := evidence[pair[0]].decisions) and (new := evidence[pair[1]].decisions)
    }
    shown = dict.fromkeys(metric for report in reports.values() for metric in report.headline)
    headline = tuple(m for m in shown if any(m in own for own in found.values()))
    provenance = reports[recipes[reference][0]].provenance
    files = dict.fromkeys(file for r in reports.values() for file in r.provenance.origin.files)
    origin = replace(provenance.origin, files=tuple(files), pred=None, score=())
    checks = tuple(check_gates(gates, tests, reports, found, slicings, mass))
    unmet = {check.model for check in checks if not check.met}
    failing = [name for name in tests.challengers if unmet & {name, *recipes[name]}]
    ranks = standings(deciding_metric(means, found, plan), means, found, tests, failing)
    tabled = {
        name: [plan.metric(m) for m in dict.fromkeys((*headline, ranks.metric)) if m in own]
        for name, own in means.items()
    }
    sliced_by_gates = {gate.requirement.where[0] for gate in gates if gate.requirement.where}
    notes = (
        *_findings(tests, reports, bool(slicings.keys() - sliced_by_gates)),
        *_few_runs(recipes),
    )
    return Comparison(
        provenance=replace(provenance, origin=origin),
        checks=checks,
        reference=reference,
        models=reports,
        recipes=recipes,
        metrics=means,
        differences=found,
        changes=moved,
        headline=headline,
        asked=tuple(n for m in plan.metrics for n in (m.name, f"macro_{m.name}") if n in headline),
        margin=margin,
        id=key,
        verdict=summary(ranks, means, found, headline, moved, margin, recipes, failing),
        standings=ranks,
        slices={column: subsets(tests, each, mass, tabled) for column, each in slicings.items()},
        findings=tuple(sorted(notes, key=lambda f: f.level != "warning")),
    )


@public
def compare(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Test whether models are better than a reference, on the same rows.

    Example:
        >>> truth = [1, 0] * 50
        >>> old, new = [0, 1] * 10 + truth[20:], [0, 1] * 2 + truth[4:]
        >>> print(hm.compare(truth, {"old": old, "new": new})["accuracy"])
        0.160 (0.093 to 0.244)

    Args:
        y_true: The true labels, or with `data` or `files` their column.
        y_pred: Each model's predictions by name, as in `{"old": a, "new": b}`. With `data` they
            may be columns, and a list of columns names the models too. A model may be
            several training runs by name: `{"old": {"seed0": a0, "seed1": a1}, ...}`.
        y_score: Each model's scores, in the same way. A model may have both.
        require: Gates. "delta.f1.low>=-0.01" reads each challenger minus the reference, and
            "new.f1>=0.9" each challenger's own value; a model's name works as a prefix too.

    Raises:
        InputError: The input is bad, or the models do not share their rows and their truth.
    """
    plan = Plan.of(cast(ReportOptions, {**options, "require": None}))  # its gates are its own
    margin = options["margin"]
    requests = model_requests(y_true, y_pred, y_score, options)
    gates = [parse_gate(text, list(requests), plan.own) for text in several(options["require"])]
    check_request(plan, gates, margin)
    return build_comparison(
        *_read(requests, options), plan, gates, None if margin is None else float(margin)
    )
