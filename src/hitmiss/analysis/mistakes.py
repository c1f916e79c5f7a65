"""The most confident mistakes, where wrong labels are often found."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.listing import Locator, changed, not_shown, usual_columns
from hitmiss.analysis.mistake_order import is_confidence, is_listed, worst_rows
from hitmiss.analysis.outcomes import Outcomes
from hitmiss.analysis.report import Plan, build_report
from hitmiss.analysis.shortlist import Premise, WorstRows
from hitmiss.analysis.slicing.rowwise import (
    Names,
    as_list,
    check_count,
    named_columns,
    open_rows,
    spare_columns,
)
from hitmiss.counting.rows import UNANSWERED, Value
from hitmiss.counting.sets import Sets, labels_of
from hitmiss.counting.tags import marked_type
from hitmiss.counting.tasks import MULTILABEL
from hitmiss.engines.accumulator import Sources
from hitmiss.engines.dispatch import Passes
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.io import cells
from hitmiss.io.inputs import taken
from hitmiss.keywords import public
from hitmiss.meaning.resolve import Resolved, resolve
from hitmiss.options.functions import ErrorOptions, EvaluateOptions
from hitmiss.results.mistakes import Mistakes
from hitmiss.results.parts import Mistake
from hitmiss.results.report import Report
from hitmiss.schema.sentences import CONTEXT
from hitmiss.schema.source import Chunk
from hitmiss.stats.design import Level

if TYPE_CHECKING:
    from hitmiss.results.doubtful_labels import DoubtfulLabels

MOST_MISTAKES = 100_000


@public
def find_errors(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[ErrorOptions],
) -> "Mistakes | DoubtfulLabels":
    """List the most confident mistakes, each with its line in the file or its position from 0.

    Without `columns`, a few are shown beside each: ids and text first. With `doubtful_labels`, the
    result has every row whose label looks wrong, and shows the `top` of them.

    Example:
        >>> found = hm.find_errors([1, 0, 1, 0], y_score=[0.9, 0.6, 0.1, 0.2])
        >>> [mistake.where for mistake in found.mistakes]
        ['position 2', 'position 1']

    Raises:
        InputError: The input is bad, or has no predictions.
    """
    if options["require"] and not options["doubtful_labels"]:
        raise InputError(
            f"a list of mistakes has nothing for {option('require')} to check.\n"
            f"Give {option('doubtful_labels', True)} to limit those, or put the gate on a report."
        )
    with open_rows(y_true, y_pred, y_score, options, options["scheduler"]) as passes:
        if options["doubtful_labels"]:
            from hitmiss.analysis.doubtful.find import find_doubtful

            check_count(options["top"], "rows", MOST_MISTAKES)
            return find_doubtful(passes, options)
        return _read(passes, options["top"], options["columns"])[1]


def report_with_mistakes(
    y_true: Any, y_pred: Any, y_score: Any, options: EvaluateOptions, plan: Plan
) -> Report:
    """The report, with its most confident mistakes."""
    with open_rows(y_true, y_pred, y_score, options, options["scheduler"]) as passes:
        model, mistakes = mistakes_in(passes, options)
    return replace(build_report(model, plan), mistakes=mistakes)


def mistakes_in(
    passes: Passes, options: EvaluateOptions
) -> tuple[CountedModel, tuple[Mistake, ...]]:
    """Those that a report was asked to show."""
    if not options["show_errors"]:
        raise InputError(
            f"{option('columns')} picks what is shown beside each mistake, but none is shown.\n"
            f"Give {option('show_errors')} too. To slice by a column, give {option('by')}."
        )
    model, found = _read(passes, options["show_errors"], options["columns"])
    return model, found.mistakes


def _start(
    top: int, names: Sequence[str] | None, partitioned: bool, settled: Premise | None, of: Sources
) -> WorstRows:
    (source,) = of.values()
    spare = spare_columns(source)
    columns = (
        usual_columns(source, spare) if names is None else named_columns(source, names, "columns")
    )
    hidden = [column for column in spare if column not in columns and names is None]
    if source.settings.spans:
        columns = [*CONTEXT, *(column for column in columns if column not in CONTEXT)]
        tokens = [role.columns[0] for role in getattr(source.read_plan.sentences, "tokens", ())]
        hidden = [column for column in hidden if column not in (*CONTEXT, *tokens)]
    return WorstRows(
        top, hidden, source.settings, source.origin, source.index, partitioned, settled, columns
    )


def _read(passes: Passes, top: int, names: Names | None) -> tuple[CountedModel, Mistakes]:
    check_count(top, "mistakes", MOST_MISTAKES)
    start = partial(_start, top, None if names is None else as_list(names), passes.partitioned)
    found = passes.run(partial(start, None))
    if isinstance(found, Premise):
        found = passes.run(partial(start, found))
    if isinstance(found, Premise):
        raise changed()
    model = found.outcomes.counted
    findings = model.notes()
    if model.meaning.unused_score and is_confidence(model.meaning):  # it orders the list
        findings = tuple(finding for finding in findings if finding.code != "score_unused")
    findings += not_shown(found.hidden)
    return model, replace(list_mistakes(found.outcomes, top, found.columns), findings=findings)


def list_mistakes(outcomes: Outcomes, top: int, columns: Sequence[str]) -> Mistakes:
    """From rows that include the `top`, with `columns` among their extras."""
    model = outcomes.counted
    order, rows, scores = worst_rows(outcomes.rows, model, top)
    mistakes = _listed(outcomes, rows, scores, columns)
    index = None
    if (
        outcomes.index is not None
        and outcomes.chunks[0].source not in outcomes.counted.origin.files
    ):
        index = outcomes.index[np.array([mistake.line for mistake in mistakes], np.intp)]
        mistakes = tuple(
            replace(m, index=at) for m, at in zip(mistakes, index.tolist(), strict=True)
        )
    return Mistakes(
        provenance=model.provenance(Level()),
        task=model.meaning.task.name,
        rows=model.rows,
        wrong=round(float(model.cells.mass.rows @ is_listed(model.cells))),
        threshold=model.meaning.threshold,
        order=order,
        mistakes=mistakes,
        index=index,
        findings=(),
    )


def _listed(
    outcomes: Outcomes, rows: Ints, scores: Floats, columns: Sequence[str]
) -> tuple[Mistake, ...]:
    locator = Locator(outcomes.counted.origin)
    places = [outcomes.locate(row) for row in rows.tolist()]
    scoring = outcomes.counted.meaning.scoring
    raw = scoring is not None and not scoring.within_unit
    mistakes = []
    for (chunk, place), score, (truth, pred), shown in zip(
        places,
        scores.tolist(),
        _answers(resolve(outcomes.rows.take(rows), outcomes.counted.meaning)),
        _cells(places, columns),
        strict=True,
    ):
        (where,), (line,) = locator.places(chunk.source, chunk.batch.unit, [chunk.line(place)])
        confidence = score if score == score else None
        mistakes.append(Mistake(where, line, truth, pred, confidence, shown, raw))
    return tuple(mistakes)


def _cells(
    places: Sequence[tuple[Chunk, int]], columns: Sequence[str]
) -> list[dict[str, str | None]]:
    """The text of each row's cells. A column is converted once for all the rows of a chunk."""
    by_chunk = defaultdict(list)
    for at, (chunk, _) in enumerate(places):
        by_chunk[id(chunk)].append(at)
    shown: list[dict[str, str | None]] = [{} for _ in places]
    for members in by_chunk.values():
        chunk, rows = places[members[0]][0], np.array([places[at][1] for at in members])
        for name in columns:
            codes, values = cells.texts(taken(chunk.extra[name], rows))
            for at, code in zip(members, codes.tolist(), strict=True):
                shown[at][name] = values[code]
    return shown


def _answers(rows: Resolved) -> Iterator[tuple[str, str | None]]:
    """Each row's truth and prediction. One that is no class is shown as it was typed."""
    labels, stated = rows.meaning.labels, None if rows.call else rows.keys.pred

    def text(sets: Sets, row: int, given: Value = None) -> str:
        unknown = [label for label in given or () if label not in rows.meaning.pred]
        return "[" + ", ".join([*(labels[at] for at in labels_of(sets, row)), *unknown]) + "]"

    for row, answered in enumerate(rows.decisions.answered.tolist()):
        typed = stated.values[stated.codes[row]] if stated else None
        if rows.meaning.settings.spans:
            yield str(rows.keys.truth.values[rows.keys.truth.codes[row]]), marked_type(str(typed))
        elif rows.meaning.task is MULTILABEL:
            yield text(rows.truth, row), text(rows.pred, row, typed) if answered else None
        else:
            unknown = None if typed in (None, UNANSWERED) else str(typed)
            yield labels[rows.truth[row]], labels[rows.pred[row]] if answered else unknown
