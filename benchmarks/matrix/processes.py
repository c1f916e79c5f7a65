"""Whole processes, timed in turn."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.matrix.data import Shape, files
from benchmarks.timing import SHARE

Program = Sequence[str]  # the arguments of `python`


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    printed: str


@dataclass(frozen=True)
class Bench:
    """How this run of the matrix measures."""

    cache: Path
    rounds: int = 3
    cpu: bool = False  # count the CPU time of all threads, not wall time
    scale: float = 1  # times the rows of every large table
    only: Sequence[str] = ()  # words that a job's title must all hold

    @property
    def clock(self) -> Callable[[], float]:
        """For calls in this process."""
        return time.process_time if self.cpu else time.perf_counter

    def wants(self, title: str) -> bool:
        return all(word in title for word in self.only)

    def rows(self, rows: int) -> int:
        return max(min(rows, 1000), round(rows * self.scale))

    def files(self, shape: Shape) -> list[str]:
        return files(replace(shape, rows=self.rows(shape.rows)), self.cache)

    def run(self, program: Program) -> Run:
        loopback = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, *program], stdout=out, stderr=errors, env=os.environ | loopback
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0), errors.seek(0)
            if process.returncode:
                raise SystemExit(f"{list(program)[:12]} failed:\n{errors.read()}")
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            return Run(usage.ru_utime + usage.ru_stime if self.cpu else wall, peak, out.read())

    def race(self, *programs: Program) -> list[Run]:
        """Each one's best time and worst memory. A slow one sits out once it has had its share."""
        runs: list[list[Run]] = [[] for _ in programs]
        for _ in range(self.rounds):
            for program, done in zip(programs, runs, strict=True):
                if sum(one.seconds for one in done) < SHARE:
                    done.append(self.run(program))
        return [
            Run(min(r.seconds for r in done), max(r.megabytes for r in done), done[0].printed)
            for done in runs
        ]


def hitmiss(words: str, paths: Sequence[str] = ()) -> Program:
    """The command, with the files after its first word."""
    command, *options = words.split()
    return ["-m", "hitmiss", command, *paths, *options]


def script(code: str, paths: Sequence[str] = ()) -> Program:
    """Python that finds the files in `paths`, and the first of them in `path`."""
    return ["-c", f"import sys; paths = sys.argv[1:]; path = (paths or [0])[0]\n{code}", *paths]
