"""What a model's evidence would be, had it answered wrongly every row that it left unanswered.

Precision, F1, MCC and metrics of scores all gain when a model refuses the rows that it would get
wrong. Gates read this evidence as well, so that refusing never helps.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.counting.mass import Mass
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.sums import moments_of_cells
from hitmiss.counting.tables import Evidence, Pairs, Scored, Sums
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide
from hitmiss.formulas.averages import class_values
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.formulas.metric import Metric
from hitmiss.measures.decisions import reads_grades
from hitmiss.measures.registry import lookup, of_one_class

AMOUNTS = (16, 256)  # numbers of wrong answers tried on each class: fewer, the more classes
MOST_CELLS = 1_000_000


def unanswered_rows(table: Pairs | LabelSets) -> int:
    return round(float(table.mass.rows[~table.answered].sum()))


def answered_wrongly(evidence: Evidence, metric: Metric, by_row: bool = False) -> Evidence:
    """With the wrong answers that harm `metric` most. `by_row` keeps each cell in its place.

    Averages then cover every class, since one that has no rows is a way to refuse too.
    """
    evidence, table = replace(evidence, covered=None), evidence.decisions
    if isinstance(table, Pairs) and table.classes == 1 and evidence.scale is None:
        # The code of no answer becomes that of a second class.
        return replace(evidence, labels=(*evidence.labels, ""), decisions=replace(table, classes=2))
    if table is None or not unanswered_rows(table):
        return evidence
    if isinstance(table, LabelSets):
        table = replace(table, blank_is_wrong=True)
    elif table.classes == 2 or of_one_class(metric):
        table = _answered(table, np.full(len(table.mass), evidence.positive or 0))
    elif reads_grades(metric) and evidence.scale is not None:
        table = _to_the_ends(table, metric, evidence.scale)
    elif table.classes > 2 and table.mass.weight[table.pred == table.classes].any():
        table = _dealt(table, _worst_answers(table, metric, evidence.background), by_row)
    return replace(evidence, decisions=table)


def _answered(table: Pairs, answers: Ints) -> Pairs:
    """Unanswered cells get these answers, or the next class where that would be right."""
    if table.classes < 2:
        return table
    wrong = (answers + (answers == table.truth)) % table.classes
    return replace(table, pred=np.where(table.pred == table.classes, wrong, table.pred))


def _to_the_ends(table: Pairs, metric: Metric, scale: Floats) -> Pairs:
    """Grades below some point get the top grade, and the others the bottom one."""

    def split_at(point: float) -> Pairs:
        low = scale[table.truth] < point
        return _answered(table, np.where(low, scale.argmax(), scale.argmin()))

    options = map(split_at, np.unique(scale)[1:].tolist())
    return min(options, key=lambda each: float(metric(each.grades(scale))), default=table)


def _with_answers(counts: Counts, answers: Floats) -> Counts:
    """`answers` is the weight of the unanswered rows that goes, wrongly, to each class."""
    cleared = counts.tn + np.maximum(counts.unanswered_negatives - answers, 0)
    return Counts.of(counts.tp, counts.fp + answers, counts.missed, cleared)


def counted_wrong(counts: Counts) -> Counts:
    """One class against the rest, with each unanswered row as a miss or a false alarm."""
    return Counts.of(counts.tp, counts.not_cleared, counts.missed, counts.tn)


def _harms(metric: Metric, counts: Counts, amounts: Floats) -> Iterator[Floats]:
    """Measures of what giving each class these amounts costs, which add up over the classes."""
    if (base := metric.base) is not None:
        values = class_values(base, _with_answers(counts, amounts))
        # A class that enters an average with its first false alarm counts as having been perfect.
        harm = np.nan_to_num(1 - values if base.higher_is_better else values)
        yield harm * (counts.positives if metric.average == "weighted" else 1)
        return
    # Kappa falls as chance agreement rises. MCC also falls as the predictions spread out, at a
    # rate that is near its own value.
    chance, crowding = amounts * counts.positives, amounts * (counts.flagged + amounts / 2)
    yield from (chance - rate * crowding for rate in np.linspace(0, 1.5, 31))


def _worst_answers(table: Pairs, metric: Metric, background: tuple[int, ...]) -> Floats:
    """How much of the unanswered weight each class gets, taken in order of the harm it does."""
    counts, rows = table.counts(), unanswered_rows(table)
    total = counts.unanswered_positives.sum()
    tried = np.geomspace(1, rows, np.clip(MOST_CELLS // table.classes, *AMOUNTS)).round()
    sizes = np.append(0, np.unique(tried)) * (total / rows)
    amounts = np.minimum(sizes[:, None], counts.unanswered_negatives)
    steps = np.diff(amounts, axis=0).ravel()

    harmless = np.isin(np.arange(table.classes), background if metric.average else ())

    def greedy(harm: Floats) -> Floats:
        harm = np.where(harmless, 0, harm)
        order = np.argsort(-divide(np.diff(harm, axis=0).ravel(), steps), kind="stable")
        taken = np.diff(np.minimum(np.cumsum(steps[order]), total), prepend=0)
        return np.asarray(np.bincount(order % table.classes, taken, table.classes), np.float64)

    options = np.array([greedy(harm) for harm in _harms(metric, counts, amounts)])
    merit = metric(_with_answers(counts, options).take(~harmless)) * (
        1 if metric.higher_is_better else -1
    )
    return np.asarray(options[merit.argmin()])


def _dealt(table: Pairs, answers: Floats, by_row: bool) -> Pairs:
    """Deal the unanswered cells out, so that each class gets its weight and none of its own rows.

    The cells lie round a circle in the order of their true classes. The answers lie round it in the
    same order, turned until each class's answers start past its own rows.
    """
    cells = np.flatnonzero(table.pred == table.classes)
    cells = cells[np.argsort(table.truth[cells], kind="stable")]
    weight = table.mass.weight[cells]
    ends, limits = np.cumsum(weight), np.cumsum(answers)
    own = np.cumsum(np.bincount(table.truth[cells], weight, table.classes))
    turn, total = (own - limits + answers).max(), ends[-1]

    def answer(at: Floats) -> Ints:
        return np.asarray(limits.searchsorted((at - turn) % total, "right") % table.classes)

    if by_row:
        pred = table.pred.astype(np.intp)
        pred[cells] = answer(ends - weight / 2)
        return _answered(table, pred)
    edges = np.union1d(np.append(ends, 0), (limits + turn) % total)
    sizes = np.diff(edges)
    middles, sizes = (x[sizes > total * 1e-12] for x in (edges[1:] - sizes / 2, sizes))
    kept, cut = np.flatnonzero(table.pred < table.classes), ends.searchsorted(middles)
    source = np.append(kept, cells[cut])
    part, mass = np.append(np.ones(len(kept)), sizes / weight[cut]), table.mass.take(source)
    mass = replace(
        mass, rows=mass.rows * part, weight=mass.weight * part, square=mass.square * part
    )
    pieces = Pairs(table.classes, table.truth[source], table.pred[source], mass)
    return _answered(pieces, np.append(table.pred[kept], answer(middles)))


def unscored_rows(model: CountedModel, evidence: Evidence) -> int:
    """How many rows lack the scores that others have."""
    scored = next(iter(evidence.scored.values()), None)
    # A row that several splits hold out has several scores.
    return 0 if scored is None else max(model.rows - round(float(scored.mass.rows.sum())), 0)


def unscored(model: CountedModel, tables: dict[int, Scored]) -> Iterator[tuple[Bools, Mass]]:
    """For each class's table, the rows that it lacks: cells by side and fold, and their mass."""
    cells = model.cells
    fold = cells.mass.fold
    size = 2 * (1 if fold is None else int(fold.max()) + 1)
    key = np.arange(size)

    def totals(mass: Mass, side: Bools, folds: Ints | None) -> Mass:
        group = side + (0 if folds is None else 2 * folds.astype(np.intp))
        return mass.grouped(group, size, None if folds is None else key // 2)

    for place, scored in tables.items():
        seen = left = totals(cells.mass, cells.hits(place), fold)
        if scored.mass.rows.sum() < left.rows.sum():
            seen = totals(scored.mass, scored.hit, scored.mass.fold)
        rows, weight, square = (
            np.maximum(getattr(left, name) - getattr(seen, name), 0)
            for name in ("rows", "weight", "square")
        )
        mass = Mass(rows, weight, square, left.weighted, left.fold)
        yield key[rows > 0] % 2 == 1, mass.take(rows > 0)


def _with_worst_scores(scored: Scored, hit: Bools, mass: Mass) -> Scored:
    """With more cells: those of the class at the very bottom, and the others at the very top."""
    low, high = (-1, 0) if scored.flipped else (0, 1)
    worst = np.where(hit, low, high) if scored.probability else np.where(hit, -np.inf, np.inf)
    worst, fold = worst.astype(scored.score.dtype), scored.mass.fold
    mass = replace(mass, fold=None if fold is None else np.asarray(mass.fold, fold.dtype))
    return replace(
        scored,
        score=np.append(scored.score, worst),
        hit=np.append(scored.hit, hit),
        mass=Mass.joined([scored.mass, mass]),
        ranges=scored.ranges
        and (np.append(scored.ranges[0], worst), np.append(scored.ranges[1], worst)),
        finer=scored.finer and _with_worst_scores(scored.finer, hit, mass),
    )


def _with_worst_losses(sums: Sums, metric: Metric, evidence: Evidence, mass: Mass) -> Sums:
    scores = evidence.task.worst_scores(len(evidence.labels))
    worst = Forecasts(scores, np.zeros(1, np.intp)).scored_by(metric).item()
    terms = moments_of_cells(worst, mass)
    return Sums(Mass.joined([sums.mass, mass]), np.hstack([sums.moments, terms]))


def scored_wrongly(model: CountedModel, evidence: Evidence) -> Evidence:
    """With the worst possible scores for the rows that have none."""
    if not unscored_rows(model, evidence):
        return evidence
    lacking = list(unscored(model, dict(evidence.scored)))
    tables = zip(evidence.scored.items(), lacking, strict=True)
    mass, top = lacking[0][1], evidence.top_label
    return replace(
        evidence,
        scored={place: _with_worst_scores(own, *cells) for (place, own), cells in tables},
        aligned=False,
        top_label=top and _with_worst_scores(top, np.zeros(len(mass), bool), mass),
        sums={
            name: _with_worst_losses(sums, lookup(name), evidence, mass)
            for name, sums in evidence.sums.items()
        },
    )
