"""A role's columns as the arrays that counting needs."""

from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.advice import option, takes
from hitmiss.counting.rows import UNKNOWN, Coded
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.arrays import Bools, Floats
from hitmiss.io import cells
from hitmiss.io.buffers import from_lengths, from_numpy, holds_lists, to_numpy, unpacked
from hitmiss.io.inputs import InputBatch
from hitmiss.io.numerals import Where, looks_missing, widened
from hitmiss.io.sets import lists_as_sets
from hitmiss.schema import votes
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.spelling import as_number, spelling

FLAGS = {
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no"), 0),
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), 1),
}


def locate(batch: InputBatch, column: str) -> Where:
    """Says where a cell is. A bare array's only column goes without saying."""
    if column == batch.source:
        return batch.where
    return lambda row: f"{quoted(column)} in {batch.where(row)}"


def labels(batch: InputBatch, role: RoleColumns) -> Coded:
    """Each row's label or set of labels; None where it has none."""
    if role.form == "values":
        return single_labels(batch, role.columns[0])
    if role.form == "absent":
        return Coded(np.zeros(batch.rows, np.uint8), (None,))
    if role.voted:
        return votes.majority(ballots(batch, role), role.form == "exact_vote")
    if role.form == "lists":
        column = batch.columns[role.columns[0]]
        return lists_as_sets(Coded(*cells.label_sets(column, role.bracketed)))
    flags, missing, unknown = flag_matrix(batch, role)
    if unknown is None:
        coded = _patterns(flags, role.labels)
    else:
        marked = (*role.labels, *(UNKNOWN + label for label in role.labels))
        coded = _patterns(np.hstack([flags, unknown]), marked)
    if missing.any():
        coded = Coded(np.where(missing, len(coded.values), coded.codes), (*coded.values, None))
    if role.form == "flags":
        return coded
    sizes = np.array([1 if value is None else len(value) for value in coded.values])[coded.codes]
    if (sizes != 1).any():
        row = int((sizes != 1).argmax())
        raise InputError(
            f"{batch.where(row)} has {sizes[row]} labels set, where earlier rows have one.\n"
            f"Use {option('multilabel', True)} if a row may have any number of labels."
        )
    return Coded(*cells.merged(coded.codes, [v[0] if v else None for v in coded.values]))


def ballots(batch: InputBatch, role: RoleColumns) -> Coded:
    raters = [single_labels(batch, column) for column in role.columns]
    return votes.ballots(raters, role.labels, role.form == "exact_vote")


def single_labels(batch: InputBatch, column: str) -> Coded:
    array = batch.columns[column]
    if holds_lists(array.type):
        items, lengths = unpacked(array)
        if (lengths > 1).any():
            raise InputError(
                f"{locate(batch, column)(int((lengths > 1).argmax()))} is a list, not one value.\n"
                f"Use {option('multilabel', True)} if a row may have several labels."
            )
        array = items.take(from_numpy(np.cumsum(lengths) - 1, lengths == 0))
    return Coded(*cells.texts(array))


def numbers(batch: InputBatch, role: RoleColumns) -> Floats:
    """A matrix with a row for each row, and NaN where a value is missing."""
    first = batch.columns[role.columns[0]]
    if not isinstance(first, pa.Array):
        return widened(first.toarray() if hasattr(first, "toarray") else first)
    if role.form == "lists":
        return cells.number_rows(first, locate(batch, role.columns[0]))
    columns = [cells.numbers(batch.columns[name], locate(batch, name)) for name in role.columns]
    return columns[0][:, None] if len(columns) == 1 else np.stack(columns).T


