"""The tables of JSON keys, from the records that write them."""

import inspect
from collections.abc import Mapping
from types import NoneType
from typing import Literal, get_args, get_origin

from hitmiss.errors import joined
from hitmiss.estimate import Difference, Estimate
from hitmiss.record import Count
from hitmiss.results.base import Result
from scripts.site.fields import bare, choices, held, keys, parts, renamed, results

# Each result's heading, and what gives it.
RESULTS = {
    "Report": ("Reports", "`report` and `counts`"),
    "PartialReport": ("Partial reports", "`counts`, short of four cells"),
    "ModelReport": ("Fitted models", "`baseline` and `hm.evaluate_model`"),
    "ThresholdChoice": ("Thresholds", "`threshold`"),
    "LabelThresholds": ("Thresholds by label", "`threshold`, for multilabel data"),
    "GroupThresholds": ("Thresholds by group", "`threshold --by`"),
    "Abstention": ("Abstaining", "`threshold --abstain`"),
    "CalibrationChoice": ("Recalibration", "`calibrate`"),
    "Comparison": ("Comparisons", "`compare`"),
    "LearnerComparison": ("Learners", "`baseline --compare` and `hm.compare_models`"),
    "SearchRanking": ("Searches", "`hm.compare_models`, on a search's scores alone"),
    "SliceSearch": ("Slices", "`slices`"),
    "Mistakes": ("Lists of mistakes", "`errors`"),
    "DoubtfulLabels": ("Doubtful labels", "`errors --doubtful-labels`"),
    "Monitoring": ("Monitoring", "`monitor`"),
    "Rate": ("Rates", "`rate`"),
    "Agreement": ("Agreement", "`agreement`"),
    "SampleSize": ("Plans", "`plan`"),
}
WORDS = {str: "text", bool: "boolean", int: "integer", float: "number", Count: "number"}
WORDS[NoneType] = "null"


def anchor(kind):
    heading = RESULTS[kind.__name__][0] if kind in results() else kind.__name__
    return "#" + heading.lower().replace(" ", "-")


def _type(declared, optional=False):
    return ", or ".join(map(_one, choices(declared, optional)))


def _items(declared):
    return f"({_type(declared)})" if choices(declared)[1:] else _type(declared)


def _one(kind):
    if kind in WORDS:
        return WORDS[kind]
    origin, inner = get_origin(kind := bare(kind)), get_args(kind)
    if origin is Literal:
        return joined([f"`{word}`" for word in inner], "or")
    if origin is Mapping:
        return f"map of {_items(inner[1])}"
    if origin is tuple:
        return f"list of {_items(inner[0])}"
    return WORDS.get(kind) or f"[{kind.__name__}]({anchor(kind)})"


def _entry(key):
    if key.name is None:
        return f"any other key · {_type(get_args(bare(key.declared))[1])}\n: {key.meaning}\n"
    names = " and ".join(f"`{own}` is `{new}`" for own, new in renamed(key.declared).items())
    kind = _type(key.declared, key.optional) + ", optional" * key.optional
    return f"`{key.name}` · {kind}\n: {key.meaning}{names and f' Here {names}.'}\n"


def _about(kind):
    return " ".join(inspect.getdoc(kind).split("\n\n")[0].split())


def sections():
    """The keys that all results have; then each result's own, and the parts that it brings in."""
    told = set()

    def with_parts(own, *more):
        yield from map(_entry, own)
        for part in parts([*more, *(kind for key in own for kind in held(key.declared))]):
            if part not in told:
                told.add(part)
                yield f"### {part.__name__}\n\n{_about(part)}\n"
                yield from map(_entry, keys(part))

    lines = ["## Every result\n", *with_parts(keys(Result), Estimate, Difference)]
    order = list(RESULTS)
    for kind in sorted(results(), key=lambda kind: order.index(kind.__name__)):
        heading, source = RESULTS[kind.__name__]
        base = kind.__base__ if kind.__base__ in results() else Result
        lines.append(f"## {heading}\n\nFrom {source}. In Python, `{kind.__name__}`. {_about(kind)}")
        if base is not Result:
            lines.append(f"It adds these keys to those of [{base.__name__}]({anchor(base)}).")
        inherited = {key.name for key in keys(base)}
        lines += ["", *with_parts([key for key in keys(kind) if key.name not in inherited])]
    return "\n".join(lines)
