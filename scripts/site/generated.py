"""The parts of the reference that are written from the code. A page marks each one's place."""

import re

from scripts.site import api, keys, metrics, options

PARTS = {
    "metrics": metrics.tables,
    "other names": metrics.other_names,
    "commands": options.commands,
    "shared options": options.shared,
    "keys": keys.sections,
    "functions": api.functions,
    "classes": api.classes,
    "methods": api.methods,
    "results": api.each_result,
    "metric functions": api.metric_functions,
}


def with_generated(text):
    return re.sub(r"<!-- generated: (.*?) -->", lambda mark: PARTS[mark[1]](), text)
