"""The report in words: whether the model beats guessing, and what its mistakes come to."""

from collections.abc import Mapping

import numpy as np

from hitmiss.analysis.spans import span_verdict
from hitmiss.counting.tables import Evidence
from hitmiss.counting.tasks import MULTILABEL, SPANS
from hitmiss.errors import counted, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.rates import recall, specificity
from hitmiss.measures.decisions import beats_null
from hitmiss.measures.registry import estimate_classes
from hitmiss.render.cells import percent
from hitmiss.results.parts import Finding
from hitmiss.results.report import ClassResult, Projection
from hitmiss.stats.design import Level

# A model at a low threshold gives up accuracy on purpose. From this balanced accuracy, that is
# no cause for a warning.
USEFUL_BALANCED_ACCURACY = 0.7


def _lower(estimate: Estimate) -> float:
    """The lower bound; where that is withheld, the value."""
    return float(estimate) if estimate.low is None else estimate.low


def _ranking_verdict(metrics: Mapping[str, Estimate]) -> tuple[str, tuple[Finding, ...]]:
    auc = metrics.get("roc_auc") or metrics["macro_roc_auc"]
    numbers = f"ROC AUC is {auc}, where guessing gives 0.5"
    if auc.value is None:
        return "The truth holds only one class, so the scores cannot be judged.", ()
    if auc.low is None:
        return f"No verdict without an interval: {numbers}.", ()
    if auc.low > 0.5:
        return f"The scores rank better than guessing: {numbers}.", ()
    alarm = Finding("no_better_than_chance", f"The scores are not shown to beat chance: {numbers}.")
    if auc.high is not None and auc.high < 0.5:
        return f"The scores rank worse than guessing: {numbers}.", (alarm,)
    return f"Not shown to rank better than guessing: {numbers}.", (alarm,)


def _labels_skill(evidence: Evidence, level: Level) -> int:
    """The sign that recall + specificity - 1 is shown to have on average over the labels, or 0."""
    labels = [[*own.values()] for own in estimate_classes(evidence, [recall, specificity], level)]
    ends = np.array([[(e.value, e.low, e.high) for e in own] for own in labels], np.float64)
    values, lows, highs = ends.transpose(2, 0, 1)
    informed = values.sum(axis=1) - 1
    if np.nansum(informed - np.hypot(*(values - lows).T)) > 0:
        return 1
    return -int(np.nansum(informed + np.hypot(*(highs - values).T)) < 0)


def _multilabel_verdict(metrics: Mapping[str, Estimate], evidence: Evidence, level: Level) -> str:
    assert evidence.decisions is not None
    assert evidence.counts is not None
    exact, loss = metrics["subset_accuracy"], metrics["hamming_loss"]
    counts = evidence.counts
    guessing = np.minimum(counts.positives, counts.negatives).sum() / counts.total.sum()
    if loss.high is None:
        lead = "No verdict without an interval"
    elif loss.high < guessing:
        lead = "Better than guessing"
    elif (skill := _labels_skill(evidence, level)) > 0:
        lead = "Better than guessing by recall and specificity, though not by counting mistakes"
    else:
        lead = "Worse than guessing" if skill < 0 else "Not shown to beat guessing"
    return (
        f"{lead}: {percent(loss.value)} of the label decisions were wrong, against "
        f"{percent(guessing)} for always giving each label's commoner answer. Every label was "
        f"right on {percent(exact.value)} of the rows."
    )


