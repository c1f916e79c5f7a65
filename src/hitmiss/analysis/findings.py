"""What the numbers warn of. Each finding is one plain sentence with its numbers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from hitmiss.counting.sets import LabelSets
from hitmiss.counting.tables import Evidence
from hitmiss.errors import counted, first_few, joined, listed, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.averages import row_values
from hitmiss.formulas.forecasts import CLIP
from hitmiss.formulas.rates import f1
from hitmiss.measures.registry import title_of
from hitmiss.results.parts import Finding
from hitmiss.results.report import ClassResult

FEW_ROWS = 10  # below this, even a perfect record leaves recall's lower bound near 0.7


def _with_rows(rows: Mapping[str, int]) -> str:
    return joined(first_few([*rows], 4, show=lambda c: f"{quoted(c)} ({counted(rows[c], 'row')})"))


def _too_few_rows(classes: Mapping[str, ClassResult]) -> Iterator[Finding]:
    few = sorted((c.rows, label) for label, c in classes.items() if c.rows < FEW_ROWS)
    if few:
        named = _with_rows({label: rows for rows, label in few})
        yield Finding("too_few_rows", f"There are too few rows to conclude anything about {named}.")


def _never_predicted(classes: Mapping[str, ClassResult]) -> Iterator[Finding]:
    never = {
        label: c.rows
        for label, c in classes.items()
        if c.support and c.counts and not c.counts["tp"] + c.counts["fp"]
    }
    if never:
        yield Finding(
            "class_never_predicted",
            f"The model never predicted {_with_rows(never)}, so averages count a precision of 0 "
            f"for {'it' if len(never) == 1 else 'each'}.",
        )


def _looks_inverted(auc: Estimate | None) -> bool:
    return auc is not None and auc.high is not None and (auc.high < 0.5 or float(auc) <= 0.1)


def _inverted(classes: Mapping[str, ClassResult]) -> Iterator[Finding]:
    areas = {label: c.metrics.get("roc_auc") for label, c in classes.items() if c.rows > 1}
    judged = [label for label, auc in areas.items() if auc is not None]
    inverted = [label for label in judged if _looks_inverted(areas[label])]
    # Among many classes, one in forty falls that low by chance if its scores are noise.
    if len(inverted) > len(judged) / 20:
        yield Finding(
            "scores_inverted",
            f"The scores for {listed(inverted, 4)} look inverted: ROC AUC is {areas[inverted[0]]}, "
            "under the 0.5 of guessing, so check which class they belong to, or negate them if "
            "low values are the sign of it.",
        )


def _unknowns(metrics: Mapping[str, Estimate]) -> Iterator[Finding]:
    undefined, withheld = defaultdict(list), defaultdict(list)
    for name, estimate in metrics.items():
        if estimate.infinite:
            message = f"{title_of(name)} is {estimate}, because {estimate.reason}."
            yield Finding("infinite_metric", message, "note")
        elif estimate.value is None:
            undefined[estimate.reason].append(title_of(name))
        elif estimate.low is None and estimate.reason:
            withheld[estimate.reason].append(title_of(name))
    for reason, titles in undefined.items():
        subject = joined(first_few(titles, 4))
        verb = "is" if len(titles) == 1 else "are"
        message = f"{subject[0].upper()}{subject[1:]} {verb} undefined, because {reason}."
        yield Finding("undefined_metric", message)
    for reason, titles in withheld.items():
        subject = joined(titles) if len(titles) <= 3 else f"{len(titles)} metrics"
        yield Finding("interval_withheld", f"There is no interval for {subject}: {reason}.", "note")


def _left_aside(evidence: Evidence) -> Iterator[Finding]:
    if evidence.clipped:
        yield Finding(
            "log_loss_clipped",
            f"In {counted(evidence.clipped, 'row')} the truth was given no chance, so log loss "
            f"clipped the probability to {CLIP:.1e}.",
            "note",
        )
    if isinstance(sets := evidence.decisions, LabelSets):
        values = row_values(f1, sets.row_counts())
        if empty := sets.mass.rows @ (values != values):
            yield Finding(
                "empty_rows",
                f"The samples averages leave out {counted(empty, 'row')} with no label in either "
                "the truth or the prediction.",
                "note",
            )


def findings(
    metrics: Mapping[str, Estimate], classes: Mapping[str, ClassResult], evidence: Evidence
) -> tuple[Finding, ...]:
    return (
        *_inverted(classes),
        *_never_predicted(classes),
        *_too_few_rows(classes),
        *_unknowns(metrics),
        *_left_aside(evidence),
    )
