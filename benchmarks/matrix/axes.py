"""Ten times the work along each axis, over the time and memory of a tenth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchmarks.matrix.data import Shape
from benchmarks.matrix.formats import COSTS, FAMILIES, title
from benchmarks.matrix.processes import Bench, Program, hitmiss
from benchmarks.timing import duration, print_table, ratio

HEADER = ("command", "axis", "time", "over a tenth", "memory", "over a tenth", "at most", "met")
ROWS = 1_000_000
TWO_SCORES, TWO_CALLS = (
    "compare --score score --score score_1 --positive spam",
    "compare --pred prediction --pred prediction_1",
)
MONITOR = "monitor --time time --every day --reference-until 2026-01-20"


@dataclass(frozen=True)
class Axis:
    command: str
    field: str  # of the shape, which has the larger size
    shape: Shape
    note: str = ""
    most: float = 12  # times the smaller job's time
    most_memory: float = 12

    @property
    def title(self) -> str:
        name = "labels" if self.shape.multilabel and self.field == "classes" else self.field
        return f"{getattr(self.shape, self.field):,} {name}{self.note}"


def _parquet(rows: int, **shape: object) -> Shape:
    """Parquet is the quickest to read, so it hides the least."""
    return Shape(rows, "parquet", **shape)


_SETS = _parquet(200_000, classes=4000, scores=0, multilabel=True)
_CLASSES = _parquet(ROWS, classes=5000, scores=0)
_CHANCES = _parquet(20_000, classes=500, predictions=0)
_TEN = _parquet(10 * ROWS)
AXES = [
    Axis("report", "rows", _TEN),
    Axis("report", "rows", replace(_TEN, ordered=True), ", sorted"),
    Axis("report", "rows", replace(_TEN, decimals=2), ", heavy ties"),
    Axis("report", "rows", replace(_TEN, ids=True), ", with ids"),
    Axis("threshold", "rows", _TEN),
    Axis("errors", "rows", _TEN),
    Axis(
        TWO_SCORES, "rows", _parquet(10 * ROWS, predictions=0, scores=2, decimals=2), ", heavy ties"
    ),
    Axis(TWO_SCORES, "rows", _parquet(10 * ROWS, predictions=0, scores=2)),
    Axis("calibrate", "rows", _TEN),
    Axis("errors --doubtful-labels", "rows", _TEN),
    Axis(f"report {COSTS}", "rows", replace(_TEN, amounts=True)),
    Axis(f"threshold {COSTS}", "rows", replace(_TEN, amounts=True)),
    Axis("calibrate", "classes", _CHANCES, ", with probabilities"),
    Axis("errors --doubtful-labels", "classes", _CHANCES, ", with probabilities"),
    Axis(f"report {FAMILIES}", "classes", _CLASSES),
    Axis(f"report {FAMILIES}", "classes", _CHANCES, ", with probabilities"),
    Axis("threshold --by site", "slices", _parquet(ROWS, slices=100)),
    Axis("report --versus site=s0 --by site", "slices", _parquet(ROWS, slices=100)),
    Axis(
        "compare --score score* --positive spam",
        "scores",
        _parquet(200_000, predictions=0, scores=30),
    ),
    Axis(MONITOR, "rows", replace(_TEN, days=60)),
    Axis("report", "classes", _CLASSES),
    Axis("errors", "classes", _CLASSES),
    Axis(TWO_CALLS, "classes", replace(_CLASSES, predictions=2), most=3, most_memory=3),
    Axis("slices", "classes", replace(_CLASSES, slices=20), most=3, most_memory=3),
    Axis("report", "classes", _CHANCES, ", with probabilities"),
    Axis("errors", "classes", _CHANCES, ", with probabilities"),
    Axis("report --multilabel", "classes", _SETS, most=2, most_memory=2),
    Axis(
        f"{TWO_CALLS} --multilabel", "classes", replace(_SETS, predictions=2), most=3, most_memory=3
    ),
    Axis("slices --multilabel", "classes", replace(_SETS, slices=20), most=3, most_memory=3),
    Axis("report --by site", "slices", _parquet(ROWS, slices=2000), most=3, most_memory=3),
    Axis(
        "report --by site --cluster patient",
        "slices",
        _parquet(ROWS, slices=2000, clusters=5000),
        ", with clusters",
        3,
        3,
    ),
    Axis("report --cluster patient", "clusters", _parquet(ROWS, clusters=200_000)),
    Axis("compare --pred prediction*", "predictions", _parquet(200_000, predictions=30, scores=0)),
    Axis("slices", "features", _parquet(100_000, features=200)),
    Axis("report", "features", Shape(100_000, features=500), ", unused"),
    Axis("report", "files", Shape(ROWS, files=1000)),
    Axis("report", "files", _parquet(ROWS, files=1000), ", Parquet"),
    Axis("report", "features", Shape(20_000, "jsonl", features=500), ", unused, JSON Lines"),
    Axis("report", "files", Shape(ROWS, "jsonl", files=1000), ", JSON Lines"),
    Axis("report", "text", Shape(100_000, text=500), " words a row"),
    Axis("errors", "text", Shape(100_000, "jsonl", text=500), " words a row, JSON Lines"),
    Axis(MONITOR, "days", _parquet(ROWS, days=1000)),
    Axis(
        "agreement --raters judge_*",
        "raters",
        _parquet(100_000, classes=10, predictions=0, scores=0, raters=50),
    ),
]


def _program(bench: Bench, command: str, shape: Shape) -> Program:
    for flag, name, count in (
        ("--pred", "prediction", shape.predictions),
        ("--score", "score", shape.scores),
    ):
        models = [name, *(f"{name}_{k}" for k in range(1, count))]
        command = command.replace(f"{flag} {name}*", " ".join(f"{flag} {m}" for m in models))
    return hitmiss(command, bench.files(shape))


def _rows(bench: Bench) -> Iterator[list[str]]:
    for axis in AXES:
        name = title(axis.command)
        if not bench.wants(f"{name} {axis.title}"):
            continue
        tenth = replace(axis.shape, **{axis.field: getattr(axis.shape, axis.field) // 10})
        large, small = bench.race(*(_program(bench, axis.command, s) for s in (axis.shape, tenth)))
        met = large.seconds <= axis.most * small.seconds
        met &= large.megabytes <= axis.most_memory * small.megabytes
        yield [
            *(
                f"`{name}`",
                axis.title,
                duration(large.seconds),
                ratio(large.seconds, small.seconds),
            ),
            *(f"{large.megabytes:,.0f} MB", ratio(large.megabytes, small.megabytes)),
            *(f"{axis.most:g}x", "yes" if met else "no"),
        ]


def main(bench: Bench) -> None:
    print_table(HEADER, _rows(bench))
