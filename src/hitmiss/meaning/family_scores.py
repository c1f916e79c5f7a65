"""Which class each score column is of, before the classes are merged into families."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.errors import InputError, listed, quoted
from hitmiss.meaning import binding
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.families import MergedScores
from hitmiss.meaning.score_order import Positions, check_order
from hitmiss.schema.label_map import LabelMap
from hitmiss.schema.names import ClassIndex, namings
from hitmiss.schema.spelling import match


def _by_name(names: Sequence[str], known: Sequence[str], rules: LabelMap) -> list[str] | None:
    """A column of a class without rows is named as the others are, or else as a pattern has it."""
    found = list(map(ClassIndex(known).find, names))
    ways = [own[0] for own in found if own]
    ways = ways or [w for name in names for w in namings(name) if rules.patterns_of(w.name)][-1:]
    owners = []
    for name, own in zip(names, found, strict=True):
        if not (own or (ways and name.startswith(ways[0].before) and name.endswith(ways[0].after))):
            return None
        owners.append(
            own[1] if own else name.removeprefix(ways[0].before).removesuffix(ways[0].after)
        )
    return owners if len(set(owners)) == len(owners) else None


def column_owners(
    part: Part, settings: Settings, classes: Sequence[str], rules: LabelMap
) -> list[str] | None:
    """The class of each column. None if they can only be the families' own, or nobody's.

    `classes` are in the order that columns without names follow.
    """
    names, families = settings.scores, set(rules.family_of(classes).values())
    if not names or (len(names) == 1 and not settings.multilabel):
        return None
    known = list(dict.fromkeys([*classes, *rules.names, *rules.families]))
    owners = _by_name([name for name in names if name], known, rules)
    if owners and set(classes) <= set(owners):
        return owners
    if len(names) != len(classes) and owners and families <= {*rules.family_of(owners).values()}:
        return owners
    try:
        columns = binding.bind_columns(names, classes, settings.labels is not None)
    except InputError:
        if names[0] is None and len(names) != len(families):
            raise
        return None
    if isinstance(rows := part.scores, ScoreRows) and rows and not settings.multilabel:
        keys = part.keys
        labels = [*distinct_labels(keys.truth), *distinct_labels(keys.pred)]
        place = match(labels, classes, settings.exact_labels)
        pred = None if keys.pred is None else keys.pred.translate(place)
        check_order(Positions(rows, classes, columns, keys.truth.translate(place), pred, settings))
    return [classes[columns.index(column)] for column in range(len(names))]


def _thresholds(settings: Settings, groups: Mapping[str, Sequence[int]]) -> Settings:
    if not isinstance(levels := settings.threshold, tuple):
        return settings
    for name, columns in groups.items():
        if len({levels[column] for column in columns}) > 1:
            raise InputError(
                f"the labels of the family {quoted(name)} have different thresholds.\n"
                f"Give {option('threshold')} one for each family."
            )
    return replace(settings, threshold=tuple(levels[columns[0]] for columns in groups.values()))


def merged_columns(
    part: Part, settings: Settings, owners: Sequence[str], family: Mapping[str, str]
) -> tuple[Settings, MergedScores | None]:
    """The settings with a column for each family; and how to make those, if any has several."""
    if len({family[owner] for owner in owners}) == len(owners):
        return replace(settings, scores=tuple(family[owner] for owner in owners)), None
    groups: dict[str, list[int]] = {}
    for column in sorted(range(len(owners)), key=owners.__getitem__):  # a sum has one order
        groups.setdefault(family[owners[column]], []).append(column)
    settings = replace(_thresholds(settings, groups), scores=tuple(groups))
    merged = MergedScores(tuple(owners), tuple(map(tuple, groups.values())), added=False)
    if not part.scores:
        return settings, merged
    if not isinstance(rows := part.scores, ScoreRows):
        raise InputError(
            f"there were too many scores to keep, so those of {listed(owners, 3)} cannot be "
            f"merged.\nCount the rows again with {option('label_map')}."
        )
    extent, width = rows.extent(), len(owners)
    shares = binding.within_unit(extent) and binding.sums_to(1, extent, width)
    percent = extent.low >= 0 and binding.sums_to(100, extent, width)
    merged = replace(merged, added=(shares or percent) and not settings.multilabel)
    if merged.added and shares:
        extent = replace(rows, values=merged.of(rows.values)).extent()
        whole = binding.within_unit(extent) and binding.sums_to(1, extent, len(groups))
        merged = replace(merged, rescaled=not whole)
    return settings, merged