def verdict(
    metrics: Mapping[str, Estimate], evidence: Evidence, level: Level
) -> tuple[str, tuple[Finding, ...]]:
    """Whether the model beats guessing, and the alarm if its accuracy does not show it.

    Skill is informedness: balanced accuracy above the 1 / classes that any guessing gets.
    """
    if evidence.counts is None:
        return _ranking_verdict(metrics)
    if evidence.task is SPANS:
        return span_verdict(metrics), ()
    if evidence.task is MULTILABEL:
        return _multilabel_verdict(metrics, evidence, level), ()
    support = evidence.counts.positives
    commonest, present = quoted(evidence.labels[support.argmax()]), np.count_nonzero(support)
    accuracy, balanced = metrics["accuracy"], metrics["balanced_accuracy"]
    if present < 2:
        return f"Accuracy is {accuracy}, but every row is {commonest}: that says little.", ()
    null = float(metrics["null_accuracy"])
    against = f"accuracy is {accuracy}, against {null:.3f} for always answering {commonest}"
    chance = f"balanced accuracy is {balanced}, where guessing gives {1 / present:.3g}"
    if beats_null(evidence, level):
        return f"Better than guessing: {against}.", ()
    if accuracy.low is None and _lower(balanced) >= USEFUL_BALANCED_ACCURACY:
        return f"No verdict without an interval: {against}.", ()
    alarm = (
        f"Accuracy ({float(accuracy):.3f}) is not shown to beat null accuracy ({null:.3f}), and "
    )
    alarms: tuple[Finding, ...] = (Finding("no_better_than_baseline", f"{alarm}{chance}."),)
    if balanced.low is not None and balanced.low > 1 / present:
        words = f"Better than guessing: {chance}. Yet accuracy does not show it: it is "
        words += against.removeprefix("accuracy is ") + "."
        return words, () if balanced.low >= USEFUL_BALANCED_ACCURACY else alarms
    if _lower(balanced) >= USEFUL_BALANCED_ACCURACY:
        return f"Useful, though accuracy does not show it: {chance}; {against}.", ()
    words, auc = f"Not shown to beat guessing: {against}.", metrics.get("roc_auc")
    if balanced.high is not None and balanced.high < 1 / present:
        words = f"Worse than guessing: {chance}, and {against}."
    if auc and auc.low is not None and auc.low > 0.5:
        words += f" Yet the scores rank better than chance, with ROC AUC of {auc}, "
        words += "so another threshold may serve."
    return words, alarms


def projected_verdict(projected: Projection, metrics: Mapping[str, Estimate]) -> str:
    """What the alarms would be worth at the prevalence that was asked about."""
    precision, here = projected.metrics["precision"], metrics.get("precision")
    lead = f"If {projected.prevalence * 100:g}% of rows are positive, precision"
    if precision.value is None:
        return f"{lead} is undefined: {precision.reason}."
    words = f"{lead} is {precision}: {percent(1 - precision.value)} of the alarms would be false."
    if here is None or here.value is None:
        return words
    return f"{words} As measured, it is {here.value:.3f}."


def _aloud(label: str, result: ClassResult, weighted: bool) -> str:
    tp, fp = result.counts["tp"], result.counts["fp"]
    if not result.support:
        caught = f"No row is truly {quoted(label)}"
    elif weighted:
        share = percent(tp / result.support)
        caught = f"By weight, it caught {share} of the positives ({quoted(label)})"
    else:
        caught = (
            f"It caught {tp:,.0f} of the {counted(result.support, 'positive')} ({quoted(label)})"
        )
    if not tp + fp:
        return f"{caught}; it raised no alarms."
    if weighted:
        return f"{caught}; {percent(fp / (tp + fp))} of its alarms were false."
    alarms = counted(tp + fp, "alarm")
    if tp + fp == 1:
        return f"{caught}; its one alarm was {'false' if fp else 'right'}."
    return f"{caught}; {fp:,.0f} of its {alarms} {'was' if fp == 1 else 'were'} false."


def _weak_side(result: ClassResult) -> str:
    precision, recall = result["precision"].value, result["recall"].value
    if recall is None or precision == recall == 1:
        return ""
    if precision is not None and abs(precision - recall) < 0.005:
        return " Precision and recall are level."
    if precision is None or recall < precision:
        return " Recall is the weak side: misses outnumber false alarms."
    return " Precision is the weak side: false alarms outnumber misses."


def reading(classes: Mapping[str, ClassResult], evidence: Evidence) -> str:
    """Precision and recall read aloud: of the positive class, or else of the weakest one."""
    if evidence.decisions is None:
        return ""
    lead = ""
    if evidence.positive is not None:
        label = evidence.labels[evidence.positive]
    else:
        supported = [label for label, result in classes.items() if result.support]
        label = min(supported or classes, key=lambda label: float(classes[label]["f1"]))
        if classes[label]["f1"].value == 1:
            return "No class was missed, and none falsely predicted."
        lead = f"The weakest {evidence.task.noun} by F1 is {quoted(label)}. "
    weighted = evidence.decisions.mass.weighted
    return lead + _aloud(label, classes[label], weighted) + _weak_side(classes[label])
