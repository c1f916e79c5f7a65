"""The jobs that have a target of their own, as whole processes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.matrix.data import Shape
from benchmarks.matrix.formats import STARTED
from benchmarks.matrix.processes import Bench, Program, hitmiss, script
from benchmarks.timing import check_agreement, duration, print_table

MILLION = 1_000_000
HEADER = ("job", "time", "rival's time", "ratio", "peak memory", "at most", "met")
EXAMPLE = str(Path(__file__).parents[2] / "examples" / "breast_cancer.csv")
IMPORTS = {
    "NumPy and `pyarrow.csv`": (STARTED, 3),
    "pandas and `sklearn.metrics`": ("import pandas, sklearn.metrics", 0.5),
}

# Whole, on every core, or in batches, on one.
PARSES = [
    f"from pyarrow import csv; print({rows})"
    for rows in ("len(csv.read_csv(path))", "sum(map(len, csv.open_csv(path)))")
]
JSON_PARSE = "from pyarrow import json; print(sum(map(len, json.open_json(path))))"
JOIN = """
import duckdb
duckdb.execute("set enable_progress_bar = false")
query = "select count(*) from read_csv(?) join read_csv(?) using (id) group by label, prediction"
print(sum(count for count, in duckdb.execute(query, paths).fetchall()))
"""
SORTS = """
import numpy; from pyarrow import parquet
table = parquet.ParquetFile(path).read()
for column in table.drop_columns("label").columns: numpy.sort(column.to_numpy())
print(len(table))
"""


@dataclass(frozen=True)
class Target:
    title: str
    command: str
    shape: Shape
    rivals: Sequence[
        str | tuple[str, Shape]
    ] = ()  # scripts, or another command; the fastest counts
    most_ratio: float | None = None
    most_megabytes: int | None = None


def _design(rows: int) -> Shape:
    return Shape(rows, "parquet", weights=True, clusters=100_000, slices=20)


_DESIGN = "report --weight w --cluster patient --by site"
_PAIR = Shape(5 * MILLION, "parquet", predictions=0, scores=2)
TARGETS = [
    Target(
        "10M CSV rows, against PyArrow's parse", "report", Shape(10 * MILLION), PARSES, 1.5, 600
    ),
    Target(
        "10M CSV rows with ids, against the same", "report", Shape(10 * MILLION, ids=True), PARSES
    ),
    Target(
        "5M JSON lines, against PyArrow's streamed parse",
        "report",
        Shape(5 * MILLION, "jsonl"),
        [JSON_PARSE],
        2.5,
    ),
    Target(
        "two CSV files of 5M rows joined, against DuckDB's join and count",
        "report --id id",
        Shape(5 * MILLION, scores=0, joined=True),
        [JOIN],
        2.5,
    ),
    Target(
        "two CSV files of 5M rows joined on UUIDs, against the same",
        "report --id id",
        Shape(5 * MILLION, scores=0, ids="uuid", joined=True),
        [JOIN],
        2.5,
    ),
    Target(
        "two CSV files of 10M rows joined",
        "report --id id",
        Shape(10 * MILLION, scores=0, joined=True),
        most_megabytes=1000,
    ),
    Target(
        "`compare` of two scores, 5M Parquet rows, against one report",
        "compare --score score --score score_1 --positive spam",
        _PAIR,
        [("report --score score --positive spam", _PAIR)],
        3,
    ),
    *(
        Target(
            f"the same `compare` {note}",
            f"compare --score score --score score_1 --positive spam {options}",
            shape,
            [(f"report --score score --positive spam {options}", shape)],
            3,
        )
        for note, options, shape in (
            ("with heavy ties", "", replace(_PAIR, decimals=2)),
            ("with weights", "--weight w", replace(_PAIR, weights=True)),
        )
    ),
    Target(
        "50,000 Parquet rows of 1,000 probabilities, against reading and sorting each column",
        "report",
        Shape(50_000, "parquet", classes=1000, predictions=0),
        [SORTS],
        8,
    ),
    Target(
        "1M Parquet rows of 20 probabilities, against reading and sorting each column",
        "report",
        Shape(MILLION, "parquet", classes=20, predictions=0),
        [SORTS],
        8,
    ),
    Target(
        "weights, clusters and slices, 10M rows", _DESIGN, _design(10 * MILLION), most_megabytes=800
    ),
    Target(
        "weights, clusters and slices, 40M rows", _DESIGN, _design(40 * MILLION), most_megabytes=800
    ),
    Target(
        "100M Parquet rows with scores, against 10M",
        "report",
        Shape(100 * MILLION, "parquet"),
        [("report", Shape(10 * MILLION, "parquet"))],
        12,
        1000,
    ),
    Target(
        "100M Parquet rows of labels, against 10M",
        "report",
        Shape(100 * MILLION, "parquet", scores=0),
        [("report", Shape(10 * MILLION, "parquet", scores=0))],
        12,
        300,
    ),
]


def _command(bench: Bench, command: str, shape: Shape) -> Program:
    paths = bench.files(shape)
    if shape.joined:
        paths = [*paths[:-1], "--truth-file", paths[-1]]
    return hitmiss(f"{command} --json", paths)


def row(
    title: str,
    ours: float,
    theirs: float | None,
    megabytes: float | None,
    most_ratio: float | None,
    most_megabytes: int | None = None,
) -> list[str]:
    met = {}
    if most_ratio and theirs:
        met[f"{most_ratio:.3g}x"] = ours <= most_ratio * theirs
    if most_megabytes and megabytes:
        met[f"{most_megabytes:,} MB"] = megabytes <= most_megabytes
    rival = [duration(theirs), f"{ours / theirs:.2f}x"] if theirs else ["", ""]
    memory = f"{megabytes:,.0f} MB" if megabytes else ""
    return [
        title,
        duration(ours),
        *rival,
        memory,
        ", ".join(met),
        "yes" if all(met.values()) else "no",
    ]


def _measured(bench: Bench, target: Target) -> list[str]:
    programs = [
        script(rival, bench.files(target.shape))
        if isinstance(rival, str)
        else _command(bench, *rival)
        for rival in target.rivals
    ]
    ours, *rivals = bench.race(_command(bench, target.command, target.shape), *programs)
    counted = {
        "the file": bench.rows(target.shape.rows),
        "hitmiss": json.loads(ours.printed)["rows"],
    }
    counted |= {
        code: int(run.printed)
        for code, run in zip(target.rivals, rivals, strict=True)
        if isinstance(code, str)
    }
    check_agreement(target.title, counted)
    theirs = min((rival.seconds for rival in rivals), default=None)
    auc = json.loads(ours.printed).get("metrics", {}).get("roc_auc", {})
    title = target.title + (
        f" (AUC within {bound:.1e})" if (bound := auc.get("error_bound")) else ""
    )
    return row(
        title, ours.seconds, theirs, ours.megabytes, target.most_ratio, target.most_megabytes
    )


def _rows(bench: Bench) -> Iterator[list[str]]:
    for rival, (imports, most) in IMPORTS.items():
        if bench.wants(title := f"the bundled example, against importing {rival}"):
            pair = hitmiss("report", [EXAMPLE]), script(imports)
            runs = bench.race(*pair * 3)  # short runs are noisy, and cheap
            ours, theirs = (min(run.seconds for run in runs[k::2]) for k in (0, 1))
            yield row(title, ours, theirs, runs[0].megabytes, most)
    yield from (_measured(bench, target) for target in TARGETS if bench.wants(target.title))


def main(bench: Bench) -> None:
    print_table(HEADER, _rows(bench))
