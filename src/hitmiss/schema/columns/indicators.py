"""Labels that come several to a row: lists of them, or a 0/1 flag for each."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from hitmiss.errors import InputError, counted, listed
from hitmiss.io.inputs import Input
from hitmiss.io.names import Kind, meaning, squashed
from hitmiss.io.numerals import looks_missing
from hitmiss.schema.columns.guess import ColumnCandidates
from hitmiss.schema.encode import FLAGS, flag_matrix
from hitmiss.schema.names import ClassIndex, classes_named_by, shared_ends
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.spelling import spelling

# "single" is lists that each hold one label. "pairs" is [0, 1] or [1, 0] in every row, which
# could be flags or the labels 0 and 1.
Shape = Literal["values", "single", "lists", "pairs", "flags"]

_INTERVAL = re.compile(r"\[[^,]*,[^,]*\)")  # as pandas.cut writes
_PRINTED_FLAGS = {"0", "1", "0.0", "1.0", "0.", "1.", "true", "false"}


def shape_of(table: Input, role: RoleColumns) -> Shape:
    """How labels are laid out, going by the first rows."""
    if len(role.columns) > 1:
        return "flags"
    column = role.columns[0]
    if not isinstance(array := table.head.columns[column], pa.Array):
        return "flags"
    if not table.is_list(column):
        return "values"
    if table.has_sets:
        return "lists"
    printed = [] if pa.types.is_nested(array.type) else table.labels(column)
    if any(map(_INTERVAL.fullmatch, printed)):
        return "values"
    sets = table.sets(column)
    lengths = set(map(len, sets))
    if lengths == {1}:
        return "values" if printed and not re.search(r"['\"]|\[\d", printed[0]) else "single"
    words = {label.casefold() for labels in sets for label in labels}
    words = (
        {"0" if spelling(word) in role.unknown else word for word in words}
        if role.unknown
        else words
    )
    if len(lengths) == 1 and words and words <= _PRINTED_FLAGS:
        return "flags" if any(len(set(labels)) < len(labels) for labels in sets) else "pairs"
    return "lists"


def width_of(table: Input, role: RoleColumns) -> int:
    """How many flags or scores a row has."""
    if len(role.columns) > 1:
        return len(role.columns)
    if not isinstance(array := table.head.columns[role.columns[0]], pa.Array):
        return int(array.shape[1])
    if not table.is_list(column := role.columns[0]):
        return 1
    widths = (max(map(len, table.sets(column, rows)), default=0) for rows in (100, None))
    return next(filter(None, widths), 0)  # the first hundred may all be missing


def is_one_hot(table: Input, role: RoleColumns) -> bool:
    flags, missing, unknown = flag_matrix(table.head, role)
    return unknown is None and bool((np.asarray(flags.sum(axis=1)).ravel()[~missing] == 1).all())


def is_flag(table: Input, column: str, share: float = 1.0, unknown: Collection[str] = ()) -> bool:
    """Whether this share of a column's first values are 0 or 1."""
    if table.is_list(column):
        return False
    if not unknown and (numbers := table.numbers(column)) is not None:
        # Writing out the probabilities of a thousand labels as text would take seconds.
        given = numbers[np.isfinite(numbers)]
        if np.count_nonzero(given % 1) > (1 - share) * len(numbers):
            return False
    coded = table.texts(column)
    values = [v for v in table.labels(column) if not looks_missing(v)]
    kinds = {v: v.casefold() in FLAGS or bool(unknown and spelling(v) in unknown) for v in values}
    known = coded.translate(kinds)
    return bool(kinds) and bool(known[known >= 0].mean() >= share)


def flag_columns(
    table: Input, taken: Collection[str], data: Input, unknown: Collection[str] = ()
) -> list[str]:
    """The columns of `table` that hold the true labels, one each."""
    free = ColumnCandidates.among(table, taken).free
    if table is not data:
        # A stray value must be reported, and not make its label vanish.
        shared = set(data.columns)
        return [c for c in free if is_flag(table, c, 0.5 if c in shared else 1, unknown)]
    flags = [column for column in free if is_flag(table, column, 0.5, unknown)]
    marked = [column for column in flags if meaning(column).kind is Kind.TRUTH]
    marked = marked or [c for c in flags if re.match(r"(?i)(y|label|target)[\s_.:-](?!pred)", c)]
    if marked:
        return marked
    plain = [column for column in flags if meaning(column).kind is None]
    others = [column for column in free if column not in plain]
    named = set(classes_named_by(others, plain))
    return [column for column in plain if column in named]


def partner_columns(
    table: Input, taken: Collection[str], labels: Sequence[str]
) -> list[tuple[str, ...]]:
    """Sets of columns that are named after the labels in one way, such as pred_a and pred_b."""
    index = ClassIndex(labels)
    groups: dict[tuple[str, str], list[str]] = {}
    for column in table.columns:
        if column not in taken and column not in table.unnamed and (found := index.find(column)):
            groups.setdefault((found[0].before, found[0].after), []).append(column)
    return [tuple(group) for group in groups.values() if len(group) > 1 or len(labels) == 1]


def varying_parts(columns: Sequence[str]) -> tuple[str, ...]:
    """Names without the whole words that they all begin or end with."""
    start, end = shared_ends(columns)
    return tuple(column[len(start) : len(column) - len(end)] for column in columns)


def own_labels(columns: Sequence[str], patterned: bool) -> tuple[str, ...]:
    """The labels that columns stand for: a and b for true_a and true_b, but not for ecg_a."""
    is_role = meaning("".join(shared_ends(columns))).kind is not None
    return varying_parts(columns) if patterned or is_role else tuple(columns)


def matched_labels(
    columns: Sequence[str], labels: Sequence[str], source: str, in_order: bool
) -> tuple[str, ...]:
    """The label that each column stands for. `in_order` lets unrelated names go by position."""
    short = dict(zip(map(squashed, varying_parts(labels)), labels, strict=True))
    parts = varying_parts(columns)
    matches = [
        classes_named_by(columns, labels),
        classes_named_by(parts, labels),
        [short.get(squashed(part)) if len(short) == len(labels) else None for part in parts],
    ]
    best = max(matches, key=lambda names: len(set(names) - {None}))
    if len(columns) == len(labels) and set(best) == set(labels):
        return tuple(name for name in best if name is not None)
    if in_order and len(columns) == len(labels) and not any(best):
        return tuple(labels)
    lacking = [label for label in labels if label not in best]
    surplus = [column for column, name in zip(columns, best, strict=True) if name is None]
    found = [f"no column for {listed(lacking)}"] if lacking else []
    found += [f"{listed(surplus)}, which the truth lacks"] if surplus else []
    raise InputError(
        f"{source} has {', and has '.join(found) or 'two columns for one label'}.\n"
        "Give each label one column on each side, or name the columns to use."
    )


def positional_labels(width: int, labels: Sequence[str], source: str) -> tuple[str, ...]:
    if width != len(labels):
        raise InputError(
            f"{source} has {counted(width, 'column')}, but there are "
            f"{counted(len(labels), 'label')}.\nIt needs one column for each label."
        )
    return tuple(labels)
