"""The forms that scores come in, and how each gives classes their scores and predictions."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from hitmiss.counting.calls import DEFAULT_THRESHOLD, Reached
from hitmiss.counting.rows import Coded
from hitmiss.counting.scores import Extent
from hitmiss.counting.tables import complement
from hitmiss.errors import quoted
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.meaning.binding import CONFIDENCE, sums_to, within_unit


class _Form(Enum):
    LABELS = auto()  # a column for each label, which is judged alone
    CLASSES = auto()  # a column for each of three or more classes
    PAIR = auto()  # a column for each of two classes
    MARGIN = auto()  # two columns of logits, which mean something only as a difference
    LONE = auto()  # one column, of the positive class
    FLIPPED = auto()  # one column, of the other class
    CONFIDENCE = auto()  # one column, of whichever class was predicted


@dataclass(frozen=True)
class Scoring:
    """What the scores are. `own` is always `Meaning.scored_class`."""

    _form: _Form
    within_unit: bool  # they lie in 0 to 1
    probability: bool  # and, for classes that exclude one another, each row sums to 1
    columns: tuple[int, ...] = ()  # by class, unless there is a lone one
    # They may be logits, whose rows each have an offset, so one class's cannot rank the rows.
    offset: bool = False

    @classmethod
    def of_labels(cls, columns: tuple[int, ...], extent: Extent) -> "Scoring":
        return cls(_Form.LABELS, within_unit(extent), within_unit(extent), columns)

    @classmethod
    def of_classes(cls, columns: tuple[int, ...], extent: Extent, plain: bool) -> "Scoring":
        """`plain` scores are said to be no logits."""
        unit, form = within_unit(extent), _Form.CLASSES
        probability = unit and sums_to(1, extent, len(columns))
        percent = extent.low >= 0 and sums_to(100, extent, len(columns))
        if len(columns) == 2:
            form = _Form.PAIR if unit or sums_to(100, extent, 2) else _Form.MARGIN
        offset = form is _Form.CLASSES and not (probability or percent or plain)
        return cls(form, unit, probability, columns, offset)

    @classmethod
    def of_lone(cls, owner: int, positive: int | None, extent: Extent) -> "Scoring":
        form = {CONFIDENCE: _Form.CONFIDENCE, positive: _Form.LONE}.get(owner, _Form.FLIPPED)
        return cls(form, within_unit(extent), within_unit(extent))

    def for_class(self, own: int, before: int) -> "Scoring":
        """Of two classes: for `own` as the scored class, where that was `before`."""
        other = {_Form.LONE: _Form.FLIPPED, _Form.FLIPPED: _Form.LONE}.get(self._form, self._form)
        return self if own == before else replace(self, _form=other)

    @property
    def like_logits(self) -> bool:
        """Whether a threshold would mean another thing if they were declared to be logits."""
        return self.offset or self._form is _Form.MARGIN

    @property
    def flipped(self) -> bool:
        return self._form is _Form.FLIPPED

    @property
    def of_prediction(self) -> bool:
        """Whether it takes a row's stated prediction to say whose its score is."""
        return self._form is _Form.CONFIDENCE

    @property
    def competing(self) -> bool:
        """Whether there are several columns, and the highest is the model's choice."""
        return bool(self.columns) and self._form is not _Form.LABELS

    @property
    def mirrored(self) -> bool:
        """Whether there are two classes, and each one's score follows from the other's."""
        separate = self._form is _Form.PAIR and not self.probability
        return not (separate or self._form in (_Form.LABELS, _Form.CLASSES))

    @property
    def default_threshold(self) -> float | None:
        if self._form is _Form.MARGIN:
            return 0.0
        return DEFAULT_THRESHOLD if self.probability and self._form is not _Form.CLASSES else None

    def column(self, place: int) -> int:
        return self.columns[place] if self.columns else 0

    def track(self, own: int) -> tuple[int, bool]:
        """Of two classes: the track of a sketch that has the score, and whether to negate it."""
        if self._form is _Form.MARGIN:
            return -1, self.column(own) == 1
        return self.column(own), self.flipped

    @property
    def order(self) -> Ints | None:
        """Each class's column, if the scores need reordering and nothing else."""
        several = self._form in (_Form.LABELS, _Form.CLASSES)
        in_order = self.columns == tuple(range(len(self.columns)))
        return np.array(self.columns) if several and not in_order else None

    def oriented(self, values: Floats, own: int, said_own: Bools | None) -> Floats:
        """A column for each class in order, where higher means more of it; of two classes, only
        `own`'s, negated if flipped. `said_own` is for scores `of_prediction`."""
        if self._form in (_Form.LABELS, _Form.CLASSES):
            return reordered(values, self.order)
        score = values[:, self.column(own)]
        if self._form is _Form.MARGIN:
            score = score - values[:, self.column(1 - own)]
        elif said_own is not None:
            score = np.where(said_own, score, complement(score))
        return np.ascontiguousarray(0.0 - score if self.flipped else score)[:, None]

    def predictions(
        self, call: Coded, own: int, thresholded: bool, stated: Ints | None
    ) -> tuple[Coded, dict[str, int]]:
        """From `counting.calls`: a column of predictions, and the class of each of its labels."""
        classes = {str(column): place for place, column in enumerate(self.columns)}
        if self._form is _Form.CLASSES and thresholded:
            return call, _favouring(call, classes, str(self.column(own)))
        if self._form in (_Form.LABELS, _Form.CLASSES):
            return call, classes

        def reading(flag: Reached) -> dict[str, int]:
            return {str(n): own if n & flag else 1 - own for n in range(2 ** len(Reached))}

        if stated is not None:
            same, other = (call.translate(reading(f)) for f in (Reached.FIRST, Reached.SECOND))
            chosen = np.where(stated < 2, np.where(stated == own, same, other), -1) % 3
            return Coded(chosen, ("0", "1", None)), {"0": 0, "1": 1}
        second = self.flipped or self.column(own) == 1
        by_sign = self._form is _Form.MARGIN or not thresholded
        if (self.flipped and not self.within_unit) or (by_sign and not self.flipped):
            return call, reading(Reached.SECOND_MARGIN if second else Reached.FIRST_MARGIN)
        return call, reading(Reached.SECOND if second else Reached.FIRST)

    def explained(self, labels: tuple[str, ...], own: int) -> tuple[str, str] | None:
        """If the score is not used as it stands: a finding's code, and what "The score" is."""
        if not self.mirrored:
            return None
        this, other = quoted(labels[own]), quoted(labels[1 - own])
        flip = "1 minus it" if self.within_unit else "its negative"
        return {
            _Form.FLIPPED: ("score_flipped", f"belongs to {other}, so {this} has {flip}"),
            _Form.CONFIDENCE: (
                "score_is_confidence",
                f"is of the predicted class, so {this} has 1 minus it on rows called {other}",
            ),
            _Form.MARGIN: ("score_is_margin", f"is that of {this} minus that of {other}"),
        }.get(self._form)


def reordered(values: Floats, order: Ints | None) -> Floats:
    if order is None:
        return values
    return values.take(order, axis=1) if values.flags.c_contiguous else values[:, order]


def _favouring(call: Coded, classes: dict[str, int], own: str) -> dict[str, int]:
    """The positive class where it reaches the threshold, and elsewhere the highest of the rest."""
    chosen = {}
    for value in filter(None, call.values):
        first, second, *reached = str(value).split()
        chosen[str(value)] = classes[own if own in reached else second if first == own else first]
    return chosen
