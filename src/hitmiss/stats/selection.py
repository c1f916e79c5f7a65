"""Candidates' scores on the same splits: how sure their means are, and the luck of the best."""

import math

import numpy as np

from hitmiss.formulas.arrays import Floats
from hitmiss.stats.design import Level, generator, normal_critical, student_critical

DRAWS = 4000


def overlap_factor(splits: int, ratio: float) -> float:
    """The variance of a mean over splits, as a multiple of that between them (Nadeau and Bengio
    2003). `ratio` is of held-out to training rows. No number of splits brings it below that."""
    return 1 / splits + ratio


def one_pass_factor(splits: int, ratio: float) -> float:
    """The same, with no credit for holding rows out again: an unstable learner earns none."""
    return overlap_factor(min(splits, round(1 + 1 / ratio)), ratio)


def steadied(spreads: Floats) -> Floats:
    """Among many gaps some are steady by chance, so none counts as steadier than the usual one."""
    return np.maximum(spreads, np.median(spreads))


def few_splits(splits: int, level: Level) -> float:
    """By how much Student's interval is wider than the normal one, for so many splits."""
    student = student_critical(level.confidence, max(splits - 1, 1))
    return float(student) / normal_critical(level.confidence)


def optimism(scores: Floats, ratio: float, level: Level) -> tuple[float, float, float]:
    """How far the highest mean of (candidates, splits) lies above its candidate's true score.

    The choice is made again on means that are disturbed as much as they are uncertain, and as
    alike as the candidates are. This gives the winners' mean luck, and the range of it.
    """
    means, splits, rng = scores.mean(axis=1), scores.shape[1], generator(level.seed)
    scale = math.sqrt(one_pass_factor(splits, ratio) / (splits - 1))
    noise = rng.standard_normal((DRAWS, splits)) @ (scale * (scores.T - means))
    luck = noise[np.arange(DRAWS), (means + noise).argmax(axis=1)]
    # A fixed candidate's luck is 0 on average, so taking it off only steadies the mean.
    value = float(np.mean(luck - noise[:, means.argmax()]))
    ends = np.quantile(luck - luck.mean(), [(1 - level.confidence) / 2, (1 + level.confidence) / 2])
    low, high = (value + few_splits(splits, level) * ends).tolist()
    return value, min(low, value), max(high, value)
