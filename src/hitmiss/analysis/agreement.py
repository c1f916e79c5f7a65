"""`agreement`: do the raters, people or models, agree?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.requirements import SYNTAX, parse, several
from hitmiss.analysis.slicing.bins import Slicing, crossing
from hitmiss.counting.ratings import Panel
from hitmiss.counting.rows import Coded, slicing_columns
from hitmiss.errors import InputError, counted, joined, listed, nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.io.buffers import from_numpy, to_numpy
from hitmiss.keywords import public
from hitmiss.measures import raters as measures
from hitmiss.measures.registry import lookup
from hitmiss.options.raters import AgreementOptions
from hitmiss.render.cells import points
from hitmiss.results.agreement import (
    Agreement,
    AgreementSlice,
    DisputedItem,
    RaterPair,
    RaterResult,
)
from hitmiss.results.parts import Check, Finding, Provenance
from hitmiss.schema.ratings import Ratings, read_ratings
from hitmiss.schema.request import make_request
from hitmiss.schema.spelling import as_number, in_order
from hitmiss.stats.design import Level

PAIRED_RATERS = 20  # with more, only the busiest are compared pair by pair
SHOWN_CLASSES = 26
MOST_SLICES = 200
RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's (2004) customary limits


def _items(panel: Panel) -> int:
    return round(float(panel.mass.rows @ (panel.size > 0)))


def _in_order(ratings: Ratings, declared: bool) -> Ratings:
    """With the classes from lowest to highest."""
    if declared or None not in map(as_number, ratings.labels):
        return ratings
    if not set(ratings.labels) <= set(grades := ratings.origin.grades):
        raise InputError(
            f"the order of the classes {listed(ratings.labels)} is not known.\n"
            f"List them from lowest to highest with {option('labels')}."
        )
    labels = [grade for grade in grades if grade in ratings.labels]
    places = np.array([labels.index(label) for label in ratings.labels])
    panel = replace(ratings.panel, label=places[ratings.panel.label])
    return ratings._replace(panel=panel, labels=labels)


def _rater(ratings: Ratings, rater: int, level: Level) -> RaterResult:
    own, among, mass = measures.against_others(ratings.panel, rater)

    def mean(values: Floats, at: Level, floor: float = 0) -> Estimate:
        known = ~np.isnan(values)
        return measures.mean_estimate(values[known], mass.take(known), at, floor)

    gap = mean(own - among, level, -1)
    if gap.value is None:
        gap = Estimate(None, reason="none of its items has two other ratings")
    # Bonferroni's correction, since any rater might have been the one.
    strict = Level(1 - (1 - level.confidence) / len(ratings.raters))
    apart = (gap.high or 0) < 0 and (mean(own - among, strict, -1).high or 0) < 0
    return RaterResult(round(float(mass.rows.sum())), mean(own, level), gap, apart)


def _pairs(ratings: Ratings, load: list[int], level: Level) -> dict[str, dict[str, RaterPair]]:
    panel, names = ratings.panel, ratings.raters
    busiest = sorted(np.argsort(np.negative(load), kind="stable")[:PAIRED_RATERS].tolist())
    columns = {names[rater]: panel.column(rater) for rater in busiest}
    pairs: dict[str, dict[str, RaterPair]] = {name: {} for name in columns}
    for (one, own), (other, theirs) in combinations(columns.items(), 2):
        first, second, mass = panel.crossed(own, theirs)
        if len(mass):
            kappa = measures.cohen_kappa(first, second, panel.classes, mass, level)
            pairs[one][other] = pairs[other][one] = RaterPair(round(float(mass.rows.sum())), kappa)
    return pairs


def _coincidences(ratings: Ratings) -> dict[str, dict[str, float]]:
    """Krippendorff's matrix, for the classes that are most often disputed."""
    panel, (cell, label, raters, _) = ratings.panel, ratings.panel.counts
    partners = (panel.size - 1).clip(1)
    shown = np.arange(panel.classes)
    if len(shown) > SHOWN_CLASSES:
        disputes = panel.by_class(raters * (panel.size[cell] - raters) / partners[cell])
        shown = np.sort(np.argsort(-disputes, kind="stable")[:SHOWN_CLASSES])
        kept = np.isin(label, shown)
        cell, label, raters = cell[kept], shown.searchsorted(label[kept]), raters[kept]
    counts = np.zeros((len(shown), len(panel.mass)))
    counts[label, cell] = raters
    scale = panel.mass.rows.sum() / panel.mass.weight.sum()
    weighted = counts * (scale * panel.mass.weight / partners)
    matrix = weighted @ counts.T
    counts -= 1  # a rating is no partner of its own
    np.fill_diagonal(matrix, np.einsum("ij,ij->i", weighted, counts))
    names = [ratings.labels[place] for place in shown.tolist()]
    rows = zip(names, matrix.round(9).tolist(), strict=True)
    return {name: dict(zip(names, row, strict=True)) for name, row in rows}


