"""Paired tests of metrics of predictions, and the bootstrap of those with no closed form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hitmiss.counting.cells import merge_alike
from hitmiss.counting.mass import Mass
from hitmiss.counting.sets import LabelSets, Sets, has_label, set_sizes
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.formulas.multilabel import RowCounts
from hitmiss.meaning.sets import as_sets, of_matrices, on_top
from hitmiss.measures.decisions.intervals import DecisionTable
from hitmiss.measures.decisions.textbook import accuracy_by_other_names
from hitmiss.measures.family import Contrasts, Metrics
from hitmiss.stats import design
from hitmiss.stats.bootstrap import Bootstrap, Units, by_kind, by_unit
from hitmiss.stats.contrasts import McNemar, Resampled

# Both shrink towards their lower ends as the table grows, to keep a comparison within seconds.
DRAWS, UNITS = (500, 10_000), (128, 1024)
BUDGET = 1_000_000
BLOCK = 1 << 17
SPARSE = 0.1  # the share of entries below which a sparse product is the faster

Decisions = Pairs | LabelSets
Reweigh = Callable[[Floats], DecisionTable]  # given multipliers of shape (variants, units)


def differing_rows(old: Decisions, new: Decisions) -> Bools:
    differs = old.pred != new.pred
    if isinstance(old, LabelSets) and isinstance(new, LabelSets):
        before, after = (0 if table.stray is None else table.stray for table in (old, new))
        differs = (set_sizes(differs) > 0) | (before != after)
        if old.blank_is_wrong or new.blank_is_wrong:
            differs |= old.answered != new.answered
    return np.asarray(differs | (old.right != new.right))


def _of_class(table: Decisions, place: int) -> Bools:
    return table.truth == place if isinstance(table, Pairs) else has_label(table.truth, place)


def _trials(metric: Metric, table: Decisions, positive: int | None) -> tuple[Bools, Bools] | None:
    """Where a metric is a share of rows that the truth alone picks: those, and the successes."""
    if metric.name in ("accuracy", "subset_accuracy", *accuracy_by_other_names(table)):
        return np.ones(len(table.mass), bool), table.right
    if metric.name not in ("recall", "fnr", "specificity", "fpr") or positive is None:
        return None
    if isinstance(table, Pairs):
        flagged, answered = table.pred == positive, table.pred < table.classes
    else:
        flagged, answered = has_label(table.pred, positive), table.answered
    truth = _of_class(table, positive)
    right = answered & (flagged == truth)
    counted = truth if metric.name in ("recall", "fnr") else ~truth
    if isinstance(table, LabelSets) and table.unknown is not None:
        counted = counted & ~has_label(table.unknown, positive)
    return counted, right if metric.higher_is_better else ~right


def _mcnemar(
    metric: Metric, old: Decisions, new: Decisions, positive: int | None
) -> McNemar | None:
    """The test, if the metric is a share of the same plain rows in both models."""
    mass = old.mass
    if not mass.plain:
        return None
    before, after = _trials(metric, old, positive), _trials(metric, new, positive)
    if before is None or after is None:
        return None
    (counted, was), (_, now) = before, after
    gains, losses, rows = (
        float(np.einsum("i,i->", counted & cells, mass.weight))
        for cells in (now & ~was, was & ~now, counted)
    )
    return McNemar.of(gains, losses, rows) if rows else None


def _imagined(old: Decisions, changed: Bools, evidence: Evidence) -> Decisions:
    """Rows that the sample might have held, in pairs: predicted right, and predicted wrong.

    They are of the classes where one row matters most, and each weighs one independent trial,
    going by how the `changed` rows cluster.
    """
    mass, size = old.mass, len(evidence.labels)
    if isinstance(old, Pairs):
        support = np.bincount(old.truth, mass.weight, size)
    else:
        support = mass.weight @ old.truth
    ranked = np.lexsort((support, support == 0)).tolist()
    common = int(size - 1 - support[::-1].argmax())
    mixed = set()
    for place in {ranked[0], ranked[0] if evidence.positive is None else evidence.positive}:
        other = common if place != common else next((k for k in ranked if k != place), size)
        mixed |= {(place, other), (other, place)} if other < size else {(place, other)}
    together = design.correlation_within(changed.astype(np.float64), mass)
    truth, wrong = np.array(sorted(mixed)).T
    lumps = [
        design.lump(mass.take(_of_class(old, place)) if support[place] else mass, together)
        for place in truth
    ]
    pred, truth = np.stack([truth, wrong], axis=1).ravel(), np.repeat(truth, 2)
    weight = Mass.of_counts(np.repeat(lumps, 2))
    if isinstance(old, Pairs):
        return Pairs(size, truth, pred, weight)
    sets = [places[:, None] == np.arange(size) for places in (truth, pred)]
    return of_matrices(sets[0], sets[1], np.ones(len(truth), bool), weight)


def _keys(table: Decisions) -> list[Ints]:
    if isinstance(table, Pairs):
        return [table.truth, table.pred]
    keys = [_ranked(table.truth), _ranked(table.pred), table.answered.astype(np.intp)]
    if table.unknown is not None:
        keys.append(len(table.mass) - _ranked(table.unknown))
    return keys + ([] if table.stray is None else [table.stray.astype(np.intp)])


def _ranked(sets: Sets) -> Ints:
    """Each set's rank, as if it were a binary number whose highest digit is the first label."""
    digits = (sets.shape[1] - sets.indices).astype(">u4").tobytes()
    words = [
        digits[start:end] for start, end in pairwise((4 * sets.indptr.astype(np.intp)).tolist())
    ]
    rank = {word: place for place, word in enumerate(sorted(set(words)))}
    return np.fromiter(map(rank.get, words), np.intp)


