"""Progress of long jobs, on standard error and only on a terminal.

Stages nest, and share one line that shows the innermost. A thread draws it, so a stage that
reports nothing, such as a sort or a fit, shows how long it has run all the same.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from hitmiss.errors import printable

QUIET_SECONDS = 0.5  # a stage that ends sooner is not shown
REDRAW_SECONDS = 0.1


@dataclass(eq=False)
class _Stage:
    description: str
    total: float | None
    done: float = 0
    start: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount


class _Line(threading.Thread):
    """Draws the stages until it is `over`, and then wipes the line."""

    def __init__(self, first: _Stage) -> None:
        super().__init__(name="hitmiss-progress", daemon=True)
        # Here, since an import crawls on a thread that has to wait for a busy one.
        from rich import progress

        self.rich, self.stages, self.over = progress, [first], threading.Event()

    def run(self) -> None:
        if not self.over.wait(QUIET_SECONDS):
            with suppress(OSError, ValueError):  # the terminal has gone
                self._draw()

    def _draw(self) -> None:
        from rich.console import Console

        rich, first = self.rich, self.stages[0]
        bar = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeElapsedColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(printable(first.description), total=None)
        (task,) = bar.tasks
        task.start_time = first.start
        if not bar.console.is_interactive:
            return
        with bar:
            bar.console.show_cursor()  # or a job that is killed or suspended would leave it hidden
            while True:
                since = time.monotonic() - QUIET_SECONDS
                stage = next((each for each in self.stages[::-1] if each.start < since), first)
                task.description, task.completed = printable(stage.description), stage.done
                task.total = stage.total if stage.done else None
                bar.refresh()
                if self.over.wait(REDRAW_SECONDS):
                    return


_line: _Line | None = None


def _may_draw() -> bool:
    """Only the main thread of the main process does, so that workers do not fight over the line."""
    try:
        if not sys.stderr.isatty():
            return False
    except (AttributeError, ValueError):  # it is absent, closed, or a logger's stand-in
        return False
    processes = sys.modules.get("multiprocessing")
    is_worker = processes is not None and processes.parent_process() is not None
    return threading.current_thread() is threading.main_thread() and not is_worker


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A stage of work. Yields a function to call with each further amount of `total` done."""
    global _line
    stage = _Stage(description, total)
    if line := _line:
        line.stages.append(stage)
        try:
            yield stage.advance
        finally:
            line.stages.remove(stage)
    elif _may_draw():
        _line = line = _Line(stage)
        try:
            line.start()
            yield stage.advance
        finally:
            _line = None
            _end(line)
    else:
        yield stage.advance


def _end(line: _Line) -> None:
    line.over.set()
    if line.is_alive():
        line.join()


def clear_progress() -> None:
    """Give the terminal back, for the rest of the job. Call this before printing."""
    if line := _line:
        _end(line)
