"""A report's fairness: reference groups, summaries and gates, for every slicing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.fairness import summaries, words
from hitmiss.analysis.fairness.groups import Cohorts
from hitmiss.analysis.fairness.relative_gates import check_relative
from hitmiss.analysis.fairness.versus import references, with_reference
from hitmiss.analysis.requirements import EVERY, Requirement, all_of
from hitmiss.analysis.selection import applicable, obstacle
from hitmiss.analysis.slicing.by import slicings_of
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.rates import fnr, fpr, precision, recall
from hitmiss.measures.parity import CALIBRATION, PARITIES, SELECTED, Parity
from hitmiss.results.fairness import Extremes, Fairness
from hitmiss.results.parts import Check
from hitmiss.results.report import Report, Slice
from hitmiss.stats.design import Level

RATES = (SELECTED, recall, fpr, fnr, precision)  # that every group gets
TABLED = (SELECTED, fpr, fnr)  # and that a table of the groups starts with


@dataclass(frozen=True)
class GroupAudit:
    """The groups of the slicings that something was asked about."""

    groups: Mapping[str, Cohorts]
    references: Mapping[str, int]
    parities: tuple[Parity, ...]
    rates: tuple[Metric, ...]

    @classmethod
    def of(
        cls, model: CountedModel, versus: Sequence[str], asked: Sequence[Parity], level: Level
    ) -> "GroupAudit":
        if not (slicings := slicings_of(model)):
            raise InputError(
                f"{asked[0].name if asked else option('versus')} compares groups, but the rows "
                f"are in none.\nGive their column as {option('by')}."
            )
        for parity in asked:
            applicable(parity, model.meaning)
        places = references(versus, slicings, model.meaning.settings.groupings)
        groups = {
            column: Cohorts.of(model, slicing, level)
            for column, slicing in slicings.items()
            if asked or column in places
        }
        parities = (p for p in PARITIES.values() if not obstacle(p, model.meaning))
        rates = (r for r in RATES if not obstacle(r, model.meaning))
        return cls(groups, places, tuple(parities), tuple(rates))

    def _slices(
        self, column: str, slices: Mapping[str, Slice], known: Sequence[Metric]
    ) -> Mapping[str, Slice]:
        if (groups := self.groups.get(column)) is None:
            return slices
        rates = {rate.name: groups.estimates(rate) for rate in self.rates}
        slices = {
            name: replace(part, metrics={**part.metrics} | {n: own[at] for n, own in rates.items()})
            for at, (name, part) in enumerate(slices.items())
        }
        if column not in self.references:
            return slices
        by_name = {metric.name: metric for metric in (*known, *self.rates)}
        metrics = [by_name[name] for name in next(iter(slices.values())).metrics]
        return with_reference(slices, groups, self.references[column], metrics)

    def _fairness(self, column: str) -> Fairness:
        groups, place = self.groups[column], self.references.get(column)
        found = {parity: summaries.summary(parity, groups) for parity in self.parities}
        extremes = {}
        for parity, own in found.items():
            if own.gaps:
                rate, gap = max(own.gaps.items(), key=lambda item: item[1].value)
                extremes[parity.name] = Extremes(
                    rate.name, *(groups.names[i] for i in gap.extremes)
                )
        calibrated = any(CALIBRATION in parity.rates for parity in found)
        return Fairness(
            words.verdict(column, groups, found),
            None if place is None else groups.names[place],
            {parity.name: own.estimate for parity, own in found.items()},
            extremes,
            dict(zip(groups.names, groups.estimates(CALIBRATION), strict=True))
            if calibrated
            else {},
        )

    def added_to(self, report: Report, metrics: Sequence[Metric]) -> Report:
        """`metrics` include those that the report's slices have."""
        fairness = {column: self._fairness(column) for column in self.groups}
        verdicts = [report.verdict, *(own.verdict for own in fairness.values())]
        tabled = [rate.name for rate in TABLED if rate in self.rates]
        return replace(
            report,
            verdict=" ".join(filter(None, verdicts)),
            asked=tuple(dict.fromkeys([*tabled, *report.asked])),
            slices={c: self._slices(c, own, metrics) for c, own in report.slices.items()},
            fairness=fairness,
        )

    def check(self, requirement: Requirement, report: Report) -> Check:
        """For the slicing that it names, or else for each."""
        if not isinstance(parity := requirement.metric, Parity):
            return check_relative(requirement, report.slices, self.groups, self.references)
        column = (requirement.label or EVERY).strip()
        if requirement.where is not None:
            raise InputError(
                f"{parity.name} is of all the groups, not of one slice.\n"
                f"Write it like {parity.name}[{requirement.where[0]}]."
            )
        if column != EVERY and column not in self.groups:
            raise InputError(
                f"the rows are not sliced by {quoted(column)}.\n{nearest(column, self.groups)}"
            )
        columns = self.groups if column == EVERY else [column]
        checks = [summaries.check(requirement, parity, c, self.groups[c]) for c in columns]
        return all_of(requirement, checks)
