"""What a report says of spans: the kinds of error, and the verdict."""

from collections.abc import Mapping

from hitmiss.counting.pairs import count_pairs
from hitmiss.counting.part import Part
from hitmiss.counting.tags import OUTSIDE, error_kind
from hitmiss.estimate import Estimate
from hitmiss.meaning.settled import Meaning
from hitmiss.render.cells import percent

KINDS = ("wrong_type", "wrong_boundary", "missed", "spurious")


def errors_by_type(part: Part, meaning: Meaning) -> dict[str, dict[str, float]]:
    """A spurious span counts under its predicted type, and any other error under the true one."""
    keys, types = part.keys, meaning.labels
    if meaning.families:
        from hitmiss.meaning.merging import family_rows

        keys = family_rows(keys, meaning)
    truth, pred = keys.truth, keys.pred
    assert pred is not None
    found = {name: dict.fromkeys(KINDS, 0.0) for name in types}
    sizes = len(truth.values), len(pred.values)
    cells = count_pairs(truth.codes, pred.codes, *sizes, part.mass.weight)
    for true_code, pred_code, weight in zip(*(column.tolist() for column in cells), strict=True):
        true, said = str(truth.values[true_code]), str(pred.values[pred_code])
        if kind := error_kind(true, said):
            found[said if true == OUTSIDE else true][kind] += weight
    return found


def span_verdict(metrics: Mapping[str, Estimate]) -> str:
    precision, recall = (metrics[f"span_{name}"].value for name in ("precision", "recall"))
    found = (
        "the truth has no span"
        if recall is None
        else f"it found {percent(recall)} of the true spans"
    )
    right = (
        "it predicted none" if precision is None else f"{percent(precision)} of its own were right"
    )
    return f"Span F1 is {metrics['span_f1']}: {found}, and {right}."
