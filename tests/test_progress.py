"""What a terminal shows while a job runs, and that nothing of it is left."""

import io
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import hitmiss as hm
from hitmiss import progress as module
from hitmiss.cli.main import main
from hitmiss.progress import progress

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "breast_cancer.csv")
WIPE, SHOW_CURSOR, HIDE_CURSOR = "\x1b[2K", "\x1b[?25h", "\x1b[?25l"


class Terminal(io.StringIO):
    def __init__(self, real=True):
        super().__init__()
        self.real, self.written = real, threading.Condition()

    def isatty(self):
        return self.real

    def write(self, text):
        with self.written:
            self.written.notify_all()
            return super().write(text)

    def wait_for(self, text):
        with self.written:
            assert self.written.wait_for(lambda: text in self.getvalue(), 20)

    @property
    def left(self):
        """What was written after the line was last wiped."""
        assert self.getvalue().rfind(SHOW_CURSOR) > self.getvalue().rfind(HIDE_CURSOR)
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", self.getvalue().rpartition(WIPE)[2])


@pytest.fixture
def attach(monkeypatch):
    """Gives the terminal that both streams then go to."""
    monkeypatch.setattr(module, "QUIET_SECONDS", 0)
    monkeypatch.setattr(module, "REDRAW_SECONDS", 0.01)
    monkeypatch.setenv("TERM", "xterm")

    def attached(real=True):
        monkeypatch.setattr(sys, "stderr", terminal := Terminal(real))
        monkeypatch.setattr(sys, "stdout", terminal)
        return terminal

    return attached


def test_nested_stages_share_a_line_and_need_not_report(attach):
    terminal, threads = attach(), threading.active_count()
    with progress("Outer [red]"):
        terminal.wait_for("Outer [red]")
        with progress("Inner", 4) as advance:
            advance(1)
            terminal.wait_for("25%")
        assert "\n" not in terminal.getvalue()
    assert terminal.left == ""
    assert threading.active_count() == threads


def test_any_public_function_shows_that_it_works(attach):
    terminal = attach()

    class Slow:
        def __array__(self, *args, **options):
            terminal.wait_for("Working")
            return np.array([[5, 1], [2, 9]])

    assert hm.from_matrix(Slow()).rows == 17
    assert terminal.left == ""


@pytest.mark.parametrize(
    ("fault", "words", "start"),
    [
        (None, ["--json"], "{"),
        (None, [], None),
        (hm.InputError("bad."), [], "error: bad."),
        (KeyboardInterrupt(), [], "error: interrupted."),
    ],
)
def test_a_command_wipes_the_line_before_it_prints(attach, monkeypatch, fault, words, start):
    report = hm.evaluate(data=EXAMPLE)
    terminal = attach()

    def slow(**options):
        terminal.wait_for("Working")
        if fault:
            raise fault
        return report

    monkeypatch.setattr(hm, "evaluate", slow)
    monkeypatch.setattr(sys, "argv", ["hitmiss", EXAMPLE, *words])
    with pytest.raises(SystemExit):
        main()
    assert terminal.left.strip().startswith(start or str(report)[:20])


def test_nothing_is_shown_off_a_terminal_or_by_a_worker(attach):
    for real, work in (
        (False, lambda job: job.run()),
        (True, lambda job: job.start() or job.join()),
    ):
        terminal = attach(real)
        work(threading.Thread(target=hm.evaluate, kwargs={"data": EXAMPLE}))
        assert terminal.getvalue() == ""
