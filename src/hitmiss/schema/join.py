"""Putting the rows of two tables side by side: the columns of ids, and matching by position."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

import pyarrow as pa

from hitmiss.advice import option
from hitmiss.errors import InputError, counted, quoted
from hitmiss.io.buffers import from_texts, whole
from hitmiss.io.formats.values import from_values
from hitmiss.io.ids import id_hashes, id_texts
from hitmiss.io.inputs import Input, InputBatch
from hitmiss.io.names import Kind, meaning, squashed
from hitmiss.schema.roles import select

_BETWEEN = "\x1f"  # the parts of an id of several columns


def id_columns(table: Input, name: str) -> tuple[str, ...]:
    """The id's columns. One file may call "id" what the other calls "ID"."""
    names = []
    for piece in [name] if name in table.columns else name.split(","):
        alike = [column for column in table.columns if squashed(column) == squashed(piece)]
        names.append(alike[0] if piece not in table.columns and len(alike) == 1 else piece)
    return select([table], names, option("id")).columns


def key_texts(columns: Mapping[str, pa.Array], names: Sequence[str]) -> pa.Array:
    """Each row's id as one text; null if any part of it is missing."""
    texts = [id_texts(columns[name]) for name in names]
    if len(texts) == 1:
        return texts[0]
    import pyarrow.compute as pc

    return pc.binary_join_element_wise(*texts, from_texts([_BETWEEN])[0])


def shown_id(columns: Sequence[pa.Array], row: int) -> str:
    """One row's id, for a message."""
    texts = [id_texts(column[row : row + 1])[0].as_py() for column in columns]
    return quoted("" if None in texts else ", ".join(texts).replace(_BETWEEN, ", "))


def gathered(batches: Iterable[InputBatch]) -> InputBatch:
    """These batches as one."""
    batches = list(batches)
    starts = [0, *accumulate(batch.rows for batch in batches)]
    columns = {
        name: _concatenated([p.columns[name] for p in batches]) for name in batches[0].columns
    }
    if batches[0].source != batches[-1].source:
        source = f"{batches[0].source} and the files after it"
        return InputBatch(source, "row", columns, starts[-1], lambda row: row + 1)
    lines = [batch.line for batch in batches]

    def line(row: int) -> int:
        at = bisect_right(starts, row) - 1
        return lines[at](row - starts[at])

    return InputBatch(batches[0].source, batches[0].unit, columns, starts[-1], line)


def _concatenated(arrays: Sequence[pa.Array]) -> pa.Array:
    if len({array.type for array in arrays}) > 1:  # JSON and workbooks may change type midway
        return from_values([value for array in arrays for value in array.to_pylist()])
    return whole(pa.chunked_array(arrays))


def side_by_side(
    streams: Mapping[str, Iterator[InputBatch]], names: Mapping[str, str], advice: str
) -> Iterator[dict[str, InputBatch]]:
    """Streams of equal length, cut at the same rows. `advice` may name the `{first}` odd row."""
    waiting = {key: next(stream, None) for key, stream in streams.items()}
    done = 0
    while len(batches := {key: batch for key, batch in waiting.items() if batch}) == len(streams):
        size = min(batch.rows for batch in batches.values())
        yield {key: batch.cut(0, size) for key, batch in batches.items()}
        done += size
        for key, batch in batches.items():
            waiting[key] = (
                batch.cut(size, batch.rows) if size < batch.rows else next(streams[key], None)
            )
    if batches:
        longer, short = next(iter(batches)), next(key for key in streams if key not in batches)
        total = done + batches[longer].rows + sum(batch.rows for batch in streams[longer])
        advice = advice.replace("{first}", batches[longer].where(0))
        raise unequal(names[longer], total, names[short], done, advice)


def unequal(one: str, rows: int, other: str, others: int, advice: str) -> InputError:
    return InputError(f"{one} has {counted(rows, 'row')}, but {other} has {others:,}.\n{advice}")


def shared_ids(left: Input, right: Input, taken: Sequence[str]) -> list[tuple[str, str]]:
    """The columns that both tables have and that could identify a row."""
    if not (left.named and right.named):
        return []
    theirs = {squashed(column): column for column in right.columns}
    found = []
    for column in left.columns:
        other = theirs.get(squashed(column))
        if other is None or column in taken or other in taken or left.is_list(column):
            continue
        distinct = len(left.labels(column)) >= 0.9 * left.head.rows
        if meaning(column).kind is Kind.ID or (distinct and not left.has_fractions(column)):
            found.append((column, other))
    return found


def in_step(
    pairs: Iterable[dict[str, InputBatch]], left: Input, right: Input, ids: tuple[str, str]
) -> Iterator[dict[str, InputBatch]]:
    """Pass on rows paired by position, unless a shared column shows that they are out of order."""
    column, other = ids
    is_id = meaning(column).kind is Kind.ID and column not in left.unnamed and column != "index"
    problem, balance = None, 0
    for batches in pairs:
        one, two = batches[left.key], batches[right.key]
        ours, theirs = id_hashes(one.columns[column])[0], id_hashes(two.columns[other])[0]
        balance += int(ours.sum()) - int(theirs.sum())
        if problem is None and (ours != theirs).any():
            row = int((ours != theirs).argmax())
            mine, yours = shown_id([one.columns[column]], row), shown_id([two.columns[other]], row)
            problem = InputError(
                f"the rows are not in the same order: {quoted(column)} is {mine} in "
                f"{one.where(row)}, but {yours} in {two.where(row)}.\n"
                f"Use {option('id', column)} to match rows on it, or remove that column "
                "from one table to match them by position."
            )
            if is_id:
                raise problem
        yield batches
    # Any other column speaks only if it has the same values in both.
    if problem and balance % 2**64 == 0:
        raise problem