def flag_matrix(batch: InputBatch, role: RoleColumns) -> tuple[Any, Bools, Bools | None]:
    """A dense or sparse matrix of booleans; the rows in which some flag is missing; and the flags
    that are marked as unknown, if any are."""
    first = batch.columns[role.columns[0]]
    if hasattr(first, "indptr"):
        if (bad := (first.data != 0) & (first.data != 1)).any():
            at = int(bad.argmax())
            row = int(np.searchsorted(first.indptr, at, side="right")) - 1
            raise _not_a_flag(batch.where(row), f"{first.data[at]:g}")
        return first != 0, np.zeros(batch.rows, bool), None
    if len(role.columns) > 1 or (isinstance(first, pa.Array) and not cells.is_list(first)):
        values = np.stack([_flag_column(batch, column, role.unknown) for column in role.columns]).T
        return values == 1, np.asarray((values == -1).any(axis=1)), _if_any(values == -2)
    where = locate(batch, role.columns[0])
    values = first if isinstance(first, np.ndarray) else _flag_lists(first, where)
    if role.labels and values.shape[1] != len(role.labels):
        if not np.isnan(values).all():
            raise InputError(
                f"{where(0)} has {values.shape[1]} flags, where earlier rows have "
                f"{len(role.labels)}.\nEvery row needs one for each label."
            )
        values = np.full((batch.rows, len(role.labels)), np.nan)
    flags, gaps = values == 1, values != values
    unknown = np.isin(values, [float(n) for n in map(as_number, role.unknown) if n is not None])
    if (bad := ~(flags | gaps | unknown | (values == 0))).any():
        row, column = np.argwhere(bad)[0]
        raise _not_a_flag(where(row), f"{values[row, column]:g}")
    missing = np.asarray(gaps.any(axis=1)) if gaps.any() else np.zeros(batch.rows, bool)
    return flags, missing, _if_any(unknown)


def _if_any(cells: Bools) -> Bools | None:
    return cells if cells.any() else None


def _flag_lists(array: pa.Array, where: Where) -> Floats:
    if not holds_lists(array.type):
        import pyarrow.compute as pc

        array = array.cast(pa.large_string())
        for word, digit in (("(?i)true", "1"), ("(?i)false", "0")):
            array = pc.replace_substring_regex(array, word, digit)
    return cells.number_rows(array, where)


def _flag_column(batch: InputBatch, column: str, unknown: tuple[str, ...]) -> Any:
    """1, 0, -1 where the flag is missing, or -2 where it is marked as unknown."""

    def flag(value: object) -> int:
        if isinstance(value, str) and unknown and spelling(value) in unknown:
            return -2
        return (
            -1
            if not isinstance(value, str) or looks_missing(value)
            else FLAGS.get(value.casefold(), 2)
        )

    coded = single_labels(batch, column)
    table = list(map(flag, coded.values))
    flags = np.array(table, np.int8)[coded.codes]
    if 2 in table and (flags == 2).any():
        row = int((flags == 2).argmax())
        raise _not_a_flag(locate(batch, column)(row), str(coded.values[coded.codes[row]]))
    return flags


def _not_a_flag(where: str, value: str) -> InputError:
    fix = f"Give probabilities as {option('score')}, and classes as a single column."
    if (mark := spelling(value)) in ("-1", "-100", "255"):
        fix = f"If it marks what is unknown in the truth, use {option('ignore_label', mark)}."
    return InputError(
        f"{where} holds {quoted(value)}, but with a column for each label every value is 0 or 1.\n"
        + fix
        + f" If the columns are raters, use {option('vote', True)}." * takes("vote")
    )


def _patterns(flags: Any, names: tuple[str, ...]) -> Coded:
    """The distinct rows of a matrix of booleans, as sets of names."""
    order = sorted(range(len(names)), key=names.__getitem__)
    ranked = np.array([names[at] for at in order], object)
    if hasattr(flags, "indptr"):
        flags = flags[:, order].sorted_indices()
        lists = from_lengths(from_numpy(flags.indices), np.diff(flags.indptr))
        codes, sets = cells.label_sets(lists)
        return Coded(codes, tuple(tuple(ranked[int(at)] for at in s or ()) for s in sets))
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    width = packed.shape[1]
    keys = pa.Array.from_buffers(pa.binary(width), len(packed), [None, pa.py_buffer(packed)])
    keys = keys.dictionary_encode()
    count = len(keys.dictionary)
    distinct = np.frombuffer(keys.dictionary.buffers()[1], np.uint8, count * width)
    rows, columns = np.unpackbits(distinct.reshape(count, width), axis=1)[:, order].nonzero()
    found, ends = ranked[columns].tolist(), np.cumsum(np.bincount(rows, minlength=count)).tolist()
    values = tuple(tuple(found[start:end]) for start, end in zip([0, *ends], ends, strict=False))
    return Coded(to_numpy(keys.indices), values)
