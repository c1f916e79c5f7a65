"""A table of ratings, with a column for each rater or a line for each rating, read into memory."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.counting.cells import number_cells, pruned
from hitmiss.counting.mass import Mass
from hitmiss.counting.ratings import Panel
from hitmiss.counting.rows import Coded, Groupings, Origin
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.io import cells
from hitmiss.io.buffers import nulls, to_numpy
from hitmiss.io.ids import id_hashes, row_hashes
from hitmiss.io.inputs import DATA, InputBatch, TableInput
from hitmiss.io.names import squashed
from hitmiss.schema import checks, encode, join
from hitmiss.schema.batches import MAX_WEIGHT
from hitmiss.schema.columns.raters import named, one_column, rating_columns
from hitmiss.schema.crossing import columns_in, groupings
from hitmiss.schema.label_map import LabelMap
from hitmiss.schema.request import Request
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.spelling import as_number, by_spelling, in_order, match, rating_gaps, spelling
from hitmiss.schema.transforms.filters import plan_stage, several
from hitmiss.schema.votes import rater_columns

MOST_CLASSES = 10_000
FEWEST_ODD = 10  # ratings in words of its own, before a column is taken for no rater
LONG_NAME = 30  # characters


class Ratings(NamedTuple):
    panel: Panel
    cell: Ints  # of each item
    raters: Sequence[str]
    labels: Sequence[str]
    by: Mapping[str, Coded]  # for each cell
    names: Callable[[Ints], list[str]]  # of some items: their ids, or else their lines
    ids: pa.Array | None
    respelled: Mapping[str, str | None]  # None for a mark that was read as a gap
    filtered: int
    origin: Origin
    groupings: Groupings


def _classes(typed: Sequence[Any], request: Request) -> tuple[list[str], dict[Any, int]]:
    """Of several spellings of a class, the shortest is its name."""
    exact, labels = request.exact_labels, checks.class_list(request.labels)
    gaps = rating_gaps(typed, labels, exact)
    values = [value for value in typed if value is not None and value not in gaps]
    fractions = sum(bool((as_number(value) or 0) % 1) for value in values[:200] if len(value) < 25)
    if len(values) > MOST_CLASSES or fractions > 20:
        raise InputError(
            f"the ratings have {len(values):,} different values ({listed(values, 3)}), so they "
            "look like scores or ids, not classes.\nName the raters' columns, or round the scores."
        )
    family = dict(zip(values, values, strict=True))
    if request.label_map:
        rules = LabelMap(request.label_map, values, exact)
        rules.check_used([*values, *(labels or ())])
        family, values = (found := rules.family_of(values)), list(dict.fromkeys(found.values()))
        if labels and not rules.are_families(labels):
            labels = tuple(dict.fromkeys(rules.family_of(labels).values()))
    if labels is None:
        longest_first = sorted(values, key=lambda value: (len(value), value), reverse=True)
        names = {value if exact else spelling(value): value for value in longest_first}
        labels = tuple(in_order(names.values()))
    known = match(values, labels, exact)
    if unlisted := [value for value in values if value not in known]:
        raise InputError(
            f"the ratings hold {listed(unlisted)}, but the labels given are {listed(labels)}.\n"
            f"List every class with {option('labels')}, or leave that option out."
        )
    return list(labels), {value: known[name] for value, name in family.items()}


def _uses(column: Coded) -> Counter[Any]:
    counts, uses = np.bincount(column.codes), Counter[Any]()
    for code in np.flatnonzero(counts).tolist():
        uses[column.values[code]] += int(counts[code])
    return uses


def _check_classes(used: Mapping[str, Counter[Any]], known: Mapping[str, int]) -> None:
    """Stop at ids and remarks, which would lower the agreement and be shown as classes.
    `used` has the ratings of each value in each column."""
    fix = f"If they are all classes, list them with {option('labels')}."
    classes = {column: {known[v] for v in own if v in known} for column, own in used.items()}
    users = Counter(place for own in classes.values() for place in own)
    for column in sorted(used, key=lambda column: -len(classes[column])) if len(used) > 1 else ():
        rated = {v: count for v, count in used[column].items() if v in known}
        alone = [value for value in rated if users[known[value]] == 1]
        if len(alone) > 1 and sum(map(rated.__getitem__, alone)) >= max(
            FEWEST_ODD, 0.9 * sum(rated.values())
        ):
            raise InputError(
                f"{quoted(column)} holds values that no other rater uses, such as "
                f"{listed(sorted(alone), 2)}.\nLeave it out of {option('raters')}, or give its "
                f"ratings in the others' words. {fix}"
            )
    total = Counter[Any]()
    for own in used.values():
        total.update({value: count for value, count in own.items() if value in known})
    usual = [len(value) for value, count in total.items() if count > 1]
    longest = max(LONG_NAME, 3 * np.median(usual)) if usual else np.inf
    if remarks := [value for value, count in total.items() if count == 1 and len(value) > longest]:
        raise InputError(
            f"{counted(len(remarks), 'rating')} of free text would be shown among the classes, "
            f"such as {quoted(min(remarks), 60)}.\nPut a class there, or empty the cell. {fix}"
        )


def _refuse(rows: InputBatch, faulty: Bools, what: str, fix: str) -> None:
    if faulty.any():
        raise InputError(
            f"{rows.where(int(faulty.argmax()))} {what}"
            f"{f' (and {faulty.sum() - 1:,} more)' if faulty.sum() > 1 else ''}.\n{fix}"
        )


class _Items(NamedTuple):
    of_row: Ints
    first: Ints  # each item's first row
    ids: pa.Array


def _items(rows: InputBatch, columns: Sequence[str]) -> _Items:
    first = rows.columns[columns[0]]
    plain = len(columns) == 1 and pa.types.is_integer(first.type)
    coded = (first if plain else join.key_texts(rows.columns, columns)).dictionary_encode()
    _refuse(rows, nulls(coded.indices), "has no id", "Give every item one.")
    item, sample = to_numpy(coded.indices), np.empty(len(coded.dictionary), np.intp)
    sample[item[::-1]] = np.arange(rows.rows)[::-1]
    return _Items(item, sample, coded.dictionary)


def _check_once(rows: InputBatch, items: _Items) -> None:
    fix = f"Keep one line for each item, or give {option('id')} the columns that tell them apart."
    _refuse(rows, items.first[items.of_row] != np.arange(rows.rows), "rates an item twice", fix)


def _lines(
    rows: InputBatch, items: _Items, column: str, classes: Ints, exact: bool
) -> tuple[list[str], tuple[Ints, Ints, Ints]]:
    """The raters' names; and each rating's item, rater and class, in order of rater."""
    who = pruned(encode.single_labels(rows, column))
    _refuse(rows, who.translate({None: 0}) == 0, "has no rater", "Name one on every line.")
    names = in_order(map(str, who.values))
    if not exact and (alike := max(by_spelling(names).values(), key=len))[1:]:
        raise InputError(
            f"the raters {listed(alike)} may be one.\nSpell the name one way, or keep them apart "
            f"with {option('exact_labels', True)}."
        )
    rater = who.translate({name: at for at, name in enumerate(names)})
    rated = np.flatnonzero(classes >= 0)
    keys = (rater * len(items.first) + items.of_row)[rated]
    order = np.argsort(keys, kind="stable")
    rated = rated[order]
    if len(again := rated[1:][np.diff(keys[order]) == 0]):
        row = int(again.min())
        raise InputError(
            f"{quoted(names[rater[row]])} rates an item twice: again at {rows.where(row)}.\nKeep "
            f"one rating, or add to {option('id')} the column that tells the items apart."
        )
    return names, (items.of_row[rated], rater[rated], classes[rated].astype(np.intp))


def _entries(columns: Sequence[Ints]) -> tuple[Ints, Ints, Ints]:
    """Each rating's row, column and class, in order of column. A gap is -1."""
    rows = [np.flatnonzero(column >= 0) for column in columns]
    labels = [column.take(own) for column, own in zip(columns, rows, strict=True)]
    rater = np.repeat(np.arange(len(rows)), [*map(len, rows)])
    return np.concatenate(rows), rater, np.concatenate(labels, dtype=np.intp)


