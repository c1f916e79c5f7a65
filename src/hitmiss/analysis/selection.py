"""Which metrics a report has: the usual ones for its task, and any that were asked for."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.counting.tasks import BINARY, MULTILABEL, SPANS
from hitmiss.errors import InputError, listed
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.averages import averaged
from hitmiss.formulas.decisions import is_priced
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.spans import OF_SPANS
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.settled import Meaning
from hitmiss.measures import rankings
from hitmiss.measures.family import Given
from hitmiss.measures.registry import family_of, lookup, needs_scores, of_one_class
from hitmiss.schema.logits import how_to_declare
from hitmiss.schema.spelling import as_number, in_order

OF_A_CLASS = "precision recall f1 specificity npv fpr fnr roc_auc average_precision"
OF_THE_WHOLE = """accuracy null_accuracy balanced_accuracy subset_accuracy hamming_loss mcc kappa
    linear_kappa quadratic_kappa log_loss brier ece
    calibration_slope calibration_intercept observed_expected"""
OF_MASKS = "iou dice"
AVERAGED = "precision recall f1 roc_auc average_precision"


def needs_positive(metric: Metric, meaning: Meaning) -> bool:
    """Whether a metric's value depends on which class is the positive one."""
    if is_priced(metric):
        return not (meaning.settings.cost_matrix or meaning.task.of_sets)
    mirrored = meaning.scoring is not None and meaning.scoring.mirrored
    return of_one_class(metric) and not (metric.symmetric and mirrored)


def _has_mean(metric: Metric, meaning: Meaning) -> bool:
    one_table = meaning.task is BINARY and needs_scores(metric)
    return bool(metric.averages) and not one_table


def _ranks_by_offset(metric: Metric, meaning: Meaning) -> bool:
    ranks_rows = family_of(metric) is rankings.FAMILY
    return ranks_rows and meaning.scoring is not None and meaning.scoring.offset


def obstacle(metric: Metric, meaning: Meaning, ordinal: bool = False) -> str | None:
    """Why this data cannot give a metric, or None if it can."""
    family, scoring = family_of(metric), meaning.scoring
    if family.needs_scores and scoring is None:
        return f"it needs scores. Give them with {option('score')}."
    if not family.needs_scores and not meaning.decides:
        return f"it needs predictions. Give {option('threshold')} or {option('pred')}."
    if meaning.settings.partial and family.needs_scores and family is not rankings.FAMILY:
        return "it needs every label of a row to be known. Judge each label's column alone."
    if _ranks_by_offset(metric, meaning):
        return f"the scores are no probabilities, and may be logits. {how_to_declare()}"
    if meaning.positive is None and needs_positive(metric, meaning):
        if is_priced(metric):
            return (
                "nothing says which class is missed or flagged. Name it with "
                f"{option('positive')}, or price every mistake with {option('cost_matrix')}."
            )
        average = f"Use macro_{metric.name}, or name" if _has_mean(metric, meaning) else "Name"
        return f"it is of one class. {average} a class with {option('positive')}."
    probabilities = scoring is not None and scoring.probability
    return family.obstacle(metric, Given(meaning.task, probabilities, ordinal))


def applicable(metric: Metric, meaning: Meaning, ordinal: bool = False) -> Metric:
    """The metric, or an error that says why this data cannot give it."""
    if reason := obstacle(metric, meaning, ordinal):
        cause, _, fix = reason.partition(". ")
        raise InputError(f"{metric.name} does not apply here: {cause.rstrip('.')}.\n{fix}".rstrip())
    return metric


def ordinal_scale(model: CountedModel) -> Floats:
    """Numbered grades stand at their numbers; others at their places in the declared order."""
    meaning = model.meaning
    if meaning.task.of_sets:
        raise InputError(f"sets of labels have no order.\nLeave out {option('ordinal', True)}.")
    ids = {name: number for number, name in meaning.settings.class_names}
    numbers = [as_number(ids.get(label, label)) for label in meaning.labels]
    if None not in numbers:
        _check_grades(model)
        return np.array(numbers, dtype=np.float64)
    grades = model.origin.grades
    if meaning.settings.labels is None and set(meaning.labels) <= set(grades):
        return np.array([grades.index(label) for label in meaning.labels], np.float64)
    if meaning.settings.labels is None:
        raise InputError(
            f"the order of the classes {listed(meaning.labels)} is not known.\n"
            f"List them from lowest to highest with {option('labels')}."
        )
    return np.arange(len(numbers), dtype=np.float64)


