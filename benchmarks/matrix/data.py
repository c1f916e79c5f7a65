"""Generated tables of any shape, in every format."""

import hashlib
import json
import math
import sqlite3
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

BLOCK = 2_000_000  # rows made at once


@dataclass(frozen=True)
class Shape:
    """A table with a column `label`, and whichever further columns are asked for."""

    rows: int
    form: str = "csv"
    classes: int = 2
    predictions: int = 1  # prediction, prediction_1, ...
    scores: int = 1  # two classes: score, score_1, ...; more: p_c0, p_c1, ... for one model
    multilabel: bool = False  # three of the classes to a row
    slices: int = 0  # the values of `site`
    clusters: int = 0  # the values of `patient`
    weights: bool = False
    amounts: bool = False
    features: int = 0  # x0, x1, ...: numbers and categories in turn
    days: int = 0  # the span of `time`
    raters: int = 0
    labelled: float = 1  # the share of rows that have a truth
    text: int = 0  # the words of `text`
    ids: bool | Literal["uuid"] = False
    ordered: bool = False  # by label, then score
    decimals: int | None = None  # few give heavy ties
    files: int = 1
    joined: bool = False  # the truth is in a second file, in another order


def table(shape: Shape, start: int = 0, stop: int | None = None) -> Any:
    """Rows of the table, as a Polars frame."""
    import numpy as np
    import polars as pl

    stop = shape.rows if stop is None else stop
    rows, classes, rng = stop - start, shape.classes, np.random.default_rng(start)
    names = pl.Series(["ham", "spam"] if classes == 2 else [f"c{k}" for k in range(classes)])
    size = (rows, 3) if shape.multilabel else rows
    truth = (
        (rng.random(size) < 0.2).astype(int) if classes == 2 else rng.integers(classes, size=size)
    )

    def written(codes: Any) -> Any:
        if codes.ndim == 1:
            return names.gather(codes)
        sets = pl.DataFrame({str(k): names.gather(codes[:, k]) for k in range(3)})
        return sets.select(
            pl.concat_list(pl.all()).list.unique(maintain_order=True).list.join("|")
        )[:, 0]

    def guessed() -> Any:
        return np.where(rng.random(size) < 0.8, truth, rng.integers(classes, size=size))

    def rounded(values: Any) -> Any:
        return values if shape.decimals is None else values.round(shape.decimals)

    def numbered(name: str, model: int) -> str:
        return f"{name}_{model}" if model else name

    columns = {
        "label": written(truth).scatter(np.flatnonzero(rng.random(rows) >= shape.labelled), None)
    }
    calls = []
    if classes == 2:
        for model in range(shape.scores):
            score = rounded(1 / (1 + np.exp(-rng.normal(4 * truth - 3.4, 2))))
            columns[numbered("score", model)] = score
            calls.append((score >= 0.5).astype(int))
    elif shape.scores:
        odds = np.exp(rng.standard_normal((rows, classes)))
        odds[np.arange(rows), truth] *= 4 * classes**0.5
        chances = rounded(odds / odds.sum(1, keepdims=True))
        columns |= {f"p_c{k}": chances[:, k] for k in range(classes)}
        calls.append(chances.argmax(1))
    for model in range(shape.predictions):
        called = calls[model] if model < len(calls) else guessed()
        columns[numbered("prediction", model)] = written(called)

    def category(prefix: str, values: int) -> Any:
        return prefix + pl.Series(rng.integers(values, size=rows)).cast(pl.String)

    if shape.ids == "uuid":
        columns["id"] = [
            str(UUID(bytes=raw.tobytes())) for raw in np.frombuffer(rng.bytes(16 * rows), "V16")
        ]
    elif shape.ids or shape.joined:
        columns["id"] = np.arange(start, stop)
    if shape.slices:
        columns["site"] = category("s", shape.slices)
    if shape.clusters:
        columns["patient"] = category("p", shape.clusters)
    if shape.weights:
        columns["w"] = rng.lognormal(0, 0.5, rows).round(4)
    if shape.amounts:
        columns["amount"] = rng.lognormal(4, 1, rows).round(2)
    for k in range(shape.features):
        columns[f"x{k}"] = category("v", 8) if k % 2 else rng.normal(0.3 * truth).round(3)
    if shape.days:
        seconds = np.arange(start, stop) * (shape.days * 86_400 / shape.rows)
        times = np.datetime64("2026-01-01", "ms") + seconds.astype("timedelta64[s]")
        columns["time"] = pl.Series(times).dt.to_string("%Y-%m-%dT%H:%M:%S")
    for k in range(shape.raters):
        columns[f"judge_{k}"] = written(guessed())
    if shape.text:
        vocabulary = [f"word{k}" for k in range(5000)]
        texts = [" ".join(rng.choice(vocabulary, shape.text)) for _ in range(500)]
        columns["text"] = pl.Series(texts).gather(rng.integers(500, size=rows))
    frame = pl.DataFrame(columns)
    return frame.sort("label", "score") if shape.ordered else frame


