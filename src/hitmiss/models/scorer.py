"""`scorer`: any metric as `scoring=` in scikit-learn's searches."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, Any, Unpack, cast

import numpy as np

from hitmiss.analysis.gate_scope import each_class
from hitmiss.analysis.gates import check_positive
from hitmiss.analysis.requirements import SYNTAX, Requirement, parse
from hitmiss.analysis.selection import applicable, ordinal_scale
from hitmiss.counting.rows import COST_ROLES
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.formulas.averages import averaged
from hitmiss.formulas.custom import OwnFunction, check_scale_free, custom_metric
from hitmiss.formulas.decisions import PRICED_COST, is_priced
from hitmiss.formulas.metric import Average, Metric
from hitmiss.keywords import public
from hitmiss.measures.registry import estimate_metrics, of_one_class
from hitmiss.models.estimator import counted_answers
from hitmiss.options.declaration import Option, declared
from hitmiss.options.functions import IntervalOptions, OrdinalOption
from hitmiss.options.reading import (
    ClassOptions,
    CostOptions,
    LabelMapOption,
    ReadOptions,
    ThresholdOption,
)
from hitmiss.schema.costs import checked_cost, is_number
from hitmiss.stats import design
from hitmiss.stats.design import Level


class ScorerOptions(
    ClassOptions,
    LabelMapOption,
    ThresholdOption,
    IntervalOptions,
    OrdinalOption,
    CostOptions,
    total=False,
):
    average: Annotated[
        Average | None, Option("Average over the classes: macro, micro or weighted.")
    ]
    bound: Annotated[str | None, Option("An end of the interval, low or high, and not the value.")]


def _priced(options: Mapping[str, Any]) -> dict[str, Metric]:
    for role in (role for role in COST_ROLES if options.get(role) is not None):
        if not is_number(options[role]):
            raise InputError(
                f"{role} is no single number, and a scorer cannot tell which rows a fold holds.\n"
                "Give a number, or pass the fitted search and its amounts to compare_models."
            )
        checked_cost(options[role], role)
    priced = any(options.get(name) is not None for name in declared(CostOptions))
    return {"cost": PRICED_COST} if priced else {}


def _target(given: str | OwnFunction, options: ScorerOptions) -> tuple[Requirement, Metric]:
    """What to read, in the terms of a gate."""
    priced = _priced(options)
    if callable(given):
        own = custom_metric(given)
        target = Requirement(own.name, own.name, own, None, "value", ">", 0)
    elif isinstance(given, str) and SYNTAX.fullmatch(f"{given}>0"):
        target = replace(parse(f"{given.removeprefix('neg_')}>0", priced), text=given)
    else:
        raise InputError(
            f"cannot read the metric {quoted(str(given))}.\n"
            "Write it like 'f1', 'recall.low' or 'recall[cat]', or give a function of the counts."
        )
    if (metric := target.metric) is None:
        raise InputError(f"{target.name} is a plain count.\nScore by a metric, such as 'f1'.")
    if priced and not is_priced(metric):
        raise InputError(f"costs play no part in {metric.name}.\nScore by 'cost', or give none.")
    if (bound := options["bound"] or target.bound) not in ("value", "low", "high"):
        raise InputError(f"there is no bound {quoted(str(bound))}.\nGive 'low' or 'high'.")
    if bound != "value" and callable(given):
        check_scale_free(metric)
    if bound != "value" and metric.ideal is not None:
        raise InputError(
            f"{metric.name} is best at {metric.ideal:g}, so neither end is the better way.\n"
            "Score by its value."
        )
    if (average := options["average"]) is not None:
        if average not in metric.averages:
            fix = nearest(average, metric.averages) if metric.averages else "Leave it out."
            raise InputError(f"{metric.name} has no average {quoted(average)}.\n{fix}")
        metric = averaged(metric, average)
    if target.label is not None and not of_one_class(metric):
        raise InputError(f"a class has no {metric.name} of its own.\nLeave the class out.")
    return replace(target, metric=metric, bound=bound), metric


@dataclass(frozen=True)
class Scorer:
    """It holds only what was asked for, since a `Metric` cannot be pickled."""

    metric: str | OwnFunction
    options: ScorerOptions

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        options = self.options
        target, metric = _target(self.metric, options)
        reading = {
            key: value
            for key, value in options.items()
            if key in declared(ClassOptions, LabelMapOption, CostOptions)
        }
        threshold = options.get("threshold")
        model = counted_answers(
            estimator,
            metric,
            X,
            y,
            cast(ReadOptions, reading | {"sample_weight": sample_weight}),
            threshold,
        )
        meaning, values = model.meaning, []
        check_positive(target, meaning, None)
        classes = each_class(target, meaning.labels)
        places = [meaning.positive if place is None else place for _, place in classes]
        applicable(metric, replace(meaning, positive=places[0]), options["ordinal"])
        evidence = model.evidence([metric], ordinal_scale(model) if options["ordinal"] else None)
        for positive in places:
            with design.values_only() if target.bound == "value" else nullcontext():
                own = replace(evidence, positive=positive)
                found = estimate_metrics(own, [metric], Level.of(options))[metric.name]
            values.append(getattr(found, target.bound))
        return float(_merit(metric, np.array(values, np.float64)).min())

    def __repr__(self) -> str:
        return f"hitmiss.scorer({getattr(self.metric, '__name__', None) or repr(self.metric)})"


def _merit(metric: Metric, values: Any) -> Any:
    if metric.ideal is not None:
        return -abs(values - metric.ideal)
    return values if metric.higher_is_better else -values


@public
def scorer(metric: str | OwnFunction, **options: Unpack[ScorerOptions]) -> Scorer:
    """A `scoring=` for scikit-learn. Higher is better, so a loss is negated. Undefined is NaN.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.model_selection import cross_val_score
        >>> from sklearn.naive_bayes import GaussianNB
        >>> X, y = load_iris(return_X_y=True)
        >>> cross_val_score(GaussianNB(), X, y, cv=3, scoring=hm.scorer("recall[*]")).round(2)
        array([0.82, 0.88, 0.88])

    Args:
        metric: As a gate names it: "f1", "recall.low", "recall[cat]", or "recall[*]" for the
            worst class. Or a function of `tp`, `fp`, `fn` and `tn`.
    """
    _target(metric, options)  # a search would turn a later error into a warning
    Level.of(options)
    return Scorer(metric, options)
