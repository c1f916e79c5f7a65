"""The verdict on doubtful labels, and the cautions that go with it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.errors import counted, listed, quoted
from hitmiss.formulas.arrays import Floats
from hitmiss.render.cells import percent
from hitmiss.results.doubtful_labels import ClassDoubt, GroupDoubt, PairDoubt
from hitmiss.results.parts import Finding, Provenance
from hitmiss.stats.confident import Disputes

FEW_ROWS = 20  # a threshold that is the mean of fewer is unsteady
WEAK = 0.25  # of the way from scores that know nothing to perfect ones

SUSPICIONS = Finding(
    "suspicions_only",
    "These are suspicions, so have a person check each row. In a study of ten benchmarks "
    "(Northcutt et al. 2021), people confirmed about half of such rows, and on CIFAR-10 54 of 275.",
    "note",
)
OUT_OF_SAMPLE = Finding(
    "needs_out_of_sample",
    "The scores must be out of sample, from cross-validation or held-out rows. A model that was "
    "fitted to these labels has learned the wrong ones too, and hides them.",
    "note",
)


def verdict(whole: GroupDoubt, pairs: Sequence[PairDoubt], provenance: Provenance) -> str:
    rows = counted(whole.rows, "label")
    if not whole.doubtful:
        return f"None of the {rows} looks doubtful to this model. That does not prove them right."
    share = percent(whole.share.value) + " by weight" * (provenance.weights == "sampling")
    if whole.doubtful_low is not None:
        level = f"{provenance.confidence * 100:g}%"
        share += f"; {level} interval {whole.doubtful_low:,} to {whole.doubtful_high:,} labels"
    verb = "looks" if whole.doubtful == 1 else "look"
    text = f"{whole.doubtful:,} of {rows} {verb} doubtful ({share})."
    first, *others = pairs
    if first.doubtful > max((pair.doubtful for pair in others), default=1):
        text += (
            f" The commonest doubt is {quoted(first.given)} that may be "
            f"{quoted(first.suggested)} ({counted(first.doubtful, 'row')})."
        )
    return text


def findings(
    model: CountedModel,
    whole: GroupDoubt,
    classes: Mapping[str, ClassDoubt],
    thresholds: Floats,
    disputes: Disputes,
) -> Iterator[Finding]:
    # Predictions play no part, and a row without scores is not counted wrong but left aside.
    aside = {"unknown_predictions", "rows_unanswered", "threshold_out_of_range"}
    aside |= {"positive_by_rarity", "no_positive_class"}
    yield from (finding for finding in model.notes() if finding.code not in aside)
    if unscored := model.rows - whole.rows:
        message = f"Left unchecked, for lack of scores: {counted(unscored, 'row')}."
        yield Finding("labels_unchecked", message)
    if whole.share.reason:
        yield Finding("interval_withheld", f"No interval is given: {whole.share.reason}.")
    if few := [label for label, each in classes.items() if 0 < each.rows < FEW_ROWS]:
        yield Finding(
            "too_few_rows",
            f"With under {FEW_ROWS} rows each, doubts about or towards these classes are "
            f"unreliable: {listed(few, 4)}.",
        )
    if empty := [label for label, each in classes.items() if each.threshold is None]:
        message = f"A class without rows has no threshold, and is never suggested: {listed(empty)}."
        yield Finding("class_without_rows", message, "note")
    levels = thresholds[np.isfinite(thresholds)]
    if (levels.sum() - 1) / (len(levels) - 1) < WEAK:
        yield Finding(
            "weak_scores",
            f"On average a class's own rows give it a probability of only {levels.mean():.2f}, "
            f"where guessing gives {1 / len(levels):.2f}. Many of these doubts may be the model's "
            "own mistakes.",
        )
    elif whole.doubtful and (disputes.suggested_probability == 1).all():
        yield Finding(
            "weak_scores",
            "The model is certain of every answer that differs from the label, so its scores "
            "cannot tell wrong labels from its own mistakes.",
        )
    yield from (SUSPICIONS, OUT_OF_SAMPLE) if whole.doubtful else (OUT_OF_SAMPLE,)
