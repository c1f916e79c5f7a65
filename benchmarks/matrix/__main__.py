"""Run sections of the matrix, and print each as a Markdown table. It needs Linux or macOS."""

import argparse
import compileall
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks.matrix.processes import Bench
from benchmarks.timing import machine

# Sections that time calls in this process come last, since a child starts with its parent's peak.
SECTIONS = ("targets", "formats", "axes", "spark", "calls", "headlines", "functions")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.matrix", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="TEXT",
        help="run the jobs whose title holds this",
    )
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each rival gets")
    parser.add_argument("--scale", type=float, default=1, help="times the rows of large tables")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, for next time")
    options = parser.parse_args()
    for name in set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}")

    # As installing it does. A checkout may have no bytecode, and the rivals have theirs.
    compileall.compile_dir(Path(find_spec("hitmiss").origin).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        cache = options.folder or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        bench = Bench(cache, options.rounds, options.cpu, options.scale, options.only)
        for name in SECTIONS:
            if name in (options.sections or SECTIONS):
                import_module(f"benchmarks.matrix.{name}").main(bench)
    print(machine(["hitmiss", "numpy", "pyarrow"]), "CPU time." if options.cpu else "Wall time.")


if __name__ == "__main__":
    main()
