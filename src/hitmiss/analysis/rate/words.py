"""A rate in words."""

from collections.abc import Iterator

from hitmiss.advice import option
from hitmiss.errors import counted, quoted
from hitmiss.estimate import Estimate
from hitmiss.render.cells import percent, points
from hitmiss.results.parts import Finding
from hitmiss.results.rate import Rate
from hitmiss.tally.adjusting import Review

ASSUMED = {
    "random": "The labelled rows are taken as a random sample.",
    "by-prediction": "The labelled rows are taken as a random sample of each verdict or score.",
    "by-truth": "The rates are of the unlabelled rows, on which the judge is taken to err as it "
    "does on the labelled ones.",
}


def _share(rate: Estimate) -> str:
    bounds = "" if rate.low is None else f" ({percent(rate.low)} to {percent(rate.high)})"
    return percent(rate.value) + bounds


def _clearest_difference(result: Rate) -> str:
    found = [
        (gap.p_value, column, value, label, gap)
        for column, parts in result.slices.items()
        for value, part in parts.items()
        for label, gap in part.differences.items()
        if gap.p_value is not None and (label == result.main_class or len(result.labels) > 2)
    ]
    if not found:
        return ""
    _, column, value, label, gap = min(found, key=lambda item: item[0])
    reference = quoted(result.references[column])
    low, middle, high = (f"{points(x or 0):+.1f}" for x in (gap.low, gap.value, gap.high))
    size = f"{middle} points ({low} to {high})"
    if gap.verdict != "inconclusive":
        where = f"for {quoted(value)} than for {reference}"
        return f" The rate of {quoted(label)} is {gap.verdict} {where}: {size}."
    if len(found) == 1:
        return f" {quoted(value)} is not shown to differ from {reference}: {size}."
    return " No slice is shown to differ from its reference."


def verdict(result: Rate) -> str:
    label = result.main_class
    rate, raw, name = result.rates[label], result.predicted.get(label), quoted(label)
    if rate.value is None:
        words = f"The true rate of {name} cannot be estimated: {rate.reason}."
    elif result.sampled is None:
        words = f"{_share(rate)} of the rows are graded {name}."
    else:
        words = f"{_share(rate)} of the rows are truly {name}."
    if result.sampled and raw and raw.value is not None:
        lean = ""
        if rate.low is not None and rate.high is not None:
            lean = ", which is too high" * (raw.value > rate.high)
            lean += ", which is too low" * (raw.value < rate.low)
        words += f" The judge says {percent(raw.value)}{lean}."
    if result.labels_saved:
        words += (
            f" With the judge, {counted(result.labelled, 'label')} did the work of "
            f"{result.labelled + result.labels_saved:,}."
        )
    elif result.labels_saved == 0:
        words += " It saved no labels."
    return words + _clearest_difference(result)


def unevenness(review: Review, call: int) -> str:
    """How the labelled rows differ from a random sample. `call` is from `follows_the_judge`."""
    if call < 0:
        return "their scores differ from those of the others"
    labels, rows = review.meaning.labels, review.mass.rows
    said, known = review.predicted[review.cell] == call, review.labelled
    here, there = (percent(rows[own] @ said[own] / rows[own].sum()) for own in (known, ~known))
    verdict = quoted(labels[call]) if call < len(labels) else "no verdict"
    return f"the judge gave {verdict} to {here} of them, and to {there} of the others"


def findings(result: Rate) -> Iterator[Finding]:
    if result.sampled is None:
        message = (
            f"The grades are taken at their word. If people labelled some rows, {option('true')} "
            "names their labels and corrects the rate."
        )
        yield Finding("grades_unchecked", message, "note")
    elif result.labelled < result.rows:
        yield Finding("sampling_assumed", ASSUMED[result.sampled], "note")
    label = result.main_class
    if (rate := result.rates[label]).value is not None and rate.reason:
        yield Finding("interval_withheld", f"There is no interval: {rate.reason}.", "note")
    for column, parts in result.slices.items():
        lacking = [(v, part.rates[label]) for v, part in parts.items() if part.rates[label].reason]
        if lacking:
            (value, first), more = lacking[0], len(lacking) - 1
            what = "rate" if first.value is None else "interval"
            message = f"By {quoted(column)}, {quoted(value)} has no {what}: {first.reason}."
            others = f" One is also lacking in {counted(more, 'other slice')}." if more else ""
            yield Finding("slice_rate_unknown", message + others)
