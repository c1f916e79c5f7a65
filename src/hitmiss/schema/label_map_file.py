"""`label_map` as it is given: texts such as "bill.*=bill", a mapping, or a file of either."""

import csv
import io
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any

from hitmiss.advice import option
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.io import cells
from hitmiss.io.formats import open_table
from hitmiss.io.formats.decoding import utf8_chunks
from hitmiss.io.formats.delimited import DelimitedTable
from hitmiss.io.formats.files import InputFile
from hitmiss.io.inputs import TableInput
from hitmiss.io.names import words
from hitmiss.io.table import FileOptions
from hitmiss.options.declaration import comma_list
from hitmiss.schema.label_map import Rules, two_families

Pairs = Iterator[tuple[Any, Any]]

# The words of a heading: for the column of classes, for that of families, and for either.
_FROM = {"from", "old", "source", "src", "original", "raw", "fine", "child", "sub", "leaf"}
_FROM |= {"pattern", "key", "subcategory", "subclass", "subtype"}
_TO = {"to", "new", "target", "dst", "family", "group", "parent", "coarse", "superclass"}
_TO |= {"merged", "mapped", "value", "domain"}
_EITHER = {"label", "class", "category", "name", "intent", "type", "topic", "code", "id"}
_FORM = "Give a class or a pattern and then its family, as in 'bill.*=bill'"


def _of_text(text: str, where: str = "") -> Pairs:
    items = comma_list(text)
    for rule in items if len(items) > 1 and all("=" in item for item in items) else [text]:
        source, _, family = (half.strip() for half in rule.rpartition("="))
        if not (source and family):
            raise InputError(
                f"{where or option('label_map')} has {quoted(rule)}, which is no rule"
                f"{'' if where or '=' in rule else ' and no file'}.\n{_FORM}."
            )
        yield source, family


def _of_pairs(pairs: Iterable[tuple[Any, Any]]) -> Pairs:
    """A class with its family, or a family with a list of its classes."""
    for key, value in pairs:
        if isinstance(value, list | tuple | set | frozenset):
            yield from ((member, key) for member in value)
        else:
            yield key, value


def _headed_pair(row: Sequence[str]) -> list[int]:
    """The places of the class and of the family, if the row is a heading that says which."""
    each = [set(words(cell)) for cell in row]
    known = [at for at, own in enumerate(each) if own and own <= _FROM | _TO | _EITHER]
    family = [at for at in known if each[at] & _TO]
    source = [at for at in known if at not in family]
    return source + family if len(source) == len(family) == 1 else []


def _is_heading(row: Sequence[str]) -> bool:
    each = [set(words(cell)) for cell in row]
    return bool(_headed_pair(row)) or all(own and own <= _FROM | _TO | _EITHER for own in each)


def _without_comments(text: str) -> str:
    """Comments become blank lines, unless they have the shape of a row: a class may be #vegan."""
    lines = text.split("\n")
    first = next((at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), 0)
    mark = max(",\t;|", key=lines[first].count)

    def width(line: str) -> int:
        return len(next(csv.reader([line[: csv.field_size_limit()]], delimiter=mark)))

    def is_comment(at: int, line: str) -> bool:
        marked = at < first or line.split()[:1] == ["#"]
        return marked and width(line) != width(lines[first])

    return "\n".join("" if is_comment(at, line) else line for at, line in enumerate(lines))


def _opened(path: Path) -> TableInput:
    options = FileOptions(header=False)
    table = TableInput.open("label_map", str(path), options)
    if not (path.is_file() and isinstance(open_table(path, options), DelimitedTable)):
        return table
    source = InputFile.at(str(path))
    if source.start().startswith(b"PK\x03\x04"):  # the text is inside a zip archive
        return table
    text = b"".join(chunk for chunk, _ in utf8_chunks(source)).decode()
    plain = InputFile.copied(io.BytesIO(_without_comments(text).encode()), table.name, "utf-8")
    return TableInput("label_map", [DelimitedTable(plain, options)], options)


