"""`hitmiss explain`."""

import sys
from typing import Any

from hitmiss.cli.command import command


@command(
    files="Names of metrics. Without one, all are listed.", needs_files=False, argument="METRIC"
)
def explain(data: list[str] | None = None, **_: Any) -> None:
    """Say what a metric means: its formula, its other names and its pitfalls.

    hitmiss explain f1
    hitmiss explain sensitivity macro_f2
    """
    from hitmiss.measures.names import plain_name
    from hitmiss.measures.parity import SPELLINGS
    from hitmiss.measures.registry import find, lookup
    from hitmiss.render.terminal import show
    from hitmiss.views.glossary import definition, index

    phrase = " ".join(data or ())
    names = [phrase] if find(phrase) or plain_name(phrase) in SPELLINGS else data or []
    metrics = [SPELLINGS.get(plain_name(name)) or lookup(name) for name in names]
    for place, document in enumerate([*map(definition, metrics)] or [index()]):
        sys.stdout.write("\n" * bool(place))
        show(document, sys.stdout)
