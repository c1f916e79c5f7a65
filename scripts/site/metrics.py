"""The tables of metrics, from the registry."""

import math
from collections import defaultdict

from hitmiss.formulas.spans import OF_SPANS
from hitmiss.measures.names import BY_FIELD
from hitmiss.measures.registry import family_of, registered


def row(metric):
    low, high = metric.range
    span = f"{low:g} or more" if math.isinf(high) else f"{low:g} to {high:g}"
    span = "any" if math.isinf(low) else span
    better = "higher" if metric.higher_is_better else "lower"
    better = better if metric.ideal is None else f"nearer {metric.ideal:g}"
    averages = ", ".join(metric.averages)
    return f"| `{metric.name}` | {metric.summary} | {span} | {better} | {averages} |"


def other_names():
    metrics, parts = registered(), []
    for field, names in BY_FIELD.items():
        rows = [
            f"| {words} | `{name}` | {metrics[name].summary} |" for name, words in names.items()
        ]
        parts += [f"### {field}\n", "| their word | ours | meaning |", "|---|---|---|", *rows, ""]
    return "\n".join(parts)


def tables():
    parts, groups = [], defaultdict(list)
    for metric in registered().values():
        if not (metric.average or metric in OF_SPANS):
            groups[family_of(metric).tables[metric.reads]].append(row(metric))
    groups["Of [spans](../guides/spans.md)"] = [row(metric) for metric in OF_SPANS]
    for title, rows in groups.items():
        head = ["| name | meaning | range | better | averages |", "|---|---|---|---|---|"]
        parts.append("\n".join([f"## {title}\n", *head, *rows, ""]))
    return "\n".join(parts)
