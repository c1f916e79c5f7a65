"""One model's counted rows together with what they mean: where every analysis starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.analysis.notes import notes
from hitmiss.analysis.unlabelled import adjustment_notes, obstacle
from hitmiss.counting.part import Part
from hitmiss.counting.rows import Gap, Origin
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.tables import Evidence
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.interpret import by_family, interpret
from hitmiss.meaning.resolve import Resolved, resolve
from hitmiss.meaning.score_checks import checked
from hitmiss.meaning.settled import Meaning
from hitmiss.results.parts import Finding, Provenance
from hitmiss.stats.design import Level
from hitmiss.tally.adjusting import Review, has_truth, labelled_part, with_marks_blank
from hitmiss.tally.evidence import evidence
from hitmiss.tally.gaps import rows_with
from hitmiss.tally.ledger import Ledger

LEAST_WEIGHT = 1e-100  # well above where squares, which intervals need, underflow
SPECK = 1e-120  # a weight that rounding loses in the total of any class or slice


def _check_weights(part: Part) -> None:
    """Stop where the weights of the whole, a class or a slice are too small to give an interval."""
    weight, keys = part.mass.weight, part.keys
    if not weight.any():
        raise InputError("every weight is 0, so there is nothing to evaluate.")
    if weight.max() < LEAST_WEIGHT:
        raise InputError(f"every weight is below {LEAST_WEIGHT}.\nMultiply them all by one number.")
    if not weight[weight < LEAST_WEIGHT].any():
        return
    columns = [("truth", keys.truth), ("prediction", keys.pred or part.call)]
    for name, column in [*columns, *((quoted(by), own) for by, own in keys.by.items())]:
        sums = np.bincount(column.codes, weight) if column else np.zeros(0)
        for at in np.flatnonzero((sums > 0) & (sums < LEAST_WEIGHT)).tolist():
            if column is None or column is part.call:
                rows = "the rows on one side of the scores' decision"
            else:
                rows = f"the rows whose {name} is {quoted(str(column.values[at]))}"
            raise InputError(
                f"{rows} weigh {sums[at]:.3g} in all, and an interval needs {LEAST_WEIGHT}.\n"
                "Multiply every weight by one number, or give those rows a weight of 0."
            )


def _without_specks(part: Part) -> Part:
    """With those weights as 0, or one that is alone in a bin of scores would spoil an interval."""
    mass, scores = part.mass, part.scores
    if mass.weighted and mass.weight[light := mass.weight < SPECK].any():
        part = replace(
            part, mass=replace(mass, weight=mass.weight * ~light, square=mass.square * ~light)
        )
    weight = scores.weight if isinstance(scores, ScoreRows) else None
    if isinstance(scores, ScoreRows) and weight is not None and weight[weight < SPECK].any():
        part = replace(part, scores=replace(scores, weight=weight * (weight >= SPECK)))
    return part


@dataclass(frozen=True)
class CountedModel:
    part: Part
    meaning: Meaning
    origin: Origin
    gaps: tuple[Gap, ...]
    # Where some rows have no truth: all of them. `part` is then the others, weighted up.
    review: Review | None = None

    @classmethod
    def of(cls, ledger: Ledger, in_part: bool = False) -> "CountedModel":
        """`ledger` has been merged. Only `in_part` may a stratum have no label at all."""
        (part,) = ledger.parts
        _check_weights(part)
        part = _without_specks(part)
        settings, origin = ledger.settings, ledger.origin
        part = with_marks_blank(part, settings) if settings.adjust else part
        part, families = by_family(part, settings)
        known = labelled_part(part) if settings.adjust else part
        meaning = checked(known, interpret(part, settings, origin, families), origin)
        model = cls(part, meaning, origin, ledger.gaps)
        if len(known.keys) == len(part.keys):
            return model
        model = model.with_part(part)
        if model.review and (meaning.by_rarity or meaning.two_alike):
            # A class is rare or not among all the rows, whatever it is among the labelled ones.
            weighed = replace(part, mass=replace(part.mass, weight=model.review.cell_weights))
            meaning = checked(known, interpret(weighed, settings, origin, families), origin)
            model = cls(part, meaning, origin, ledger.gaps).with_part(part)
        if (reason := obstacle(model.review)) and not in_part:
            raise InputError(f"{reason}.\nLabel a random sample of them.")
        return model

    def with_part(self, part: Part) -> "CountedModel":
        """Some of the rows of `whole`, such as a slice, adjusted on their own."""
        meaning = self.review.meaning if self.review else self.meaning
        if not meaning.settings.adjust or has_truth(part).all():
            return replace(self, part=part, meaning=meaning, review=None)
        review = Review(part, meaning)
        part, meaning, _ = review.adjusted()
        return replace(self, part=part, meaning=meaning, review=review)

    @property
    def whole(self) -> Part:
        """The rows as they were counted, with a truth or without."""
        return self.review.whole if self.review else self.part

    @property
    def rows(self) -> int:
        return round(float(self.part.mass.rows.sum()))

    @property
    def cells(self) -> Resolved:
        return resolve(self.part, self.meaning)

    def evidence(self, metrics: Sequence[Metric] = (), scale: Floats | None = None) -> Evidence:
        found = evidence(self.part, self.meaning, metrics, scale)
        if self.review is None or not self.rows:
            return found
        times = float(self.whole.mass.rows.sum()) / self.rows
        scored = {place: replace(own, stands_for=times) for place, own in found.scored.items()}
        return replace(found, scored=scored)

    def notes(self) -> tuple[Finding, ...]:
        found = notes(self.whole, self.meaning, self.origin, self.gaps)
        return (*found, *adjustment_notes(self.review))

    def provenance(self, level: Level) -> Provenance:
        settings = (self.review or self).meaning.settings
        # Predictions that a threshold has replaced were not evaluated, so they are not named.
        scoring = self.meaning.scoring
        replaced = settings.from_scores and not (scoring and scoring.of_prediction)
        return Provenance(
            replace(self.origin, pred=None) if replaced else self.origin,
            float(level.confidence),
            int(level.seed),
            settings.weights,
            settings.clustered,
            rows_with(self.gaps, "dropped"),
            filtered=rows_with(self.gaps, "filtered"),
            ignored=rows_with(self.gaps, "ignored"),
            intervals=level.intervals,
        )