def _pieces(units: Units, rows: Decisions, imagined: Decisions) -> tuple[Decisions, Ints]:
    """A model's pieces followed by imagined rows, each a unit of its own; and their units."""
    mass, more = Mass.of_counts(np.append(units.weight, imagined.mass.weight)), len(imagined.mass)
    unit = np.concatenate([units.unit, len(units.trials) + np.arange(more)])
    join = np.append if isinstance(rows, Pairs) else on_top
    truth, pred = (
        join(rows.truth[units.row], imagined.truth),
        join(rows.pred[units.row], imagined.pred),
    )
    if isinstance(rows, Pairs):
        return Pairs(rows.classes, truth, pred, mass), unit
    answered = np.append(rows.answered[units.row], np.ones(more, bool))
    stray = None if rows.stray is None else np.append(rows.stray[units.row], np.zeros(more))
    none = as_sets((more, rows.classes))
    unknown = None if rows.unknown is None else on_top(rows.unknown[units.row], none)
    return LabelSets(truth, pred, answered, mass, stray, unknown, rows.blank_is_wrong), unit


def _product(totals: Floats) -> Callable[[Floats], Floats]:
    """Multipliers times a table of units by classes. Among many classes, a unit meets few."""
    if totals.size < BLOCK or np.count_nonzero(totals) > SPARSE * totals.size:
        return lambda times: times @ totals
    from scipy.sparse import csr_array

    by_class = csr_array(totals.T)
    return lambda times: np.ascontiguousarray((by_class @ times.T).T)


def _class_counts(table: Decisions, unit: Ints) -> Reweigh:
    weight, units = table.mass.weight, int(unit.max()) + 1
    if isinstance(table, LabelSets):
        cells = [*map(_product, table.counts_by(unit, units).cells())]
        return lambda times: Counts(*(cell(times) for cell in cells))

    def total(side: Ints, cells: Bools) -> Floats:
        return by_unit(unit[cells], side[cells], weight[cells], (units, table.classes))

    right, blank = table.truth == table.pred, table.pred == table.classes
    wrong = ~(right | blank)
    sides = [(table.truth, right), (table.pred, wrong), (table.truth, wrong)]
    sides += [(table.truth, blank)] * bool(blank.any())
    parts = [_product(total(*side)) for side in sides]
    return lambda times: Counts.of_classes(*(part(times) for part in parts))


