"""One class's scores against the rest, and the threshold to report for each cut."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.curves import shortest
from hitmiss.analysis.refusals import unscored
from hitmiss.counting.tables import Evidence, Pairs, Scored
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import InputError, listed, quoted
from hitmiss.formulas.arrays import Floats
from hitmiss.meaning.scoring import Scoring
from hitmiss.schema.logits import unclear_threshold
from hitmiss.stats.cuts import Cuts, Steps
from hitmiss.stats.priced_cuts import PricedCuts


def _scoring(model: CountedModel) -> Scoring:
    if model.meaning.scoring is None:
        raise InputError(f"a threshold needs scores.\nGive them with {option('score')}.")
    return model.meaning.scoring


def _as_thresholds_see(scored: Scored | None) -> Scored | None:
    if scored is None or not scored.flipped:
        return scored
    shown = scored.shown
    ranges = scored.ranges and (shown(scored.ranges[0]), shown(scored.ranges[1]))
    return replace(scored, score=shown(scored.score), flipped=False, ranges=ranges)


def _cuts(model: CountedModel, place: int, scored: Scored) -> Cuts:
    if model.meaning.settings.amounts:
        from hitmiss.analysis.thresholds.amounts import priced_cuts
        from hitmiss.meaning.prices import prices_of

        return priced_cuts(model, place, scored, prices_of(model.meaning))
    ((hit, mass),) = unscored(model, {place: scored})
    return Cuts(scored.ordered, Steps(hit, np.full(len(mass), -1), mass, model.meaning.adjusted))


@dataclass(frozen=True)
class ThresholdProblem:
    """The positive class against the rest."""

    positive: str
    negative: str
    scored: Scored  # as a threshold sees the scores
    cuts: Cuts
    within_unit: bool

    @classmethod
    def of(cls, model: CountedModel) -> "ThresholdProblem":
        meaning, scoring = model.meaning, _scoring(model)
        if meaning.positive is None:
            raise InputError(
                f"a threshold is for one class against the rest, and nothing says which of "
                f"{listed(meaning.labels)}.\nName the class with {option('positive')}, or to "
                f"answer only when sure give {option('abstain', True)}."
            )
        if scoring.like_logits and meaning.settings.logits is None:
            raise unclear_threshold("scores that may be logits")
        positive = meaning.labels[meaning.positive]
        two = meaning.task is BINARY
        negative = meaning.labels[1 - meaning.positive] if two else f"not {positive}"
        scored = _as_thresholds_see(model.evidence().scored.get(meaning.positive))
        for side, label in enumerate((positive, negative)):
            if scored is None or not len(scored.ordered.sides[side]):
                raise InputError(
                    f"no row with a score is truly {quoted(label)}.\n"
                    "Choosing a threshold takes rows from both sides of it."
                )
        assert scored is not None
        cuts = _cuts(model, meaning.positive, scored)
        return cls(positive, negative, scored, cuts, scoring.within_unit)

    @classmethod
    def of_each_label(cls, model: CountedModel) -> dict[str, "ThresholdProblem"]:
        """Of multilabel: for each label that has rows on both sides."""
        unit, tables, found = _scoring(model).within_unit, model.evidence().scored, {}
        usable = {at: own for at, own in tables.items() if all(map(len, own.ordered.sides))}
        for (at, own), (hit, mass) in zip(usable.items(), unscored(model, usable), strict=True):
            label = model.meaning.labels[at]
            cuts = Cuts(own.ordered, Steps(hit, np.full(len(mass), -1), mass))
            found[label] = cls(label, f"not {label}", own, cuts, unit)
        if not found:
            raise InputError(
                "no label has rows both with it and without it.\n"
                "Choosing a threshold takes rows from both sides of it."
            )
        return found

    def for_slice(self, model: CountedModel) -> "ThresholdProblem":
        """Of some of the same rows, which may lack either side."""
        place, own = model.meaning.positive or 0, self.scored
        scored = _as_thresholds_see(model.evidence().scored.get(place)) or Scored(
            own.score[:0], own.hit[:0], own.mass.take(slice(0))
        )
        return replace(self, scored=scored, cuts=_cuts(model, place, scored))

    def evidence(self, pairs: Pairs) -> Evidence:
        labels = (self.negative, self.positive)
        prices = self.cuts.prices if isinstance(self.cuts, PricedCuts) else None
        return Evidence(BINARY, labels, 1, pairs, {1: self.scored}, prices=prices)

    @cached_property
    def _ceilings(self) -> Floats:
        """Where close scores share a cell: the highest score of each cell."""
        return np.sort(np.append(self.scored.ranges[1] if self.scored.ranges else [], -np.inf))

    def threshold(self, cut: float) -> float:
        """A short decimal that flags the same rows, well inside the gap between their scores and
        the others', so that rounding a score differently does not move it across."""
        ceiling = self._ceilings[self._ceilings.searchsorted(self.cuts.reached(cut)) - 1]
        low, high = max(self.cuts.below(cut), float(ceiling)), self.cuts.reached(cut)
        if low == -math.inf and self.within_unit:
            return min(high, 0.0)
        if low == -math.inf:
            low = high - abs(high) - 1
        if high == math.inf:
            high = 1 if self.within_unit and low < 1 else low + abs(low) + 1
        if not (math.isfinite(low) and math.isfinite(high)):
            return cut
        if high - low == 1 and high % 1 == 0:  # grades, such as deciles
            return high
        quarter = high / 4 - low / 4
        # Past the middle, a threshold cannot round down to the score below it in a narrower float.
        narrow = quarter < abs(high) / 1024
        threshold = shortest(low + quarter * (1 + narrow), high - quarter * (1 - narrow))
        return threshold if low < threshold <= high else high
