"""Parquet files, in batches whose size follows what their rows unpack to."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

# pyarrow.parquet itself also loads every remote file system.
from pyarrow._parquet import ParquetReader

from hitmiss.io.formats import limits
from hitmiss.io.formats.arrowtypes import with_int128
from hitmiss.io.formats.columnar import BATCH_BYTES, ColumnarTable, schema_fields
from hitmiss.io.formats.files import InputFile, reading
from hitmiss.io.table import HEAD_ROWS

# Arrow cannot read these into a dictionary.
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
# When the footer does not tell how long the texts are, a batch starts small and grows to this.
_UNSURE_ROWS = 2**15
_WIDE = 64  # columns
_LABEL_BYTES = 16  # with the four that give a text's length


def parquet_table(source: InputFile) -> ColumnarTable:
    with reading(source.name, "Parquet file"):
        metadata, fields = _described(source)
        # A nested column is stored as several.
        ends = np.cumsum([0, *(_stored_columns(kind) for _, kind in fields)]).tolist()
        rows = np.cumsum([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)])

        def scan(groups: range, tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
            stored = [at for top in tops for at in range(ends[top], ends[top + 1])]
            with reading(source.name, "Parquet file"):
                count = 0
                for batch in _batches(source, metadata, groups, stored, size):
                    count += batch.num_rows
                    yield batch.columns
                if len(groups) == len(rows) and count != metadata.num_rows:
                    raise ValueError(f"{count} of {metadata.num_rows} rows are there")
            if len(stored) > _WIDE and source.size > BATCH_BYTES:
                pa.default_memory_pool().release_unused()  # it has held a page of every column

        every = range(len(rows))
        first = every[: np.searchsorted(rows, HEAD_ROWS) + 1]
        return ColumnarTable(
            source.name, fields, partial(scan, every), metadata.num_rows, True, partial(scan, first)
        )


def _opened(file: pa.NativeFile, **options: Any) -> Any:
    reader = ParquetReader()
    # Each column has a buffer of its own, which grows to fit its pages.
    reader.open(file, buffer_size=2**16, pre_buffer=False, arrow_extensions_enabled=True, **options)
    return reader


def _described(source: InputFile) -> tuple[Any, list[tuple[str, pa.DataType | None]]]:
    """The footer, and each column's name and type."""
    try:
        reader = _opened(source.file())
        return reader.metadata, schema_fields(reader.schema_arrow)
    except pa.ArrowNotImplementedError:
        # Polars notes its 128-bit integers in a schema that Arrow refuses, but can do without.
        with source.file() as file:
            length = int.from_bytes(file.read_at(4, source.size - 8), "little") + 8
            footer = file.read_at(length, source.size - length)
    reader = _opened(pa.BufferReader(b"PAR1" + footer.replace(b"ARROW:schema", b"ARROW:unused")))
    fields = schema_fields(reader.schema_arrow)
    return reader.metadata, [(name, with_int128(kind)) for name, kind in fields]


def _stored_columns(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_stored_columns(kind.field(at).type) for at in range(kind.num_fields)) or 1