def _of_items(rows: InputBatch, items: _Items | None, values: Any, column: str) -> Any:
    """A column's value for each item, which all its lines must share."""
    if items is None:
        return values
    own, what = values[items.first], f"has another {quoted(column)} than its item had before"
    _refuse(rows, values != own[items.of_row], what, "Give each item one value.")
    return own


def _mass(
    rows: InputBatch, items: _Items | None, cluster: str | None, weight: str | None, counts: bool
) -> Mass:
    fold = None
    if cluster:
        hashes, absent = id_hashes(rows.columns[cluster])
        _refuse(rows, absent, f"has no value in {quoted(cluster)}", "Give every item a cluster.")
        fold = np.unique(_of_items(rows, items, hashes, cluster), return_inverse=True)[1]
    if not weight:
        return Mass.of_rows(len(items.first) if items else rows.rows, fold=fold)
    given = encode.numbers(rows, RoleColumns(DATA, (weight,)))[:, 0]
    usable = (given >= 0) & (given <= MAX_WEIGHT)
    _refuse(rows, ~usable, "has no usable weight", f"Give each one from 0 to {MAX_WEIGHT:g}.")
    _refuse(rows, counts & (given % 1 > 0), "has a fractional count", "Give whole numbers.")
    own = _of_items(rows, items, given, weight)
    return (
        Mass.of_counts(own, fold)
        if counts
        else Mass.of_rows(len(own), own / (own.max() or 1), fold)
    )