def _disputed(ratings: Ratings, top: int, ordinal: bool) -> tuple[DisputedItem, ...]:
    """By the pairs of ratings that differ, or their squared distances, for each rating."""
    panel, (cell, label, raters, _) = ratings.panel, ratings.panel.counts
    heat = panel.disagreement * (panel.size - 1)
    if ordinal:
        off = label - (panel.by_cell(raters * label) / panel.size.clip(1))[cell]
        heat = panel.by_cell(raters * np.square(off))
    heat = heat.round(9) * (panel.mass.weight > 0)
    least = max(np.sort(heat)[-top:][0], 1e-9)
    items = np.flatnonzero((heat >= least)[ratings.cell])
    if ratings.ids is not None:  # so that ties do not follow the order of the lines
        import pyarrow.compute as pc

        items = items[to_numpy(pc.sort_indices(ratings.ids.take(from_numpy(items))))]
    items = items[np.argsort(-heat[ratings.cell[items]], kind="stable")[:top]]
    starts, stops = (cell.searchsorted(ratings.cell[items], side) for side in ("left", "right"))
    return tuple(
        DisputedItem(name, {ratings.labels[label[at]]: int(raters[at]) for at in range(*span)})
        for name, *span in zip(ratings.names(items), starts, stops, strict=True)
    )


def _as_typed(column: Coded) -> Slicing:
    used = {str(column.values[code] or ""): column.values[code] for code in np.unique(column.codes)}
    names = tuple(in_order(used))
    return Slicing(column.translate({used[name]: at for at, name in enumerate(names)}), names)


def _slices(ratings: Ratings, level: Level, ordinal: bool) -> dict[str, dict[str, AgreementSlice]]:
    found: dict[str, dict[str, AgreementSlice]] = {}
    for column, columns in slicing_columns(ratings.by, ratings.groupings).items():
        slicing = crossing(column, [_as_typed(ratings.by[name]) for name in columns])
        if len(names := slicing.names) > MOST_SLICES:
            raise InputError(
                f"{quoted(column)} has {len(names):,} values, and {option('by')} takes at most "
                f"{MOST_SLICES}.\nGroup them first."
            )
        panels = {
            value: ratings.panel.select(slicing.codes == at) for at, value in enumerate(names)
        }
        found[column] = {
            value: AgreementSlice(_items(own), measures.coefficients(own, level, ordinal))
            for value, own in panels.items()
        }
    return found


def _verdict(metrics: Mapping[str, Estimate], raters: Mapping[str, RaterResult]) -> str:
    ordinal = "ordinal_alpha" in metrics
    alpha = metrics["ordinal_alpha" if ordinal else "krippendorff_alpha"]
    if alpha.value is None:
        return "Every rating is of one class, so agreement cannot be told from chance."
    low, high = alpha.low, alpha.high
    if low is None or high is None:
        lead = "There are too few clusters to judge the raters' agreement"
    elif low >= TENTATIVE:
        lead = f"The raters agree {'well' if low >= RELIABLE else 'enough for tentative use'}"
    elif low <= 0:
        lead = "The raters are not shown to agree beyond chance"
    else:
        lead = f"The raters agree beyond chance, but {'not' if high < TENTATIVE else 'perhaps not'}"
        lead += " enough to rely on"
    text = (
        f"{lead}: {'ordinal ' * ordinal}alpha is {alpha}, "
        f"where {RELIABLE} is the usual aim. Two raters choose the same class "
        f"{metrics['percent_agreement']:.0%} of the time."
    )
    apart = {name: float(rater.gap) for name, rater in raters.items() if rater.stands_apart}
    if not apart:
        return text
    worst = min(apart, key=apart.__getitem__)
    return (
        f"{text} {quoted(worst)} stands {'furthest ' * (len(apart) > 1)}apart, agreeing with the "
        f"others {points(-apart[worst]):.1f} points less than they do with one another."
    )


