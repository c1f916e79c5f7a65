"""A model's held-out rows as a file that is read back without options."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hitmiss.counting.rows import Coded, Rows
from hitmiss.counting.sets import labels_of
from hitmiss.counting.tasks import BINARY, MULTILABEL
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Ints
from hitmiss.io.cells import ZERO_WIDTH
from hitmiss.meaning.resolve import resolve
from hitmiss.meaning.settled import Meaning
from hitmiss.output import PathLike, check_target, replacing
from hitmiss.schema.names import ClassIndex

_BLOCK = 50_000  # rows that are Python objects at one time
# Where a spreadsheet would see a formula begin, even one that splits the line at semicolons.
_FORMULA = re.compile(r"(?:^|(?<=[;\n\r\t]))(?=[\s\"]*[-+=@\uff0d\uff0b\uff1d\uff20])")
_HARMLESS = re.compile(r"[-+]+|[-+](\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def check_predictions(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that `save` could not write."""
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"cannot tell what to write to {path}.\nEnd its name with .csv or .parquet."
        )
    check_target(path, inputs)


@dataclass(frozen=True)
class Predictions:
    ids: Ints  # each row's number in the source, from 1
    meaning: Meaning
    rows: Rows
    fold: Ints | None
    cluster: Coded | None = None  # as it was typed

    def save(self, path: PathLike, inputs: Iterable[PathLike]) -> None:
        check_predictions(path, inputs)
        with replacing(path, inputs) as scratch:
            if Path(path).suffix.lower() == ".csv":
                _write_csv(self._columns(_as_text), scratch)
            else:
                _write_parquet(self._columns(str), scratch)

    def _columns(self, spell: Callable[[str], str]) -> dict[str, Any]:
        meaning, rows = self.meaning, self.rows
        labels = list(meaning.labels)
        names = np.array([*map(spell, labels), None], object)
        columns: dict[str, Any] = {"id": self.ids}
        resolved = resolve(rows, meaning)
        for role, said in (("label", resolved.truth), ("prediction", resolved.pred)):
            if meaning.task is MULTILABEL:
                sets = ([labels[at] for at in labels_of(said, row)] for row in range(len(rows)))
                lists = [json.dumps(own, ensure_ascii=False) for own in sets]
                columns[role] = np.array([spell(text) for text in lists], object)
            else:
                columns[role] = names[said]
        if resolved.columns is not None and meaning.scoring is not None:
            headings = _headings(labels, "p" if meaning.scoring.probability else "score")
            # One column of two also tells a reader which class is the positive one.
            one = meaning.task is BINARY and meaning.positive is not None
            for at in [meaning.scored_class] if one else range(len(labels)):
                columns[spell(headings[at])] = resolved.columns[:, meaning.scoring.column(at)]
        if self.cluster is not None:
            ids = [spell(str(value)) for value in self.cluster.values]
            columns["cluster"] = np.array(ids, object)[self.cluster.codes]
        further = {"weight": rows.weight, "fold": self.fold}
        return columns | {name: column for name, column in further.items() if column is not None}


def _as_text(label: str) -> str:
    """A label that a spreadsheet will not run. An apostrophe would make it another label."""
    return label if _HARMLESS.fullmatch(label) else _FORMULA.sub(ZERO_WIDTH, label)


def _headings(labels: list[str], word: str) -> list[str]:
    """p_spam; or p['.NET'], if the plain form would blur where some class begins."""
    index = ClassIndex(labels)
    if all(index.find(f"{word}_{name}") == ((f"{word}_", name, ""), name) for name in labels):
        return [f"{word}_{name}" for name in labels]
    return [f"{word}['{name}']" for name in labels]


def _write_csv(columns: dict[str, Any], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for start in range(0, len(columns["id"]), _BLOCK):
            block = (column[start : start + _BLOCK].tolist() for column in columns.values())
            writer.writerows(zip(*block, strict=True))


def _write_parquet(columns: dict[str, Any], path: Path) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    parquet.write_table(pa.table(columns), path)