def _read(table: TableInput, columns: list[str], request: Request) -> tuple[InputBatch, int]:
    """The rows that pass the filters, and how many do not."""
    stage = plan_stage(request, [table], RoleColumns(DATA, ()), False)
    columns = [*columns, *(column for role in stage.role_columns() for column in role.columns)]
    staged = [stage.run({DATA: batch}) for batch in table.batches([*dict.fromkeys(columns)])]
    if not (kept := [each.batches[DATA] for each in staged if each.rows]):
        raise InputError(f"no row of {table.name} passes {option('filter')}.")
    return join.gathered(kept), sum(gap.count for each in staged for gap in each.gaps)


def _opened(request: Request) -> TableInput:
    table = TableInput.open(DATA, rater_columns(request.data), request.file)
    table.check_rows()
    if not table.files and len(table.columns) > max(50, table.head.rows) and table.head.rows < 50:
        raise InputError(
            f"the ratings have {counted(table.head.rows, 'row')} and {len(table.columns):,} "
            "columns.\nGive a row for each item and a column for each rater: transpose them."
        )
    return table


def read_ratings(request: Request, raters: Any, rater: Any) -> Ratings:
    table = _opened(request)
    cluster, weight = (
        one_column(table, request.cluster, "cluster"),
        one_column(table, request.weight, "weight"),
    )
    crossed = groupings([table], [str(name) for name in several(request.by)[:100]])
    by = () if request.by is None else named(table, columns_in(crossed) or request.by, "by")
    further = [*filter(None, [cluster, weight]), *by]
    layout = rating_columns(table, request, raters, rater, set(further))
    used = [*layout.ratings, *filter(None, [layout.rater]), *layout.ids]
    if len(set(used)) < len(used):
        raise InputError(f"one of {listed(used)} is given two roles.\nName different columns.")
    # Unless it is asked for, an id is only checked, since shared results should not show it.
    plain = [c for c in table.columns if squashed(c) in ("id", "item", "itemid")]
    unasked = [] if layout.ids or cluster or by else [c for c in plain if c not in used][:1]
    rows, filtered = _read(table, used + further + unasked, request)
    if unasked:
        with_id = rows.take(np.flatnonzero(~row_hashes(rows.columns[unasked[0]])[1]))
        _check_once(with_id, _items(with_id, unasked))
    typed = [encode.single_labels(rows, column) for column in layout.ratings]
    uses = dict(zip(layout.ratings, map(_uses, typed), strict=True))
    seen = dict.fromkeys(value for own in uses.values() for value in own)
    labels, known = _classes(list(seen), request)
    if request.labels is None:
        _check_classes(uses, known)
    narrow = np.min_scalar_type(-len(labels) - 1)
    ballots = [np.array([known.get(v, -1) for v in c.values], narrow).take(c.codes) for c in typed]
    items = _items(rows, layout.ids) if layout.ids else None
    names, sparse = list(layout.ratings), None
    if items and layout.rater:
        names, sparse = _lines(rows, items, layout.rater, ballots[0], request.exact_labels)
        if len(items.first) * len(names) <= 4 * len(sparse[0]):  # few enough gaps for a matrix
            matrix = np.full((len(names), len(items.first)), -1)
            matrix[sparse[1], sparse[0]] = sparse[2]
            ballots, sparse = list(matrix), None
    elif items:
        _check_once(rows, items)
    if len(names) < 2:
        raise InputError(
            f"agreement needs two raters or more, and {table.name} has only "
            f"{listed(names) or 'ids'}.\nName them with {option('raters')} or {option('rater')}."
        )
    slices = {c: encode.single_labels(rows, c) for c in by}
    slices = {c: Coded(_of_items(rows, items, s.codes, c), s.values) for c, s in slices.items()}
    mass = _mass(rows, items, cluster, weight, request.frequency_weights)
    cell: Ints = np.arange(len(mass))
    if sparse is None:
        keys = [(own + 1, len(labels) + 1) for own in ballots]
        keys += [(own.codes, len(own.values)) for own in slices.values()]
        cell, sample = number_cells(keys + ([] if mass.fold is None else [(mass.fold, len(mass))]))
        sparse = _entries([own.take(sample) for own in ballots])
        mass = mass.grouped(cell, len(sample), None if mass.fold is None else mass.fold[sample])
        slices = {column: own.take(sample) for column, own in slices.items()}
    panel = Panel(sparse[0], sparse[1], sparse[2], len(labels), mass)
    ids = items.ids if items else None

    def item_names(some: Ints) -> list[str]:
        if ids is not None:
            return [re.sub(r"[\0-\x1f]", ", ", str(ids[at].as_py())) for at in some.tolist()]
        return [rows.place(at) for at in some.tolist()]

    respelled = {v: labels[known[v]] if v in known else None for v in seen if isinstance(v, str)}
    pred = layout.ratings[0] if layout.rater else layout.ratings
    grades = cells.grades(table.head.columns[layout.ratings[0]])
    return Ratings(
        panel,
        cell,
        names,
        labels,
        slices,
        item_names,
        ids,
        {value: label for value, label in respelled.items() if value != label},
        filtered,
        Origin(table.files, pred=pred, weight=weight, cluster=cluster, grades=grades),
        crossed,
    )
