"""From the trials of several learners on the same splits to their comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, cast

import numpy as np

from hitmiss.analysis.comparison.compare import build_comparison, check_request
from hitmiss.analysis.comparison.gates import Gate, parse_gate
from hitmiss.analysis.comparison.paired import PairedModel
from hitmiss.analysis.comparison.pairing import PairedModels
from hitmiss.analysis.report import Plan
from hitmiss.analysis.requirements import several
from hitmiss.engines.accumulator import about
from hitmiss.errors import InputError, counted, joined, nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.measures.registry import title_of
from hitmiss.models.across_splits import SplitTests, paired_model
from hitmiss.models.assess import as_given, check_scores, pooled, unconverged
from hitmiss.models.labelled import Question
from hitmiss.models.trial import Trial
from hitmiss.models.widening import MOST_FACTOR, renamed, widened
from hitmiss.options.functions import ReportOptions
from hitmiss.render.text import distinct
from hitmiss.results.candidates import LearnerComparison
from hitmiss.results.parts import Finding

NAMED = 4  # candidates in a sentence
_ONE_SPLIT = Finding(
    "few_runs", "With one split, the luck of training is hardly allowed for. Use folds.", "note"
)


@dataclass(frozen=True)
class Contest:
    """What is asked of a comparison. It is checked before any model is fitted."""

    names: tuple[str, ...]  # the reference first
    plan: Plan
    gates: tuple[Gate, ...]
    margin: float | None
    decides: bool  # a reference was named, so the verdict says whether to replace it

    @classmethod
    def of(
        cls, names: Sequence[str], reference: str | None, options: Mapping[str, Any]
    ) -> "Contest":
        first = names[0] if reference is None else str(reference)
        if first not in names:
            raise InputError(f"there is no model {quoted(first)}.\n{nearest(first, names)}")
        names = (first, *(name for name in names if name != first))
        plan = Plan.of(cast(ReportOptions, {**options, "require": None}))
        gates = tuple(parse_gate(text, names, plan.own) for text in several(options["require"]))
        check_request(plan, gates, margin := options.get("margin"))
        return cls(names, plan, gates, margin and float(margin), reference is not None)

    def judge(
        self, trials: Sequence[Trial], question: Question, found: Iterable[Finding], tried: int = 0
    ) -> LearnerComparison:
        """`trials` follow `names`. `tried` counts the candidates, if these are the best of more."""
        level, truth = self.plan.level, trials[0].held_out.truth
        read, tests, notes = self.paired(trials, question, tried)
        made = build_comparison(
            read,
            {name: (name,) for name in self.names},
            replace(self.plan, level=widened(level, MOST_FACTOR)),
            self.gates,
            self.margin,
            tests,
        )
        provenance = as_given(made.provenance, truth, level)
        reports = {n: replace(renamed(r), provenance=provenance) for n, r in made.models.items()}
        metric = made.standings.metric
        values = {name: own.get(metric, Estimate(None)) for name, own in made.metrics.items()}
        untested = [own[metric].reason for own in made.differences.values() if metric in own]
        verdict = ties(
            metric, values, made.leaders, untested[0] if all(untested) and untested else None
        )
        notes = [*_brief([*found, *notes, *made.findings])]
        made = replace(
            made,
            provenance=provenance,
            models=reports,
            metrics={name: report.metrics for name, report in reports.items()},
            verdict=made.verdict if self.decides else verdict,
            findings=tuple(sorted(notes, key=lambda finding: finding.level != "warning")),
        )
        own = {field.name: getattr(made, field.name) for field in fields(made) if field.init}
        return LearnerComparison(**own, splits=len(trials[0].splits))

    def paired(
        self, trials: Sequence[Trial], question: Question, tried: int = 0
    ) -> tuple[PairedModels, Callable[..., SplitTests], list[Finding]]:
        """The models' held-out rows side by side, and the way to test them."""
        first = trials[0]
        truth, index = first.held_out.truth, first.held_out.index
        shares, entries = truth.shares(index), np.arange(len(index))
        models, notes = {}, [_ONE_SPLIT] * (first.fold is None)
        unsliced = replace(truth, rows=replace(truth.rows, by={}))
        for name, trial in zip(self.names, trials, strict=True):
            with about(name):
                gates = (gate for gate in self.gates if gate.difference or name in gate.models)
                check_scores(trial.held_out.answers, (gate.requirement.metric for gate in gates))
                held_out = replace(trial.held_out, truth=unsliced)
                outcomes, unpooled = pooled(replace(trial, held_out=held_out), question, self.plan)
            whole = PairedModel(outcomes.counted, outcomes.resolved)
            models[name] = whole if shares is None else paired_model(whole, entries, shares)
            notes += [*unpooled, *_named(name, unconverged(trial))]
        tests = partial(
            SplitTests,
            asked=self.plan.level,
            candidates=max(tried, len(models)),
            splits=first.splits,
            fold=np.ones(len(index), np.intp) if first.fold is None else first.fold,
            shares=shares,
        )
        by, groupings = truth.rows.take(index).by, truth.meaning.settings.groupings
        return PairedModels(models, by, None, None, groupings), tests, notes


def _brief(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Where many candidates have one kind of finding, the first stands for all."""
    kinds = defaultdict(list)
    for finding in dict.fromkeys(findings):
        kinds[finding.code, finding.level].append(finding)
    for first, *others in kinds.values():
        if len(others) < NAMED:
            yield from (first, *others)
        else:
            yield replace(first, message=f"{first.message} So too for {len(others)} more.")


def _named(name: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    return (replace(finding, message=f"{name}: {finding.message}") for finding in findings)


def ties(
    metric: str, values: Mapping[str, Estimate], leaders: Sequence[str], untested: str | None = None
) -> str:
    """Which candidates tie with the best, in words. `leaders` has the best first."""
    if not leaders:
        return f"No candidate can be ranked, as {title_of(metric)} is undefined for all."
    short = dict(zip(values, distinct(values, 40), strict=True))

    def some(names: Sequence[str]) -> str:
        if len(names) > (1 if any("," in name for name in names) else NAMED):
            return counted(len(names), "other candidate")
        return joined([short[name] for name in names])

    best, *level = leaders
    behind = [name for name, own in values.items() if name not in leaders and own.value is not None]
    words = f"{short[best]} ranks first in {title_of(metric)}, at {values[best]:.3f}."
    if level and untested:
        words += f" The others cannot be tested against it: {untested}."
    elif level:
        words += f" These rows cannot tell {some(level)} from it."
    if behind:
        words += f" It is shown to be better than {some(behind)}."
    return words