def _sqlite(frame: Any, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"create table rows ({', '.join(frame.columns)})")
        marks = ", ".join("?" * frame.width)
        database.executemany(f"insert into rows values ({marks})", frame.iter_rows())


def _duckdb(frame: Any, path: Path) -> None:
    import duckdb

    with duckdb.connect(path) as database:
        database.from_arrow(frame.to_arrow()).create("rows")


def _npy(frame: Any, path: Path) -> None:
    import numpy as np

    columns = [
        column.to_numpy()
        if column.dtype.is_numeric()
        else column.fill_null("").to_numpy().astype(str)
        for column in frame
    ]
    np.save(path, np.rec.fromarrays(columns, names=frame.columns))


def _conll(frame: Any, path: Path) -> None:
    """A token for each row, and twenty to a sentence."""
    tags = {"ham": "O", "spam": "B-PER"}
    with path.open("w") as file:
        for at, row in enumerate(frame.select("label", "prediction").iter_rows(), 1):
            file.write(f"word{at % 5000} {tags[row[0]]} {tags[row[1]]}\n" + "\n" * (at % 20 == 0))


def _lines(rows: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _mixed(frame: Any, path: Path) -> None:
    rows = enumerate(frame.iter_rows(named=True))
    _lines((row | {"remark": at % 3 or "none"} for at, row in rows), path)


def _harness(frame: Any, path: Path) -> None:
    """Questions with two options, as lm-evaluation-harness logs them."""
    question, options = "Is this message spam? " * 20, ["ham", "spam"]

    def sample(at: int, label: str, score: float) -> dict[str, Any]:
        answers = [[str(math.log(chance)), "False"] for chance in (1 - score, score)]
        asked = {f"gen_args_{k}": {"arg_0": question, "arg_1": f" {options[k]}"} for k in range(2)}
        return {
            "doc_id": at,
            "doc": {"question": question, "choices": options},
            "target": str(options.index(label)),
            "arguments": asked,
            "filtered_resps": answers,
        }

    rows = enumerate(frame.select("label", "score").iter_rows())
    _lines((sample(at, *row) for at, row in rows), path)


WRITERS: dict[str, Callable[[Any, Path], Any]] = {
    "csv": lambda frame, path: frame.write_csv(path),
    "quoted.csv": lambda frame, path: frame.write_csv(path, quote_style="non_numeric"),
    "excel.csv": lambda frame, path: frame.write_csv(
        path, include_bom=True, separator=";", decimal_comma=True, line_terminator="\r\n"
    ),
    "csv.gz": lambda frame, path: frame.write_csv(path, compression="gzip", compression_level=1),
    "parquet": lambda frame, path: frame.write_parquet(path),
    "arrow": lambda frame, path: frame.rechunk().write_ipc(path),
    "jsonl": lambda frame, path: frame.write_ndjson(path),
    "json": lambda frame, path: frame.write_json(path),
    "xlsx": lambda frame, path: frame.write_excel(path),
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "npy": _npy,
    "mixed.jsonl": _mixed,
    "conll": _conll,
    "harness.jsonl": _harness,
}


def _write(shape: Shape, folder: Path) -> None:
    import polars as pl
    from pyarrow import parquet

    write, starts = WRITERS[shape.form], range(0, shape.rows, BLOCK)
    blocks = (table(shape, start, min(start + BLOCK, shape.rows)) for start in starts)
    if shape.form == "parquet" and shape.files == 1 and not shape.joined:  # may not fit in memory
        first = next(blocks).to_arrow()
        texts = ["label", "prediction", "site"]
        with parquet.ParquetWriter(
            folder / "0.parquet", first.schema, use_dictionary=texts
        ) as file:
            file.write_table(first)
            for block in blocks:
                file.write_table(block.to_arrow())
        return
    frame = pl.concat(blocks)
    if shape.joined:
        write(frame.select("id", "label"), folder / f"truth.{shape.form}")
        frame = frame.drop("label").sample(fraction=1, shuffle=True, seed=0)
    for number, shard in enumerate(frame.iter_slices(-(-shape.rows // shape.files))):
        write(shard, folder / f"{number}.{shape.form}")


def files(shape: Shape, cache: Path) -> list[str]:
    """The table's files, written once. With `joined`, the truth is the last."""
    folder = cache / f"{shape.rows}-{hashlib.sha256(repr(shape).encode()).hexdigest()[:10]}"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=cache))
        # In another process, since a child starts with its parent's peak memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(_write, shape, draft).result()
        draft.rename(folder)
    return sorted(map(str, folder.iterdir()))
