"""One matrix that a pass fills batch by batch, so that joining the batches takes no second copy."""

from collections.abc import Sequence

import numpy as np

from hitmiss.counting import budget
from hitmiss.counting.rows import Settings
from hitmiss.formulas.arrays import Floats

SPARE = 1.1  # a text file's rows are only estimated. Room that stays empty takes no memory


class Shelf:
    """Room for the scores of an input that has about so many rows. None is given out twice."""

    def __init__(self, rows: float, settings: Settings) -> None:
        width = len(settings.scores)
        # Scores past the budget are soon let go of.
        wanted = rows <= budget.BUDGET.most_rows(settings, sketched=False)
        self._free = np.empty((int(rows * SPARE) if wanted else 0, width))

    def room(self, scores: Floats) -> Floats | None:
        """An empty matrix like `scores`, if one is left."""
        room, self._free = self._free[: len(scores)], self._free[len(scores) :]
        return room if (room.shape, room.dtype) == (scores.shape, scores.dtype) else None


def end_to_end(parts: Sequence[Floats]) -> Floats:
    """Matrices as one. Where they lie in order on one shelf, that is a view."""
    shelf = parts[0].base
    if (
        isinstance(shelf, np.ndarray)
        and shelf.flags.c_contiguous
        and shelf.ndim == 2
        and shelf.size
    ):
        start = stop = (parts[0].ctypes.data - shelf.ctypes.data) // shelf.strides[0]
        for part in parts:
            expected = shelf[stop : (stop := stop + len(part))]
            if part.__array_interface__ != expected.__array_interface__:
                break
        else:
            return shelf[start:stop]
    return np.concatenate(parts)
