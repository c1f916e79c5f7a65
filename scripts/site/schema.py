"""The JSON Schema of every result, from the types of the records' fields."""

from collections.abc import Mapping
from types import NoneType
from typing import Annotated, Literal, get_args, get_origin

import hitmiss
from hitmiss.estimate import Difference, Estimate
from hitmiss.record import Count
from hitmiss.results import saved
from hitmiss.results.base import SCHEMA
from scripts.site.fields import bare, choices, is_record, keys, parts, renamed, results

FILE = "result.schema.json"
PLAIN = {
    str: "string",
    bool: "boolean",
    int: "integer",
    Count: "number",
    float: ["number", "null"],  # JSON has no infinity
    NoneType: "null",
}


def _any(schemas):
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _reference(kind):
    return {"$ref": f"#/$defs/{kind.__name__}"}


def _value(declared, optional=False):
    return _any([_one(kind, renamed(declared)) for kind in choices(declared, optional)])


def _one(kind, names):
    origin, inner = get_origin(kind), get_args(kind)
    if kind in PLAIN:
        return {"type": PLAIN[kind]}
    if origin is Annotated:
        return _one(inner[0], names)
    if origin is Literal:
        return {"enum": list(inner)}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _value(inner[1])}
    if origin is tuple:
        size = {} if inner[-1] is ... else {"minItems": len(inner), "maxItems": len(inner)}
        return {"type": "array", "items": _value(inner[0]), **size}
    if kind is Estimate:  # which is a difference wherever it was tested
        return _any([_reference(Estimate), _reference(Difference)])
    if is_record(kind):
        return _record(kind, names) if names else _reference(kind)
    raise TypeError(f"{kind} has no form in the JSON Schema")


def _record(kind, names):
    own = {names.get(key.name, key.name): key for key in keys(kind) if key.name}
    further = [_value(get_args(bare(key.declared))[1]) for key in keys(kind) if not key.name]
    return {
        "type": "object",
        "properties": {
            name: {"description": key.meaning, **_value(key.declared, key.optional)}
            for name, key in own.items()
        },
        "required": [name for name, key in own.items() if not key.optional],
        "additionalProperties": _any(further) if further else False,
    }


def schema(kind=None):
    """That of one class of result, or else of any."""
    records = {part.__name__: _record(part, {}) for part in parts([*results(), Difference])}
    for result in results():
        own = records[result.__name__]["properties"]
        own["schema"]["const"] = SCHEMA
        own[saved.KEY] = {"description": "In a file: what opens it again.", "type": "object"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A result of hitmiss {hitmiss.__version__}",
        **_any([_reference(one) for one in ([kind] if kind else results())]),
        "$defs": records,
    }
