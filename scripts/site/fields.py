"""The keys that a record writes, and what the `#:` comments beside its fields say of them."""

import ast
import inspect
import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import hitmiss.results
from hitmiss.record import Record, layout
from hitmiss.results.base import Result

# Fields that mean the same in many records, and so need no comment there.
USUAL = {
    "rows": "The number of rows.",
    "answered": "The rows that were predicted as some class.",
    "labelled": "The rows that have a truth.",
    "task": "The kind of problem.",
    "labels": "The classes, in order.",
    "positive": "The positive class, if there is one.",
    "threshold": "The threshold that predictions came from, if any. For multilabel, by label.",
    "verdict": "The answer in words, after any requirements that are not met.",
    "metrics": "By metric.",
    "apparent": "By metric, on these rows. Empty if there is no threshold.",
    "expected": "By metric, what to expect on new rows. Empty if there is no threshold.",
    "constraints": "Each limit that was asked for.",
    "rows_needed": "If more rows would certify the limits, about how many in all.",
}


class Key(NamedTuple):
    name: str | None  # None for a mapping whose keys stand among the record's own
    declared: Any
    optional: bool
    meaning: str


def is_record(declared):
    return isinstance(declared, type) and issubclass(declared, Record)


def bare(declared):
    return get_args(declared)[0] if get_origin(declared) is Annotated else declared


def choices(declared, optional=False):
    """The types that a value may have. A key that may be left out is never null."""
    union = get_origin(bare(declared)) in (Union, UnionType)
    kinds = get_args(bare(declared)) if union else [declared]
    return [kind for kind in kinds if not (optional and kind is NoneType)]


def renamed(declared):
    """The new names that a field gives to the keys of the record that it holds."""
    marks = getattr(declared, "__metadata__", ())
    return dict(pair for mark in marks for pair in getattr(mark, "renamed", ()))


@cache
def results():
    """Every class of result, but for those that only others are built on."""
    modules = pkgutil.iter_modules(hitmiss.results.__path__, "hitmiss.results.")
    names = (vars(import_module(module.name)).values() for module in modules)
    kinds = {k for own in names for k in own if is_record(k) and issubclass(k, Result)}
    bases = {base for kind in kinds for base in kind.__bases__}
    kinds = (k for k in kinds if k not in bases or k.__name__ in hitmiss.__all__)
    return sorted(kinds, key=lambda kind: kind.__name__)


@cache
def _comments(path):
    """By class and field, the `#:` comment above it or at the end of its line."""
    text = Path(path).read_text("utf-8")
    lines, found = text.splitlines(), {}
    for kind in (node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)):
        for field in (node for node in kind.body if isinstance(node, ast.AnnAssign)):
            first = field.lineno - 1
            while lines[first - 1].lstrip().startswith("#:"):
                first -= 1
            own = lines[first : field.end_lineno]
            said = (line.partition("#: ")[2] for line in own)
            found[kind.name, field.target.id] = " ".join(filter(None, said))
    return found


def meaning(kind, name):
    bases = filter(is_record, kind.__mro__)
    said = (_comments(inspect.getfile(base)).get((base.__name__, name)) for base in bases)
    return next(filter(None, said), USUAL.get(name, ""))


@cache
def keys(kind):
    found = []
    for member in layout(kind):
        if member.inline and is_record(bare(member.declared)):
            found += keys(bare(member.declared))
        else:
            name = None if member.inline else member.key
            optional = member.when is not None
            found.append(Key(name, member.declared, optional, meaning(kind, member.name)))
    return found


def held(declared):
    """The records that a type names, at any depth of lists, mappings and unions."""
    if is_record(declared):
        return [declared]
    return [kind for inner in get_args(declared) for kind in held(inner)]


def parts(kinds):
    """Some records and all that their JSON holds, each once, in the order of first use."""
    found = {}

    def visit(kind):
        if kind not in found:
            found[kind] = None
            for key in keys(kind):
                for inner in held(key.declared):
                    visit(inner)

    for kind in kinds:
        visit(kind)
    return list(found)