def _of_table(path: Path) -> Pairs:
    table = _opened(path)
    columns = [column for column in table.columns if column not in table.unnamed] or table.columns
    rows = [(path.name, list(columns))] if table.named else []
    for batch in table.batches(columns):
        coded = [cells.texts(batch.columns[column]) for column in columns]
        rows += [
            (batch.where(row), [values[codes[row]] or "" for codes, values in coded])
            for row in range(batch.rows)
        ]
    rows = [(where, row) for where, row in rows if any(row[1:]) or row[0][:2] not in ("", "# ")]
    below = list(dropwhile(lambda item: item[1][0].startswith("#"), rows))
    if below and not table.named and _is_heading(below[0][1]):
        rows = below
    # Any rows above a heading are titles, and any columns beside the two that it names are notes.
    start = next((at for at, (_, row) in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    kept = [at for at in range(len(columns)) if any(row[at] for _, row in rows)]
    if rows and (pair := _headed_pair(rows[start][1])):
        rows, kept = rows[start:], pair
    if kept:
        columns = [columns[at] for at in kept]
        rows = [(where, [row[at] for at in kept]) for where, row in rows]
    if len(columns) == 3 and rows and not rows[0][1][0]:  # a frame's saved index
        columns, rows = columns[1:], [(where, row[1:]) for where, row in rows]
    if len(columns) == 1:
        for where, (text,) in rows[table.named :]:
            yield from () if text.startswith("#") else _of_text(text, where)
        return
    if len(columns) != 2:
        raise InputError(
            f"{path.name} has {counted(len(columns), 'column')}, and {option('label_map')} takes "
            "two.\nKeep the class and its family, or head those 'class' and 'family'."
        )
    first, second = (set(words(cell)) for cell in rows[0][1]) if rows else (set(), set())
    headed = table.named or (rows and _is_heading(rows[0][1]))
    backwards = headed and not (first & _FROM or second & _TO) and (first & _TO or second & _FROM)
    for where, row in rows[bool(headed) :]:
        if not all(row):
            raise InputError(f"{where} has {listed(filter(None, row))} alone.\n{_FORM}.")
        yield (row[1], row[0]) if backwards else (row[0], row[1])


class _Object(list[tuple[str, Any]]):
    """A JSON object with all its pairs, since a repeated key may send a class to two families."""


def _of_file(path: Path) -> Pairs:
    suffix, content = path.suffix.lower(), None
    try:
        if suffix == ".json":
            content = json.loads(path.read_bytes(), object_pairs_hook=_Object)
        elif suffix == ".toml":
            content = _Object(tomllib.loads(path.read_text("utf-8-sig")).items())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path.name}: {error}.\nCorrect the file.") from None
    return _of_pairs(content) if isinstance(content, _Object) else _of_table(path)


def _pairs(given: Any) -> Pairs:
    if isinstance(given, str | os.PathLike):
        path = Path(os.path.expanduser(given))
        yield from _of_file(path) if os.path.exists(given and path) else _of_text(str(given))
    elif hasattr(given, "items") and not hasattr(given, "columns"):
        yield from _of_pairs(given.items())
    elif isinstance(given, list | tuple):
        for item in given:
            is_pair = isinstance(item, list | tuple) and len(item) == 2
            yield from _of_pairs([(item[0], item[1])]) if is_pair else _pairs(item)
    else:
        raise InputError(
            f"{option('label_map')} has a {type(given).__name__}.\n{_FORM}, a mapping or a file."
        )


def read_rules(given: Any) -> Rules:
    """Sorted, so that tallies add up however their map was given."""
    rules: dict[str, str] = {}
    for pair in _pairs(given):
        if any(isinstance(half, list | tuple | dict) for half in pair):
            raise InputError(f"{option('label_map')} is nested.\n{_FORM}.")
        source, family = map(cells.as_label, pair)
        if not (source and family):
            raise InputError(
                f"{option('label_map')} has {quoted(source or family)} without its other half.\n"
                f"{_FORM}."
            )
        if rules.setdefault(source, family) != family:
            raise two_families(source, [rules[source], family])
    if not rules and given:
        raise InputError(f"{option('label_map')} holds no rule.\n{_FORM}.")
    return tuple(sorted(rules.items()))
