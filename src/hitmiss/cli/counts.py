"""`hitmiss counts`."""

import re
from typing import Annotated, Any, TypedDict

import hitmiss
from hitmiss.cli.command import command
from hitmiss.cli.output import Output
from hitmiss.errors import InputError, joined, listed
from hitmiss.options.counts import CountOptions, KnownRates
from hitmiss.options.declaration import Option, declared
from hitmiss.options.reading import ClassOptions


class KnownCounts(TypedDict, total=False):
    tp: Annotated[int, Option("Positives that were caught.", "N", "Counts", read=int)]
    fp: Annotated[int, Option("False alarms.", "N", "Counts", read=int)]
    fn: Annotated[int, Option("Positives that were missed.", "N", "Counts", read=int)]
    tn: Annotated[int, Option("Negatives that were cleared.", "N", "Counts", read=int)]
    matrix: Annotated[
        str, Option("Or a matrix, as in '40,20;10,30'. Rows are the truth.", "ROWS", "Counts")
    ]


def _two_classes(labels: list[str] | None, positive: str | None) -> tuple[list[str], str]:
    """The classes of four named cells, and the one that --tp counts, as `labels` spells it."""
    from hitmiss.schema.spelling import match, other_half, usual_positive

    if labels is None:
        positive = positive or "positive"
        other = "negative" if positive == "positive" else other_half(positive, ())
        return [other or f"not {positive}", positive], positive
    if positive is not None:
        place = match([positive], labels, exact=False).get(positive)
        return labels, positive if place is None else labels[place]
    place = usual_positive(labels) if len(labels) == 2 else 0
    if place is None:
        raise InputError(
            f"nothing says which of {listed(labels)} --tp counts.\nName it with --positive."
        )
    return labels, labels[place]


@command(KnownCounts, ClassOptions, CountOptions, Output, files=None)
def counts(output: Output, matrix: str | None = None, **options: Any) -> None:
    """Evaluate counts or rates that are already known, and give what follows.

    hitmiss counts --tp 50 --fp 10 --fn 5 --tn 35
    hitmiss counts --matrix "40,20;10,30" --labels no,yes
    hitmiss counts --sensitivity 0.99 --specificity 0.95 --prevalence 0.01
    """
    cells = {name: options.pop(name) for name in ("tp", "fp", "fn", "tn") if name in options}
    rates = [name for name in declared(KnownRates) if name in options]
    labels, positive = options.pop("labels", None), options.pop("positive", None)
    table: list[list[Any]]
    if matrix is not None:
        if beside := [f"--{name}" for name in (*cells, *rates)]:
            raise InputError(f"--matrix gives every cell and rate.\nLeave out {joined(beside)}.")
        rows = re.sub(r"\]\s*,?\s*\[", ";", matrix).strip("[];\n ").split(";")  # also as printed
        table = [re.split(r"\s*,\s*|\s+", row.strip()) for row in rows]
    elif len(cells) == 4 and not rates:
        tp, fp, fn, tn = cells.values()
        labels, positive = _two_classes(labels, positive)
        table = [[tp, fn], [fp, tn]] if positive == labels[0] else [[tn, fp], [fn, tp]]
    elif labels or positive:
        raise InputError("only a whole matrix has named classes.\nLeave their names out.")
    else:
        return output.deliver(hitmiss.from_counts(**cells, **options))
    return output.deliver(hitmiss.from_matrix(table, labels, positive, **options))