def _findings(ratings: Ratings, metrics: Mapping[str, Estimate]) -> Iterator[Finding]:
    panel = ratings.panel
    pool = panel.shares
    if 0.85 <= (most := pool.max()) < 1:
        yield Finding(
            "one_class_dominates",
            f"{most:.0%} of the ratings are {quoted(ratings.labels[int(pool.argmax())])}. Percent "
            "agreement and AC1 mostly reflect that class, and alpha and kappa the others.",
        )
    given = np.bincount(panel.label, panel.mass.rows[panel.cell])
    once = [ratings.labels[at] for at in np.flatnonzero(given == 1).tolist()]
    if once and given.max() >= 10:
        text = f"Given only once: {listed(once, 3)}. A slip of typing counts as a disagreement."
        yield Finding("class_used_once", text, "note")
    if reason := metrics["percent_agreement"].reason:
        yield Finding("no_intervals", f"There are no intervals: {reason}.")
    if lone := panel.mass.rows @ (panel.size == 1):
        text = f"{counted(lone, 'item')} had only one rating, which can neither agree nor disagree."
        yield Finding("rated_once", text, "note")
    if blank := panel.mass.rows @ (panel.size == 0):
        yield Finding("rows_dropped", f"{counted(blank, 'item')} had no rating at all.", "note")
    if read := sorted(ratings.respelled.items()):
        pairs = [f"{quoted(v)} as {quoted(label) if label else 'a gap'}" for v, label in read[:6]]
        yield Finding("labels_reconciled", f"Ratings were read so: {joined(pairs)}.", "note")
    if len(ratings.raters) > PAIRED_RATERS:
        text = f"Pairs are given for the {PAIRED_RATERS} raters with the most ratings."
        yield Finding("pairs_limited", text, "note")


def _checks(texts: Any, metrics: Mapping[str, Estimate], items: int) -> Iterator[Check]:
    # Each has a kappa's range, which is all that a requirement needs to know.
    own = {name: replace(lookup("kappa"), name=name) for name in metrics}
    for text in several(texts):
        found = SYNTAX.fullmatch(text)
        if found and (found["label"] or found["name"].lower() not in (*own, "rows")):
            raise InputError(
                f"the requirement {quoted(text)} is not about one of the coefficients.\n"
                + nearest(found["name"], own)
            )
        requirement = parse(text, own)
        yield requirement.check(metrics.get(requirement.name, Estimate(items)))


@public
def agreement(data: Any, **options: Unpack[AgreementOptions]) -> Agreement:
    """Measure how far several raters agree. Ratings may have gaps.

    Example:
        >>> ratings = {"ann": list("yynnyn"), "bo": list("yynnnn"), "cy": list("yynnyn")}
        >>> round(hm.agreement(ratings)["percent_agreement"], 2)
        0.89

    Args:
        data: A frame, a path, a dict of each rater's ratings, or a matrix with a row for each item.

    Raises:
        InputError: The input is bad: it has one rater, say, or an item rated twice by one.
    """
    level, ordinal, top = (
        Level(options["confidence"], intervals=options["intervals"]),
        options["ordinal"],
        options["top"],
    )
    if not isinstance(top, int | np.integer) or top < 0:
        raise InputError(f"{option('top')} is {top!r}.\nGive a whole number, 0 or more.")
    reading: Any = {**options, "data": data}
    request = make_request(None, reading.pop("y_pred", None), None, reading)
    ratings = read_ratings(request, options["raters"], options["rater"])
    if not ratings.panel.mass.weight @ ratings.panel.paired:
        raise InputError(
            f"{measures.NO_PAIRS}{' and any weight' * bool(request.weight)}, so there is nothing "
            "to compare.\nHave some items rated by several raters, under one id."
        )
    ratings = _in_order(ratings, request.labels is not None) if ordinal else ratings
    panel = ratings.panel
    metrics = measures.coefficients(panel, level, ordinal)
    raters = {name: _rater(ratings, at, level) for at, name in enumerate(ratings.raters)}
    weights = "frequency" if request.frequency_weights else "sampling"
    return Agreement(
        items=_items(panel),
        ratings=round(float(panel.size @ panel.mass.rows)),
        labels=tuple(ratings.labels),
        provenance=Provenance(
            ratings.origin,
            float(level.confidence),
            weights=weights if request.weight else None,
            clustered=request.cluster is not None,
            filtered=ratings.filtered,
            intervals=level.intervals,
        ),
        verdict=_verdict(metrics, raters),
        metrics=metrics,
        raters=raters,
        pairs=_pairs(ratings, [rater.items for rater in raters.values()], level),
        coincidences=_coincidences(ratings),
        disputed=_disputed(ratings, top, ordinal) if top else (),
        slices=_slices(ratings, level, ordinal),
        findings=tuple(_findings(ratings, metrics)),
        checks=tuple(_checks(options["require"], metrics, _items(panel))),
    )
