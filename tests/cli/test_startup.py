"""Most of a small report's time goes on imports, so what it loads is pinned."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "breast_cancer.csv"
SCRIPT = """
import sys, numpy, pyarrow.csv
before = set(sys.modules)
from hitmiss.cli import main
try:
    main()
finally:
    print(*set(sys.modules) - before, file=sys.stderr)
"""
OTHER_JOBS = {
    "analysis": "agreement calibrating comparison doubtful fairness monitoring sizing thresholds",
    "results": "abstention agreement calibration comparison model monitor rate slices threshold",
    "engines": "dask spark",
    "io.formats": "databases ipc jsonfile parquet workbook",
    "render": "charts exports html markdown",
    "tally": "loading saving",
}


def test_a_plain_report_loads_only_what_it_needs():
    command = [sys.executable, "-c", SCRIPT, EXAMPLE]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    libraries = {name.partition(".")[0] for name in loaded if not name.startswith("_")}
    assert libraries - sys.stdlib_module_names <= {"hitmiss", "numpy", "pyarrow"}
    unwanted = {"hitmiss.metrics", "hitmiss.models", "numpy.random", "pyarrow.compute"}
    unwanted |= {f"hitmiss.{at}.{n}" for at, names in OTHER_JOBS.items() for n in names.split()}
    assert loaded & unwanted == set()
    # Each costs nearly a millisecond. A new feature's modules load when it is asked for.
    assert 200 < sum(name.startswith("hitmiss") for name in loaded) <= 290