def _batches(
    source: InputFile, metadata: Any, groups: range, stored: Sequence[int], size: int
) -> Iterator[pa.RecordBatch]:
    """At most `size` rows at a time. Text is read as a dictionary wherever that is cheap."""
    texts = {at for at in stored if metadata.schema.column(at).physical_type == "BYTE_ARRAY"}
    coded = set(texts)
    stops, rows = list[int](), 0
    for group in map(metadata.row_group, groups):
        row_bytes = 1.0
        for at in stored:
            chunk = group.column(at)
            stops += [rows + round(share * group.num_rows) for share in _stops(source, chunk)]
            row_bytes += _row_bytes(source, chunk, metadata.schema.column(at), group.num_rows)
            # A dictionary keeps growing until its row group ends.
            large = chunk.total_uncompressed_size > BATCH_BYTES
            if at in coded and (large or _varied(chunk) or _DELTAS.intersection(chunk.encodings)):
                coded.remove(at)
        size = max(1, min(size, int(BATCH_BYTES / row_bytes)))
        rows += group.num_rows
    stops, done = sorted([*stops, rows + size]), 0
    reader = _opened(
        source.file(), metadata=metadata, read_dictionary=coded, page_checksum_verification=True
    )
    step = size if coded == texts else 1
    # Arrow cannot take a dictionary inside a list across row groups.
    nested = any("." in metadata.schema.column(at).path for at in coded)
    for some in [[group] for group in groups] if nested else [groups]:
        for batch in reader.iter_batches(step, some, stored):
            batch.validate(full=True)
            if coded != texts:
                fits = BATCH_BYTES * batch.num_rows // (batch.get_total_buffer_size() + 1)
                step = max(1, min(size, _UNSURE_ROWS, 8 * step, fits))
                done += batch.num_rows
                following = stops[bisect(stops, done, hi=len(stops) - 1)]
                reader.set_batch_size(max(1, min(step, following - done)))
            yield batch


def _varied(chunk: Any) -> bool:
    """Whether its writer kept no dictionary of texts too long for labels, such as times or ids."""
    long = chunk.total_uncompressed_size > max(_LABEL_BYTES * chunk.num_values, 2**20)
    return long and not chunk.has_dictionary_page


def _row_bytes(source: InputFile, chunk: Any, column: Any, rows: int) -> float:
    """What a row of a column takes on average, once the column is known to be within the limits."""
    size = max(chunk.total_uncompressed_size, max(8, column.length) * chunk.num_values) / (
        rows or 1
    )
    limits.check_unpacked(size, limits.ROW_BYTES, "rows", source.name, limits.NARROWER)
    return float(size)


def _stops(source: InputFile, chunk: Any) -> Iterator[float]:
    """The shares of a large chunk at which a batch must end, since long values may be neighbours.

    Arrow does not say what each page unpacks to, so this reads the pages' headers.
    """
    if chunk.total_uncompressed_size <= limits.PAGE_BYTES:
        return
    fix = "Save it with smaller pages, or without its longest values."
    held = values = 0
    at = chunk.dictionary_page_offset or chunk.data_page_offset
    end = at + chunk.total_compressed_size
    with source.open() as file:
        while at < end:
            file.seek(at)
            header = _thrift_numbers(file)
            limits.check_unpacked(header.get(2, 0), limits.PAGE_BYTES, "a page", source.name, fix)
            held, values = held + header.get(2, 0), values + header.get(5, 0) + header.get(8, 0)
            if held > BATCH_BYTES:
                held = 0
                yield values / max(chunk.num_values, 1)
            at = file.tell() + abs(header.get(3, 0))


def _thrift_numbers(file: Any, depth: int = 0) -> dict[int, int]:
    """Read past a struct in Thrift's compact form, and give its integers by field number.

    An inner struct gives its first, which in a page's header is the number of values.
    """
    numbers, field = {}, 0
    while tag := _byte(file):
        field, kind = field + (tag >> 4), tag & 15
        if tag < 16 or kind not in (1, 2, 4, 5, 6, 8, 12) or depth > 2:
            raise ValueError("a page has no header")
        if kind == 12:
            numbers[field] = _thrift_numbers(file, depth + 1).get(1, 0)
        elif kind == 8:
            file.seek(_varint(file), 1)
        elif kind > 2:
            numbers[field] = _varint(file) >> 1
    return numbers


def _varint(file: Any) -> int:
    number = 0
    for place in range(10):
        byte = _byte(file)
        number |= (byte & 127) << (7 * place)
        if byte < 128:
            break
    return number


def _byte(file: Any) -> int:
    if not (found := file.read(1)):
        raise EOFError("it ends inside a page")
    return int(found[0])
