"""The table of precision, recall and F1 for each class."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from hitmiss.counting.labels import Array
from hitmiss.errors import InputError, counted
from hitmiss.formulas import rates
from hitmiss.metrics.arguments import check_array_like, check_flag, check_whole
from hitmiss.metrics.averaging import ChosenClasses, check_zero_division, over_classes, select
from hitmiss.metrics.classes import is_shuffle, places, read_labels, shown
from hitmiss.metrics.decisions import tally
from hitmiss.metrics.problems import warn
from hitmiss.metrics.sets import Sets

COLUMNS = ("precision", "recall", "f1-score", "support")
CELL = 9


class Line(NamedTuple):
    name: Any
    scores: tuple[float, ...]  # precision, recall and F1; or accuracy alone
    support: float


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: Any = "warn",
) -> Any:
    """Each class's precision, recall, F1 and support, and their averages, as text or a dict.

    Example:
        >>> truth, guess = ["ham", "ham", "spam", "spam"], ["ham", "spam", "spam", "spam"]
        >>> metrics.classification_report(truth, guess, output_dict=True)["ham"]["recall"]
        0.5

    Args:
        labels: The classes to show, in order. Default: all, sorted.
        target_names: What to call them, in that same order.
        digits: Decimal places in the text.
        zero_division: The value of 0/0, as in `f1_score`.
    """
    check_whole("digits", digits, 0)
    check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    table = tally(y_true, y_pred, sample_weight)
    wanted = None if labels is None else read_labels(labels)
    names = _names(table.classes, wanted, target_names)
    counts = table.of_labels(wanted)
    support = counts.positives.astype(np.int64 if table.whole else float)

    def scores(chosen: ChosenClasses) -> tuple[Any, ...]:
        metrics = (rates.precision, rates.recall, rates.f1)
        return tuple(chosen.value(metric, zero_division) for metric in metrics)

    by_class = zip(*(column.tolist() for column in scores(over_classes(counts, None))), strict=True)
    lines = [Line(*line) for line in zip(names, by_class, support.tolist(), strict=False)]
    total = support.sum().item()
    averages = [
        Line(f"{average} avg", scores(over_classes(counts, average)), total)
        for average in ("micro", "macro", "weighted")
    ]
    if isinstance(table, Sets):
        averages.append(Line("samples avg", scores(select(table, "samples", wanted)), total))
    elif wanted is None or (places(table.classes, wanted) >= 0).all():
        averages[0] = Line("accuracy", averages[0].scores[2:], total)
    return _as_dict(lines + averages) if output_dict else _as_text(lines, averages, names, digits)


def _names(classes: Array, wanted: Array | None, target_names: Any) -> list[Any]:
    labels = classes if wanted is None else wanted
    if target_names is None:
        return [str(label) for label in labels]
    check_array_like("target_names", target_names)
    names = list(target_names)
    if len(names) != len(labels):
        needed = counted(len(labels), "class", "classes")
        found = f"target_names has {counted(len(names), 'name')} for {needed}"
        if wanted is None:
            raise InputError(
                f"{found} ({shown(labels)}).\nList the classes that it names in labels."
            )
        warn(f"{found}. Those without a partner are not shown.")
    if is_shuffle(names, labels):
        raise InputError(
            f"target_names are the classes themselves ({shown(names)}), but the report's rows are "
            f"{shown(labels)}, so they would get each other's names.\n"
            "Pass that list as labels, which sets the order of the rows."
        )
    return names


def _as_dict(lines: list[Line]) -> dict[Any, Any]:
    repeated = [name for name, uses in Counter(line.name for line in lines).items() if uses > 1]
    if repeated:
        raise InputError(
            f"two rows of the report are called {shown(repeated)}, and a dict would keep only one."
            "\nGive the classes other names with target_names."
        )
    return {
        name: scores[0]
        if len(scores) == 1
        else dict(zip(COLUMNS, (*scores, float(support)), strict=True))
        for name, scores, support in lines
    }


def _as_text(lines: list[Line], averages: list[Line], names: list[Any], digits: int) -> str:
    margin = max(digits, *(len(str(name)) for name in [*names, "weighted avg"]))

    def row(name: str, entries: list[str]) -> str:
        padded = [""] * (len(COLUMNS) - len(entries)) + entries
        return f"{name.rjust(margin)}  {' '.join(entry.rjust(CELL) for entry in padded)}\n"

    def section(part: list[Line]) -> str:
        return "".join(
            row(str(name), [*(f"{score:.{digits}f}" for score in scores), str(support)])
            for name, scores, support in part
        )

    return "\n".join([row("", list(COLUMNS)), section(lines), section(averages)])