def _reweigh(reads: Reads, table: Decisions, unit: Ints, scale: Floats | None) -> Reweigh:
    if reads is Reads.CLASSES:
        return _class_counts(table, unit)
    if isinstance(table, LabelSets):
        labels = table.row_counts().labels
        keys: list[Ints] = [cell.astype(np.intp) for cell in labels.cells()]
        sample, totals = by_kind(keys, unit, table.mass.weight)
        return lambda times: RowCounts(labels.take(sample), times @ totals)
    assert scale is not None
    sample, totals = by_kind([table.truth, table.pred], unit, table.mass.weight)
    kinds = replace(table, truth=table.truth[sample], pred=table.pred[sample])
    return lambda times: kinds.grades(scale, times @ totals)


def _values(metrics: Metrics, table: Decisions, unit: Ints, times: Floats, of: Evidence) -> Floats:
    """(metrics, variants): each metric under each set of multipliers."""
    values, size = np.empty((len(metrics), len(times))), max(BLOCK // len(of.labels), 1)
    kinds = [
        (Reads.CLASSES if m.reads is Reads.CLASS else m.reads, m.average == "samples")
        for m in metrics
    ]
    for kind in set(kinds):
        reads, by_row = kind
        rows = of.sets_for("samples", table) if by_row and isinstance(table, LabelSets) else table
        reweigh = _reweigh(reads, rows, unit, of.scale)
        for start in range(0, len(times), size):
            read = reweigh(times[start : start + size])
            own = read.take(of.positive or 0) if isinstance(read, Counts) else None
            for metric, out, its in zip(metrics, values, kinds, strict=True):
                if its == kind:
                    given = own if metric.reads is Reads.CLASS else read
                    if metric.average and isinstance(read, Counts):
                        given = of.for_average(metric.average, read)
                    out[start : start + size] = metric(given)
    return values


def resampled(metrics: Metrics, models: Sequence[Evidence], seed: int) -> list[Resampled | None]:
    """The bootstrap of one model's metrics, or of their differences between two."""
    tables = [model.decisions for model in models if model.decisions is not None]
    evidence, old, rng = models[0], tables[0], design.generator(seed)
    classes = len(evidence.labels)
    keys = [key for table in tables for key in _keys(table)]
    units = Units.of(old.mass, keys, int(np.clip(BUDGET // classes, *UNITS)), rng)
    changed = differing_rows(old, tables[1]) if tables[1:] else ~old.right
    imagined = _imagined(old, changed, evidence)
    draws = int(np.clip(BUDGET // max(classes, len(units.trials) // 4), *DRAWS))
    bootstrap = Bootstrap.of(units.trials, len(imagined.mass), draws, rng)
    values = [
        _values(metrics, *_pieces(units, t, imagined), bootstrap.times, evidence) for t in tables
    ]
    return [
        bootstrap.contrast(own, math.isfinite(metric.range[1]), old.mass)
        for metric, own in zip(metrics, np.stack(values, axis=1), strict=True)
    ]


def _by_kind(old: Evidence, new: Evidence) -> tuple[Evidence, Evidence]:
    """Rows that both models treat alike as one cell, where each such kind is resampled whole."""
    was, now, size = old.decisions, new.decisions, len(old.labels) + 1
    if not (isinstance(was, Pairs) and isinstance(now, Pairs)) or size**3 > UNITS[1]:
        return old, new
    mass, row = merge_alike(was.mass, [(key, size) for key in (was.truth, was.pred, now.pred)])
    was, now = (
        replace(own, truth=own.truth[row], pred=own.pred[row], mass=mass) for own in (was, now)
    )
    return replace(old, decisions=was), replace(new, decisions=now)


def paired(old: Evidence, new: Evidence, metrics: Metrics, seed: int) -> Contrasts:
    old, new = _by_kind(old, new)
    was, now = (model.decisions for model in (old, new) if model.decisions is not None)
    found: Contrasts = {
        m.name: None if m.average and old.background else _mcnemar(m, was, now, old.positive)
        for m in metrics
    }
    if rest := [metric for metric in metrics if found[metric.name] is None]:
        found.update(zip((m.name for m in rest), resampled(rest, [old, new], seed), strict=True))
    return found
