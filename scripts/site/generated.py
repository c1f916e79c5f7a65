"""The parts of the reference that are written from the code. A page marks each one's place."""

import re

from scripts.site import metrics, options

PARTS = {
    "metrics": metrics.tables,
    "other names": metrics.other_names,
    "options": options.tables,
}


def with_generated(text):
    return re.sub(r"<!-- generated: (.*?) -->", lambda mark: PARTS[mark[1]](), text)
