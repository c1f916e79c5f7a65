"""How many labels look wrong, and which."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.doubtful import gates, words
from hitmiss.analysis.doubtful.estimates import Doubts
from hitmiss.analysis.doubtful.passes import (
    FirstPass,
    Judging,
    OwnTotals,
    PlacedRows,
    own_totals,
)
from hitmiss.analysis.gates import allow_for_dropped
from hitmiss.analysis.listing import Locator, changed, not_shown, usual_columns
from hitmiss.analysis.refusals import unscored_rows
from hitmiss.analysis.slicing.rowwise import Names, as_list, named_columns, spare_columns
from hitmiss.counting.part import FOLDS, Part, mass_of_rows
from hitmiss.counting.rows import Rows, Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.engines.accumulator import Accumulator, Sources, Total
from hitmiss.engines.dispatch import Passes
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide
from hitmiss.io import cells
from hitmiss.io.inputs import taken
from hitmiss.io.names import Kind, meaning
from hitmiss.meaning.settled import Meaning
from hitmiss.options.functions import ErrorOptions
from hitmiss.results.doubtful_labels import DoubtfulLabels, Suspects
from hitmiss.stats.confident import Disputes, Joint, doubted
from hitmiss.stats.design import Level


def find_doubtful(passes: Passes, options: ErrorOptions) -> DoubtfulLabels:
    """One pass settles the meaning and the thresholds, and a second judges each row."""
    level, required = Level(options["confidence"]), gates.parse_gates(options["require"])
    start = partial(_first_pass, options["columns"], options.get("id"), passes.partitioned)
    first, held, ledger = passes.run(start)
    model = CountedModel.of(ledger := ledger.merged())
    thresholds = _thresholds(ledger.parts[0], model.meaning, passes)
    judging = Judging(model.meaning, thresholds, passes.partitioned, first.columns)
    if held and not passes.partitioned:
        judged = reduce(judging.merge, map(judging.judged, held.batches))
    else:
        judged = passes.run(partial(_ready, judging))
    if not judged.joint.parts or judged.joint.rows > model.rows:
        raise changed()
    (part,) = judged.joint.compact().parts
    labels, batches = model.meaning.labels, judged.batches
    classes = {label: place for place, label in enumerate([*labels, None])}
    assert part.keys.pred is not None
    given, confident = part.keys.truth.translate(classes), part.keys.pred.translate(classes)
    joint = Joint(len(labels), given, confident, replace(part.mass, fold=part.folds()))

    disputes = Disputes.joined(judged.disputes)
    weights = [batch.rows.weight for batch in batches if batch.rows.weight is not None]
    weight = np.concatenate(weights) if weights else None
    mass = mass_of_rows(len(disputes.row), weight, model.meaning.settings, _folds(part, batches))
    chosen = doubted(disputes, mass.weight, joint) & (mass.weight > 0)
    doubts = Doubts(labels, joint, disputes.take(chosen), mass.take(chosen), level.confidence)
    index = None if batches[0].source in model.origin.files else first.index
    suspects = _suspects(model, batches, chosen, doubts, index)

    whole, by_class = doubts.of_all(), doubts.by_class(thresholds)
    provenance = model.provenance(level)
    scoring = model.meaning.scoring
    if not (scoring and scoring.of_prediction):  # stated predictions play no part
        provenance = replace(provenance, origin=replace(provenance.origin, pred=None))
    findings = words.findings(model, whole, by_class, thresholds, disputes)
    result = DoubtfulLabels(
        verdict=words.verdict(whole, pairs := doubts.by_pair(), provenance),
        task=model.meaning.task.name,
        **vars(whole),
        provenance=provenance,
        classes=by_class,
        pairs=pairs,
        suspects=suspects,  # type: ignore[arg-type]  # it reads as a tuple does
        index=suspects.row_index,
        top=int(options["top"]),
        findings=(*findings, *not_shown(first.hidden)),
    )
    if not required:
        return result
    unscored = unscored_rows(model, model.evidence([]))
    checks = (gates.check(gate, result, unscored) for gate in required)
    return replace(result, checks=allow_for_dropped(checks, required, model.gaps))


def _first_pass(
    names: Names | None, ids: Names | None, partitioned: bool, sources: Sources
) -> FirstPass:
    """Ids come first whatever else is shown, since corrections have to be joined back."""
    source = sources[""]
    _check(source.settings)
    spare = spare_columns(source)
    if ids is None:
        keys = [column for column in source.columns if meaning(column).kind is Kind.ID]
    else:
        keys = named_columns(source, as_list(ids), "id")
    if names is None:
        others = usual_columns(source, spare)
    else:
        others = named_columns(source, as_list(names), "columns")
    columns = list(dict.fromkeys([*keys, *others]))
    hidden = [column for column in spare if column not in columns and names is None]
    return FirstPass(hidden, None if partitioned else source.index, columns)


def _check(settings: Settings) -> None:
    """Refuses what the columns alone rule out, before any row is read."""
    asked = option("doubtful_labels", True)
    if settings.multilabel or settings.spans:
        raise InputError(
            f"{asked} is for rows with one class each, and these have "
            f"{'spans' if settings.spans else 'sets of labels'}.\n"
            + (
                "Leave it out to list the mistakes."
                if settings.spans
                else f"Check a label at a time, with its column of 0 and 1 as {option('true')} "
                f"and its probability as {option('score')}."
            )
        )
    if settings.adjust:
        raise InputError(
            f"{asked} checks the labels that there are, and does not adjust for others.\n"
            f"Leave out the rows without one, with {option('missing', 'drop')}."
        )
    if not settings.scores:
        raise _no_probabilities("there are no scores")


def _no_probabilities(found: str, fix: str = "") -> InputError:
    fix = fix or f"Give them as {option('score')}: one column for two classes, or one for each."
    return InputError(f"finding doubtful labels takes predicted probabilities, and {found}.\n{fix}")


def _thresholds(counted: Part, settled: Meaning, passes: Passes) -> Floats:
    """Each class's mean probability on its own rows; infinite if it has none."""
    keys, held = counted.keys, counted.scores
    if settled.scoring is None:
        why = (settled.unused_score or "").rstrip(".")
        raise _no_probabilities(f"the scores cannot be used: {why}" if why else "no row has any")
    if not settled.scoring.probability:
        fault = "do not add up to 1" if settled.scoring.within_unit else "lie outside 0 to 1"
        fix = f"If they are logits, give {option('logits', True)}. Otherwise calibrate them first."
        raise _no_probabilities(f"these scores {fault}", fix)
    if isinstance(held, ScoreRows):
        pred = keys.pred if settled.scoring.of_prediction else None
        each = Rows(keys.truth, pred).take(held.cell)
        totals = own_totals(replace(each, scores=held.values, weight=held.weight), settled)
    else:
        totals = passes.run(partial(_ready, OwnTotals(settled)))
    present = [label for label, weight in zip(settled.labels, totals[1], strict=True) if weight]
    if len(present) < 2:
        found = f"only {quoted(present[0])} has" if present else "no class has"
        raise InputError(
            f"{found} rows with scores, so no label can be told from another.\n"
            "Give rows of two classes or more."
        )
    return np.nan_to_num(divide(*totals), nan=np.inf)


