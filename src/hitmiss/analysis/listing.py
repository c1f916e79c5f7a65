"""What lists of rows share: the columns to show beside a row, and the way back to it."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.rows import Origin
from hitmiss.errors import InputError, listed
from hitmiss.io.formats.frames import NAME as IN_MEMORY
from hitmiss.io.names import Kind, meaning
from hitmiss.results.parts import Finding
from hitmiss.schema.source import Source

USUAL_COLUMNS = 4


def usual_columns(source: Source, spare: Sequence[str]) -> list[str]:
    """What best tells a row: its id, then its text. Lists and other scores tell nothing."""

    def rank(column: str) -> int:
        side = next(side for side in source.inputs.values() if column in side.columns)
        if side.is_list(column) or column in side.unnamed:
            return 4
        if meaning(column).kind is Kind.ID:
            return 0
        if side.is_numeric(column):
            numbers = side.numbers(column)
            in_unit = numbers is not None and not ((numbers < 0) | (numbers > 1)).any()
            return 4 if in_unit and side.has_fractions(column) else 3
        return 1 if 2 * len(side.labels(column)) > side.head.rows else 2

    ranks = {column: rank(column) for column in spare}
    chosen = sorted((c for c in spare if ranks[c] < 4), key=ranks.__getitem__)[:USUAL_COLUMNS]
    return [column for column in spare if column in chosen]


def changed() -> InputError:
    return InputError("the rows changed while they were read.\nSave or cache them first.")


def not_shown(columns: Sequence[str]) -> tuple[Finding, ...]:
    if not columns:
        return ()
    message = f"Not shown: {listed(columns, 4)}. Choose the columns with {option('columns')}."
    return (Finding("columns_not_shown", message, "note"),)


class Locator:
    """Names the places of rows in the input."""

    def __init__(self, origin: Origin) -> None:
        self._files, self._shape = _short_names(origin.files), origin.shape

    def places(self, source: str, unit: str, lines: list[int]) -> tuple[list[str], list[int]]:
        """Of some rows of one batch: each one's place in words, and its line or position."""
        if source == IN_MEMORY:  # as an array is numbered, and as iloc takes it
            unit, lines = "position", [line - 1 for line in lines]
        if len(self._shape) > 1:
            axes = (np.unravel_index(line, self._shape) for line in lines)
            return [f"{unit} {tuple(map(int, each))}" for each in axes], lines
        if (file := self._files.get(os.path.abspath(source))) is not None:
            unit = f"{file} {unit}"
        return [f"{unit} {line}" for line in lines], lines


def _short_names(files: Sequence[str]) -> dict[str, str]:
    """What tells several files apart, without the folders that they share."""
    if len(set(files)) < 2:
        return {}
    paths = [Path(os.path.abspath(file)) for file in files]
    levels = zip(*(path.parts[:-1] for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {str(path): "/".join(path.parts[shared:]) for path in paths}
