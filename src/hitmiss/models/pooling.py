"""Whether the scores of several folds can be ranked as one list.

A model leans towards the classes of its training rows, which are those that its fold lacks. With
very small folds that lean alone ranks the rows backwards (Parker, Guenter and Bedo 2007).
"""

import numpy as np

from hitmiss.counting.ranks import rank
from hitmiss.formulas.arrays import Bools
from hitmiss.formulas.ranking import roc_auc
from hitmiss.models.trial import Sample, Trial

LEAST_AUC = 0.35  # of the lean alone; folds of 20 random rows give about 0.38
SLIGHT_LEAN = 0.02  # as a share of the spread of the scores
MOST_CLASSES = 20  # are looked at, the commonest first


def can_be_pooled(trial: Trial) -> bool:
    held, splits = trial.held_out, trial.splits
    scores = held.answers.scores
    if scores is None or trial.fold is None:
        return True
    aucs, leans = [], []
    for member in _memberships(held):
        lean = np.array([member[split.train].mean() for split in splits])[trial.fold - 1]
        if 0 < member[held.index].sum() < len(lean):
            aucs.append(roc_auc(rank(lean, member[held.index])))
            leans.append(lean.std())
    probable = scores.min() >= 0 and scores.max() <= 1
    # Near 0, a margin moves about four times as fast as a probability.
    spread = np.median(scores.clip(-10, 10).std(axis=0)) / (1 if probable else 4)
    return bool(not aucs or np.mean(aucs) >= LEAST_AUC or np.mean(leans) < SLIGHT_LEAN * spread)


def _memberships(held: Sample) -> list[Bools]:
    """For each class or label, which rows have it."""
    truth = held.truth
    if not truth.meaning.settings.multilabel:
        commonest = np.argsort(-np.bincount(truth.codes))[:MOST_CLASSES]
        return [truth.codes == code for code in commonest]
    sets = truth.rows.truth
    return [
        np.array([label in (labels or ()) for labels in sets.values])[sets.codes]
        for label in list(truth.meaning.truth)[:MOST_CLASSES]
    ]