def _check_grades(model: CountedModel) -> None:
    """A grade that only the model gives would count as no answer, and so as the farthest."""
    meaning = model.meaning
    if meaning.settings.labels is not None or meaning.settings.from_scores:
        return
    strays = [value for value in distinct_labels(model.part.keys.pred) if value not in meaning.pred]
    if grades := [value for value in strays if as_number(value) is not None]:
        scale = ",".join(in_order([*meaning.labels, *grades]))
        raise InputError(
            f"the predictions hold {listed(in_order(grades))}, which the truth never does, and "
            "which may lie on the scale or off it.\nList its grades, as in "
            f"{option('labels', scale)}."
        )


def _named(names: str) -> list[Metric]:
    return [lookup(name) for name in names.split()]


@dataclass(frozen=True)
class Selection:
    overall: tuple[Metric, ...]
    by_class: tuple[Metric, ...]
    headline: tuple[str, ...]
    asked: tuple[str, ...]  # those of the headline that are not there by default


def select(
    meaning: Meaning,
    asked: Iterable[Metric] = (),
    ordinal: bool = False,
    by_name: Collection[Metric] = (),
) -> Selection:
    """A metric of one class that is asked for comes for every class, and with its averages.

    Those `by_name` are read only for classes that are named, so they need no positive one.
    """
    asked = list(asked)
    if meaning.settings.unit == "image" and meaning.decides:
        asked = _named(OF_MASKS) + asked
    if meaning.background and meaning.decides:
        asked = [lookup("micro_f1"), *asked]
    of_a_class = [m for m in asked if of_one_class(m)]
    for metric in asked:
        spread = metric in of_a_class and meaning.positive is None and _has_mean(metric, meaning)
        own = replace(meaning, positive=0) if metric in by_name and not spread else meaning
        applicable(averaged(metric, "macro") if spread else metric, own, ordinal)
    averages = [
        averaged(base, way) for base in _named(AVERAGED) + of_a_class for way in base.averages
    ]
    if meaning.task is not MULTILABEL:  # pooling every class's scores is slow, and rarely wanted
        averages = [m for m in averages if m.average != "micro" or not needs_scores(m)]
    if meaning.task is SPANS:  # their micro averages have names of their own
        averages = [*OF_SPANS, *(m for m in averages if m.average != "micro")]
    top_k = [lookup(f"top_{k}_accuracy") for k in (2, 3, 5) if k < len(meaning.labels)]
    whole = _named(OF_THE_WHOLE)
    wanted = {
        m.name: m for m in whole[:3] + _named(OF_A_CLASS) + whole[3:] + top_k + averages + asked
    }
    overall = {name: m for name, m in wanted.items() if not obstacle(m, meaning, ordinal)}

    by_class = {metric.name: metric for metric in _named(OF_A_CLASS) + of_a_class}
    if meaning.task is SPANS:
        by_class = {metric.name: metric for metric in _named(AVERAGED) + of_a_class}
    has = {False: meaning.decides, True: meaning.scoring is not None}
    headline = meaning.task.headline.split()
    if meaning.two_alike:
        headline.insert(2, "macro_f1")
    further = [m.name if m.name in overall else f"macro_{m.name}" for m in asked]
    return Selection(
        tuple(overall.values()),
        tuple(
            m
            for m in by_class.values()
            if has[needs_scores(m)] and not _ranks_by_offset(m, meaning)
        ),
        tuple(name for name in dict.fromkeys(headline + further) if name in overall),
        tuple(name for name in dict.fromkeys(further) if name in overall),
    )
