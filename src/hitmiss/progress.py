"""Progress of long jobs, on standard error and only on a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from hitmiss.errors import printable

QUIET_SECONDS = 0.5  # a job that ends sooner shows nothing
_SHOWING = threading.Lock()  # two bars would fight over one line


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each further amount of work done."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda amount: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(escape(printable(description)), total=total)
    start = time.monotonic()
    with ExitStack() as stack:

        def advance(amount: float) -> None:
            bar.advance(task, amount)
            due = not bar.live.is_started and time.monotonic() - start > QUIET_SECONDS
            if due and _SHOWING.acquire(blocking=False):
                stack.callback(_SHOWING.release)
                stack.enter_context(bar)

        yield advance
