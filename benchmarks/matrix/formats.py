"""Every command on every format, over the time that a library takes to load the same file."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from benchmarks.matrix.data import Shape
from benchmarks.matrix.processes import Bench, hitmiss, script
from benchmarks.timing import duration, print_table, ratio

SMALL, LARGE = 1000, 1_000_000
MOST_ROWS = {
    "xlsx": 30_000,
    "harness.jsonl": 50_000,
    "baseline": 100_000,
}  # past these, one cell takes minutes

_CSV = "from pyarrow import csv; csv.read_csv(path{})"
_OBJECTS = "import msgspec; msgspec.json.Decoder().decode_lines(open(path, 'rb').read())"
LOADS = {
    "csv": _CSV.format(""),
    "quoted.csv": _CSV.format(""),
    "excel.csv": _CSV.format(
        ", None, csv.ParseOptions(delimiter=';'), csv.ConvertOptions(decimal_point=',')"
    ),
    "csv.gz": _CSV.format(""),
    "parquet": "from pyarrow import parquet; parquet.ParquetFile(path).read()",
    "arrow": "from pyarrow import ipc; ipc.open_file(path).read_all()",
    "jsonl": "from pyarrow import json; json.read_json(path)",
    "json": "import msgspec; msgspec.json.decode(open(path, 'rb').read())",
    "xlsx": "import python_calamine as c; c.load_workbook(path).get_sheet_by_index(0).to_python()",
    "sqlite": "import sqlite3; sqlite3.connect(path).execute('select * from rows').fetchall()",
    "duckdb": "import duckdb; duckdb.connect(path, True).sql('from rows').to_arrow_table()",
    "npy": "numpy.load(path)",
    "mixed.jsonl": _OBJECTS,
    "conll": _CSV.format(", None, csv.ParseOptions(delimiter=' ')"),
    "harness.jsonl": _OBJECTS,
}
REPORT_ONLY = {"conll", "harness.jsonl"}  # they have no place for the columns of other commands
STARTED = "import numpy, pyarrow.csv\n"  # which no command can do without

TALLY = os.path.join(tempfile.gettempdir(), f"hitmiss-matrix-{os.getpid()}.tally")
PLAIN, FEATURES = Shape(0), Shape(0, features=6)
COMMANDS = {
    "report": PLAIN,
    "threshold --where recall>=0.9 --point-estimate": PLAIN,
    "calibrate": PLAIN,
    "compare --score score --score score_1 --positive spam": Shape(0, predictions=0, scores=2),
    "slices": FEATURES,
    "errors": PLAIN,
    "agreement --raters judge_*": Shape(0, predictions=0, scores=0, raters=3),
    "monitor --time time --every week --reference-until 2026-03-01": Shape(0, days=180),
    "rate --sampled random": Shape(0, scores=0, labelled=0.1),
    "baseline --target label --model logistic": replace(FEATURES, predictions=0, scores=0),
    "plan --width recall=0.05": PLAIN,
    f"tally -o {TALLY}": PLAIN,
}
# Options that start work of their own. That is the same on any format, so a few stand for all.
COSTS, FAMILIES = "--cost-fn amount --cost-fp 5", "--label-map c1*=ones"
OPTIONS = {
    "errors --doubtful-labels": PLAIN,
    f"report {COSTS}": Shape(0, amounts=True),
    f"threshold {COSTS}": Shape(0, amounts=True),
    "threshold --by site": Shape(0, slices=5),
    "report --versus site=s0 --by site": Shape(0, slices=5),
    f"report {FAMILIES}": Shape(0, classes=20, scores=0),
}
OPTION_FORMS = ("csv", "parquet", "jsonl")
WITHOUT_FILES = (
    "counts --tp 50 --fp 10 --fn 5 --tn 935",
    "plan --recall 0.9 --prevalence 0.05 --width 0.1",
    "explain f1",
)


def title(command: str) -> str:
    return " ".join(command.split()[: 2 if command in OPTIONS else 1])


def _suits(form: str, command: str) -> bool:
    return command == "report" or form not in REPORT_ONLY


def _cells(bench: Bench, form: str, rows: int, commands: list[str]) -> list[str]:
    """Commands on one file share its floor, and take turns with it."""
    shapes: dict[Shape, list[str]] = {}
    for command in filter(partial(_suits, form), commands):
        most = min(rows, *(MOST_ROWS.get(key, rows) for key in (form, title(command))))
        shapes.setdefault(replace((COMMANDS | OPTIONS)[command], rows=most, form=form), []).append(
            command
        )
    cells = {}
    for shape, sharing in shapes.items():
        paths = bench.files(shape)
        programs = (hitmiss(command, paths) for command in sharing)
        floor, *runs = bench.race(script(STARTED + LOADS[form], paths), *programs)
        cells |= {
            c: ratio(run.seconds, floor.seconds) for c, run in zip(sharing, runs, strict=True)
        }
    return [cells.get(command, "-") for command in commands]


def _rows(bench: Bench, commands: list[str], wanted: dict[str, list[int]]) -> Iterator[list[str]]:
    for form, sizes in wanted.items():
        columns = [_cells(bench, form, rows, commands) for rows in sizes]
        yield [form, *map(" / ".join, zip(*columns, strict=True))]


def _table(bench: Bench, offered: Iterable[str], on: Iterable[str]) -> None:
    names = {"small": SMALL, "large": LARGE}
    chosen = [
        (command, form, rows)
        for command in offered
        for form in on
        for name, rows in names.items()
        if bench.wants(f"{title(command)} on {form}, {name}")
    ]
    if not chosen:
        return
    commands, forms, sizes = (list(dict.fromkeys(axis[k] for axis in chosen)) for k in range(3))
    header = [" / ".join(f"{bench.rows(rows):,}" for rows in sizes) + " rows"]
    header += [f"`{title(command)}`" for command in commands]
    print_table(header, _rows(bench, commands, dict.fromkeys(forms, sizes)))


def _without_files(bench: Bench) -> Iterator[list[str]]:
    for command in WITHOUT_FILES:
        if bench.wants(f"{title(command)} on no file"):
            floor, run = bench.race(script(STARTED), hitmiss(command))
            yield [f"`{title(command)}`", duration(run.seconds), ratio(run.seconds, floor.seconds)]


def main(bench: Bench) -> None:
    _table(bench, COMMANDS, LOADS)
    _table(bench, OPTIONS, OPTION_FORMS)
    print_table(
        ["no file", "time", "over importing NumPy and `pyarrow.csv`"], _without_files(bench)
    )
    if os.path.exists(TALLY):
        os.remove(TALLY)
