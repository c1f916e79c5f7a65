"""The tables of metrics, from the registry."""

import math
from collections import defaultdict

from hitmiss.formulas.spans import OF_SPANS
from hitmiss.measures.glossary import entry
from hitmiss.measures.names import BY_FIELD
from hitmiss.measures.registry import family_of, registered
from hitmiss.render.text import capital
from scripts.site.options import plain


def _entry(metric):
    low, high = metric.range
    span = f"{low:g} or more" if math.isinf(high) else f"from {low:g} to {high:g}"
    span = "any number" if math.isinf(low) else span
    better = "higher" if metric.higher_is_better else "lower"
    better = better if metric.ideal is None else f"nearer {metric.ideal:g}"
    known = entry(metric)
    formula = known.formula.format(FN="FN", FP="FP")
    averages = f" Averages: {', '.join(metric.averages)}." if metric.averages else ""
    paragraphs = [
        f"{capital(metric.summary)} It is {span}, and {better} is better.{averages}",
        formula and f"Formula: {formula}",
        known.pitfall and f"Pitfall: {known.pitfall}",
    ]
    return f"`{metric.name}`\n: " + "\n\n  ".join(map(plain, filter(None, paragraphs))) + "\n"


def other_names():
    metrics, parts = registered(), []
    for field, names in BY_FIELD.items():
        rows = [
            f"| {words} | `{name}` | {metrics[name].summary} |" for name, words in names.items()
        ]
        # Main entries of the index come first in a search.
        own = [word for words in names.values() for word in words.split(", ")]
        index = ["```{eval-rst}", ".. index::", *(f"   ! single: {word}" for word in own), "```\n"]
        parts += [f"### {field}\n", *index]
        parts += ["| their word | ours | meaning |", "|---|---|---|", *rows, ""]
    return "\n".join(parts)


def tables():
    parts, groups = [], defaultdict(list)
    for metric in registered().values():
        if not (metric.average or metric in OF_SPANS):
            groups[family_of(metric).tables[metric.reads]].append(_entry(metric))
    groups["Of [spans](../guides/spans.md)"] = [_entry(metric) for metric in OF_SPANS]
    for title, rows in groups.items():
        parts.append("\n".join([f"## {title}\n", *rows]))
    return "\n".join(parts)
