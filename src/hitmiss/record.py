"""Frozen dataclasses whose JSON follows from their declared fields.

Keys come in the order of declaration. A subclass that declares a field again gives it a new place.
A `#:` comment on a field is its meaning in the reference.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from inspect import get_annotations
from operator import attrgetter
from typing import (
    Annotated,
    Any,
    Literal,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

T = TypeVar("T")
Writer = Callable[[Any], Any]


@dataclass(frozen=True)
class Json:
    """In `Annotated`, how a field is written when that is not simply under its own name."""

    key: str = ""
    hidden: bool = False
    inline: bool = False  # its own keys join those of the record that holds it
    optional: bool = False  # left out when it is None, zero or empty
    when: Callable[[Any], object] | None = None  # left out unless this is true of the record
    renamed: tuple[tuple[str, str], ...] = ()  # new names for keys of the record that it holds


Hidden = Annotated[T, Json(hidden=True)]
Inline = Annotated[T, Json(inline=True)]
IfAny = Annotated[T, Json(optional=True)]
Count = Annotated[float, "count"]  # written by `number`


def number(count: float) -> int | float:
    """A count as JSON should show it: whole unless weights made it otherwise."""
    return int(count) if float(count).is_integer() and abs(count) < 2**53 else float(count)


def derived(compute: Callable[[Any], T], *, init: Literal[False] = False) -> T:
    """A field that is computed from the record each time it is read."""
    getter: Any = property(compute)
    return field(default=getter, init=init, repr=False, compare=False)  # type: ignore[no-any-return]


@dataclass_transform(frozen_default=True, field_specifiers=(field, derived))
class Record:
    """Every subclass is a frozen dataclass."""

    def __init_subclass__(cls, **options: bool) -> None:
        dataclass(frozen=True, **options)(cls)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data that is valid JSON.

        Example:
            >>> hm.from_counts(tp=45, fn=5).to_dict()["metrics"]["recall"]["value"]
            0.9
        """
        kind: type = type(self)
        return written(self, layout(kind))


@dataclass(frozen=True, slots=True)
class Member:
    """A field that has a place in the JSON."""

    name: str
    key: str
    declared: Any  # its type
    write: Writer | None  # None if the value is plain already
    inline: bool
    when: Callable[[Any], object] | None


@cache
def layout(kind: type) -> tuple[Member, ...]:
    """The fields that a type of record writes, in order."""
    hints = get_type_hints(kind, include_extras=True)
    last_first = (name for base in kind.__mro__ for name in reversed(get_annotations(base)))
    own, members = {each.name for each in fields(kind)}, []
    for name in reversed(dict.fromkeys(last_first)):
        declared = hints[name]
        marks = getattr(declared, "__metadata__", ())
        mark = next((mark for mark in marks if isinstance(mark, Json)), Json())
        when = attrgetter(name) if mark.optional else mark.when
        write = _renaming(dict(mark.renamed)) if mark.renamed else writer_of(declared)
        if name in own and not mark.hidden:
            members.append(Member(name, mark.key or name, declared, write, mark.inline, when))
    return tuple(members)


def written(record: Record, members: Iterable[Member]) -> dict[str, Any]:
    """Some of a record's fields as plain data."""
    plain: dict[str, Any] = {}
    for member in members:
        if member.when is None or member.when(record):
            value = getattr(record, member.name)
            if member.write is None:
                plain[member.key] = value
            elif member.inline:
                plain |= member.write(value)
            else:
                plain[member.key] = member.write(value)
    return plain


def _renaming(names: Mapping[str, str]) -> Writer:
    return lambda record: {names.get(key, key): value for key, value in record.to_dict().items()}


def writer_of(declared: Any) -> Writer | None:
    """The function that makes a value of this type plain."""
    origin, inner = get_origin(declared), get_args(declared)
    if origin is Annotated:
        return number if "count" in inner[1:] else writer_of(inner[0])
    if origin is Mapping:
        each = writer_of(inner[1])
        return (lambda items: {key: each(one) for key, one in items.items()}) if each else dict
    if origin is tuple:
        item = writer_of(inner[0])
        return (lambda items: [*map(item, items)]) if item else list
    if origin is None:
        return Record.to_dict if Record in getattr(declared, "__mro__", ()) else None
    union = [(get_origin(one) or one, write) for one in inner if (write := writer_of(one))]
    if not union:
        return None
    return lambda value: next((w(value) for kind, w in union if isinstance(value, kind)), value)
