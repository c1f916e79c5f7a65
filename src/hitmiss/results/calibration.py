"""The result of asking whether to recalibrate."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from hitmiss.counting.scores import Extent
from hitmiss.errors import InputError, counted, listed
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.meaning.binding import sums_to, within_unit
from hitmiss.record import Hidden, Inline, Record, derived
from hitmiss.results.base import Result
from hitmiss.results.curves import Curve
from hitmiss.results.parts import Provenance
from hitmiss.schema.logits import probabilities
from hitmiss.stats.maps import ScoreMap

Scale = Literal["probability", "logit", "score", "margin"]  # a margin is of two scores
TITLES = {
    "none": "no map",
    "intercept": "a shift of the intercept",
    "temperature": "temperature scaling",
    "platt": "Platt scaling",
    "isotonic": "isotonic regression",
}


class MapCandidate(Record):
    """How one method did on held-out folds."""

    log_loss: Estimate  #: On the held-out folds.
    shown_worse: bool  #: Than the method with the lowest log loss.


class CalibrationChoice(Result):
    """A map from scores to better probabilities, and what to expect of it on new rows.

    Example:
        >>> choice = hm.calibrate([1, 1, 1, 0, 0, 0, 0, 1] * 25, ([0.99] * 4 + [0.01] * 4) * 25)
        >>> print(f"{choice.before['log_loss']:.2f} to {choice.expected['log_loss']:.2f}")
        1.16 to 0.57
    """

    needed: bool  #: Whether the rows call for a map.
    #: The one that was fitted, which may be `none`.
    method: str = derived(lambda self: self.map.method)
    rows: int
    answered: int
    task: str
    positive: str | None
    prevalence: float | None  #: The share of positives that the map is for, if one was given.
    provenance: Inline[Provenance]
    verdict: str
    #: By metric, as the scores are. Empty if they are no probabilities.
    before: Mapping[str, Estimate]
    expected: Mapping[str, Estimate]  #: By metric, with the map on new rows.
    changes: Mapping[str, Estimate]  #: By metric, `expected` minus `before`, on the same rows.
    candidates: Mapping[str, MapCandidate]  #: By method.
    scale: Scale  #: That of the scores as they were given. A margin is of two scores.
    score_labels: tuple[str, ...]  #: The class of each of their columns.
    map_labels: tuple[str, ...]  #: The class of each of the map's intercepts, or sets of knots.
    map: ScoreMap  #: All that is needed to apply it elsewhere.
    #: The curves `before` and `expected`: `x` is predicted and `y` observed.
    reliability: Mapping[str, Curve]
    reliability_of: Hidden[str]  # whose probabilities those are

    def apply(self, scores: Any) -> Floats:
        """The recalibrated probabilities of new scores. A row with a NaN gives NaN.

        Example:
            >>> choice = hm.calibrate([1, 1, 1, 0, 0, 0, 0, 1] * 25, ([0.99] * 4 + [0.01] * 4) * 25)
            >>> choice.apply([0.01, 0.99]).round(2)
            array([0.25, 0.75])

        Args:
            scores: In the form that the map was fitted to: logits if those were logits, and the
                same columns in the same order. A frame's are found by name.

        Returns:
            An array of the same shape, whose columns are those of `score_labels`. Where the map
            is for one of several labels, it gives that label's probabilities alone.
        """
        given = self._numbers(scores)
        rows = self._rows(given, len(self.score_labels))
        found, known = np.full(rows.shape, np.nan), ~np.isnan(rows).any(axis=1)
        if known.any():
            found[known] = self._mapped(rows[known])
        found = found.reshape(given.shape)
        of_label = self.task == "multilabel" and rows.shape[1] > 1
        return found[..., self.score_labels.index(self.map_labels[0])] if of_label else found

    def _mapped(self, rows: Floats) -> Floats:
        width, multilabel = rows.shape[1], self.task == "multilabel"
        if self.scale == "logit":
            rows = probabilities(rows, multilabel)
        elif self.scale == "probability":
            _check_probabilities(rows, exclusive=width > 1 and not multilabel)
        elif self.scale == "margin":
            rows = rows - rows[:, ::-1]
        own = [*map(self.score_labels.index, self.map_labels)] if width > 1 else [0]
        mapped = self.map(rows[:, own])
        found = np.repeat(1 - mapped[:, :1], width, axis=1)  # of two classes, the other's
        found[:, own] = mapped
        return found

    def _numbers(self, scores: Any) -> Floats:
        names = self.provenance.origin.score
        held = getattr(scores, "column_names", getattr(scores, "columns", None))
        held = scores if isinstance(scores, Mapping) else held
        if held is not None and len(names) == len(self.score_labels):
            keys = {str(key): key for key in held}
            if lacking := [name for name in names if name not in keys]:
                raise InputError(
                    f"the scores have no column {listed(lacking, 3)}, which the map was fitted to."
                    "\nName the columns as they were then, or pass an array in that order."
                )
            columns = [np.asarray(scores[keys[name]]) for name in names]
            scores = np.column_stack(columns) if names[1:] else columns[0]
        try:
            return np.asarray(scores.detach().cpu() if hasattr(scores, "detach") else scores, float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the scores are not an array of numbers: {error}.\nPass the model's scores alone."
            ) from None

    def _rows(self, given: Floats, width: int) -> Floats:
        """One class's column is enough, where the map reads no other."""
        needs_both = self.scale in ("logit", "margin") and self.task == "binary"
        alone = width == 1 or (len(self.map_labels) == 1 and not needs_both)
        if alone and (given.ndim < 2 or given.shape[-1] == 1):
            return given.reshape(-1, 1)
        if given.shape[-1:] != (width,):
            raise InputError(
                f"the scores have the shape {given.shape}, and the map was fitted to "
                f"{counted(width, 'column')}.\nGive the scores of {listed(self.score_labels, 4)}."
            )
        return given.reshape(-1, width)


def _check_probabilities(rows: Floats, exclusive: bool) -> None:
    sums = rows.sum(axis=1)
    extent = Extent(*map(float, (rows.min(), rows.max(), sums.min(), sums.max())))
    if not within_unit(extent):
        found = f"run from {extent.low:g} to {extent.high:g}"
    elif exclusive and not sums_to(1, extent, rows.shape[1]):
        found = f"have rows that sum to anything from {extent.sum_low:g} to {extent.sum_high:g}"
    else:
        return
    raise InputError(
        f"the map was fitted to probabilities, and these scores {found}.\n"
        "Give them in the same form as then."
    )
