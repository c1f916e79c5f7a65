"""Under `label_map`: the mistakes that stay within a family, and those that leave it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.counting.rows import Coded
from hitmiss.counting.sets import set_sizes
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.counting.tasks import MULTICLASS
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.meaning.merging import typed_classes
from hitmiss.measures.registry import estimate_classes, lookup
from hitmiss.render.cells import percent
from hitmiss.results.report import FamilyErrors, FamilyResult, Report
from hitmiss.stats.design import Level


def _shares(
    model: CountedModel, marked: Bools, group: Ints, size: int, level: Level
) -> list[Estimate]:
    """Of each group's rows, the share that is marked; a group of `size` is left out. It is the
    miss rate of a model that misses just those, so it has that interval under every design."""
    kept, cells = group < size, model.cells
    if not kept.any():
        return [Estimate(None, reason="there is no mistake")] * size
    pred = np.where(marked, size, group)[kept]
    pairs = Pairs(size + 1, group[kept], pred, cells.mass.take(kept), model.meaning.adjusted)
    evidence = Evidence(MULTICLASS, tuple(map(str, range(size + 1))), None, pairs)
    return [own["fnr"] for own in estimate_classes(evidence, [lookup("fnr")], level)[:size]]


def _numbered(
    column: Coded, classes: Mapping[str, str], numbers: dict[frozenset[str], int]
) -> Ints:
    """Each entry's set of classes, by its number in `numbers`, which gains the new ones."""
    sets = ([value] if isinstance(value, str) else value or () for value in column.values)
    own = (frozenset(classes[label] for label in labels if label in classes) for labels in sets)
    return np.array([numbers.setdefault(each, len(numbers)) for each in own])[column.codes]


def _family_errors(model: CountedModel, level: Level) -> FamilyErrors | None:
    """None unless the truth and the model both tell some classes of a family apart."""
    meaning, keys = model.meaning, model.part.keys
    families = meaning.families
    if families is None or keys.pred is None or not meaning.decides:
        return None
    if meaning.settings.from_scores and families.scores is None:
        return None
    typed = typed_classes(keys, families, meaning.settings)
    members = {name: own for name, own in families.members.items() if len(own) > 1}
    shared = set(typed.truth.values()) & set(typed.pred.values())
    if not any(shared.intersection(own) for own in members.values()):
        return None
    cells, numbers = model.cells, dict[frozenset[str], int]()
    differs = _numbered(keys.truth, typed.truth, numbers) != _numbered(
        keys.pred, typed.pred, numbers
    )
    across = cells.wrong
    within, rows = differs & ~across, np.zeros(len(keys), np.intp)
    if meaning.settings.spans:  # a span that only one side has is in no other family
        rows += set_sizes(cells.truth) * set_sizes(cells.pred) == 0
    elif cells.unknown is not None:
        rows += set_sizes(cells.unknown) > 0
    each = {name: FamilyResult(own) for name, own in members.items() if name in meaning.labels}
    if not meaning.task.of_sets:
        size = len(meaning.labels)
        rates = (_shares(model, kind, cells.truth, size, level) for kind in (within, across))
        for name, inside, outside in zip(meaning.labels, *rates, strict=True):
            if name in each:
                each[name] = replace(each[name], within=inside, across=outside)
    (inside,), (outside,) = (_shares(model, kind, rows, 1, level) for kind in (within, across))
    (share,) = _shares(model, within, rows + ~(within | across), 1, level)
    return FamilyErrors(inside, outside, share, each)


def with_family_errors(report: Report, model: CountedModel, level: Level) -> Report:
    errors = _family_errors(model, level)
    if errors is None or (share := errors.share_within).value is None:
        return replace(report, families=errors)
    spans = model.meaning.settings.spans
    rows = "spans with the right boundaries" if spans else "rows"
    said = (
        f"Of the {rows}, {_percent(errors.across)} are in the wrong family, and "
        f"{_percent(errors.within)} more have the right family but the wrong "
        f"{model.meaning.task.noun}: {_percent(share)} of mistakes stay within a family."
    )
    return replace(report, families=errors, verdict=f"{report.verdict} {said}")


def _percent(share: Estimate) -> str:
    ends = "" if share.low is None else f" ({percent(share.low)} to {percent(share.high)})"
    return f"{percent(share.value)}{ends}"