def _ready(accumulator: Accumulator[Any, Total], sources: Sources) -> Accumulator[Any, Total]:
    return accumulator


def _folds(joint: Part, batches: Sequence[PlacedRows]) -> Ints | None:
    """The disputed rows' folds, numbered as those of the joint are."""
    if joint.keys.cluster is None:
        return None
    cluster = np.concatenate([batch.rows.cluster for batch in batches])
    cluster = cluster % np.uint64(FOLDS) if joint.folded else cluster
    return np.unique(joint.keys.cluster).searchsorted(cluster)


def _suspects(
    model: CountedModel, batches: Sequence[PlacedRows], chosen: Bools, doubts: Doubts, index: Any
) -> Suspects:
    """The chosen rows, the least supported first."""
    locator, where, lines = Locator(model.origin), [], []
    further: dict[str, list[Any]] = {name: [] for name in batches[0].extra}
    ends = np.cumsum([len(batch.lines) for batch in batches])
    for batch, own in zip(batches, np.split(chosen, ends[:-1]), strict=True):
        if len(rows := np.flatnonzero(own)):
            places, numbers = locator.places(batch.source, batch.unit, batch.lines[rows].tolist())
            where += places
            lines += numbers
            for name, column in batch.extra.items():
                codes, values = cells.texts(taken(column, rows))
                further[name] += [values[code] for code in codes.tolist()]
    order = np.argsort(doubts.listed.support, kind="stable")
    listed, labels = doubts.listed.take(order), np.array(doubts.labels, object)
    line = np.array(lines, np.int64)[order]
    columns = {
        "where": np.array(where, object)[order],
        "line": line,
        "given": labels[listed.given],
        "suggested": labels[listed.suggested],
        "given_probability": listed.given_probability,
        "suggested_probability": listed.suggested_probability,
    }
    if model.meaning.settings.weights == "frequency":
        columns["count"] = doubts.mass.rows[order].astype(np.int64)
    if index is not None:
        index = index[line]
        plain = [each if type(each) is int else str(each) for each in index.tolist()]
        columns["index"] = np.array(plain, object)
    texts = {name: np.array(values, object)[order] for name, values in further.items()}
    return Suspects(columns, texts, index)
