"""The tables that metrics and intervals read, once labels have become classes 0, 1, 2..."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from hitmiss.counting.blocks import each
from hitmiss.counting.mass import Mass
from hitmiss.counting.ordered import Ordered, SortedCells
from hitmiss.counting.rows import COST_ROLES
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.tasks import BINARY, Task
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.ordinal import Grades


@dataclass(frozen=True)
class Pairs:
    """A sparse confusion matrix. With clusters, a pair of classes has a cell in each fold."""

    classes: int
    truth: Ints
    pred: Ints  # `classes` stands for no answer
    mass: Mass
    adjusted: bool = False  # see `Meaning.adjusted`

    @property
    def answered(self) -> Bools:
        return np.asarray(self.pred < self.classes)

    @property
    def right(self) -> Bools:
        return np.asarray(self.truth == self.pred)

    def counts(self, weight: Floats | None = None) -> Counts:
        """Each class against the rest. `weight`, of shape (..., cells), replaces the cells' own."""
        weight = self.mass.weight if weight is None else weight
        right, blank = self.right, ~self.answered

        def total(side: Ints, cells: Bools) -> Floats:
            return self.mass.sum_by(side, weight, self.classes, cells).T

        wrong = ~(right | blank)
        return Counts.of_classes(
            tp=total(self.truth, right),
            fp=total(self.pred, wrong),
            fn=total(self.truth, wrong),
            unanswered=total(self.truth, blank),
        )

    def mistakes(self) -> Floats:
        """The wrong decisions on a row of each cell."""
        return np.asarray(self.truth != self.pred, np.float64)

    def grades(self, scale: Floats, weight: Floats | None = None) -> Grades:
        """The same cells on an ordered scale. No answer counts as the farthest grade."""
        nearer_top = scale[self.truth] > (scale.min() + scale.max()) / 2
        farthest = np.where(nearer_top, scale.argmin(), scale.argmax())
        pred = np.where(self.pred == self.classes, farthest, self.pred)
        return Grades(scale, self.truth, pred, self.mass.weight if weight is None else weight)


@dataclass(frozen=True)
class Scored:
    """One class's scores, in no particular order. A cell is a row, or rows with equal scores."""

    score: Floats  # higher means more of this class
    hit: Bools  # the cell is truly of this class
    mass: Mass
    # The scores were another class's. They are negated here, since 1 - p would tie the tiny ones.
    flipped: bool = False
    probability: bool = False
    # Where close scores share a cell: its lowest and highest. `score` is the lowest of all the
    # cells that overlap it, so counts at a threshold that is some cell's `score` are exact.
    ranges: tuple[Floats, Floats] | None = None
    ties: "Scored | None" = None  # some of those rows again, with their exact scores
    finer: "Scored | None" = None  # the same rows without their folds, which allows a finer grid
    known: Bools | None = None  # other cells keep their places, but have no mass
    stands_for: float = 1  # rows for each one here, where the others have no truth
    # By metric, how far sharing cells can have moved it. Worked out when first asked for.
    error_bounds: dict[str, float] = field(default_factory=dict, init=False)

    def only(self, known: Bools) -> "Scored":
        mass = Mass.of_sums([each * known for each in self.mass.sums], self.mass.fold)
        return replace(self, mass=mass, known=known)

    def if_known(self, by_cell: Floats, cells: slice = slice(None)) -> Floats:
        return by_cell if self.known is None else by_cell * self.known[cells]

    def shown(self, score: Floats) -> Floats:
        """Entries of `score` as the user sees them, which is what a threshold is compared with."""
        return complement(-score) if self.flipped and self.probability else score

    @cached_property
    def ordered(self) -> Ordered:
        """The same cells sorted, which is done once for metrics, curves and calibration."""
        score = np.ascontiguousarray(self.score)  # one pass over a matrix serves both sides
        sort = partial(SortedCells.of, score, self.mass, self.ranges if self.probability else None)
        positives, negatives = each(sort, [self.hit, ~self.hit], len(self.hit))
        finer = self.finer
        sort_finer = None if finer is None else lambda: finer.ordered
        return Ordered(positives, negatives, self.probability, sort_finer, self.stands_for)


def complement(probability: Floats) -> Floats:
    """1 - p as it would be typed: the complement of 0.9 has to reach a threshold of 0.1."""
    return np.round(1 - probability, 15)


@dataclass(frozen=True)
class Sums:
    """Moments of a number x that each row has, such as its log loss, by cell."""

    mass: Mass
    moments: Floats  # (7, cells), from `counting.sums.moments`; the first is the sum of w x


@dataclass(frozen=True)
class Prices:
    """What mistakes cost."""

    # Of a false alarm and of a miss. None stands for each row's own amount, in `Mass.amounts`.
    sides: tuple[float | None, float | None] = (1.0, 1.0)
    matrix: Floats | None = None  # in their place: by true class, then predicted class

    @property
    def columns(self) -> dict[int, str]:
        """The role of any amounts that the negative rows (0) and the positive rows (1) pay."""
        return {side: role for side, role in enumerate(COST_ROLES) if self.sides[side] is None}


@dataclass(frozen=True)
class Evidence:
    """All that is known about one model on one set of rows."""

    task: Task
    labels: tuple[str, ...]
    positive: int | None
    decisions: Pairs | LabelSets | None  # None when the scores only rank
    # By class. A binary task has one table: of the positive class, or else of the first.
    scored: Mapping[int, Scored] = field(default_factory=dict)
    aligned: bool = True  # cell i is the same row in every table of `scored`
    # Multiclass: the highest probability of each row, and whether its class was the truth.
    top_label: Scored | None = None
    sums: Mapping[str, Sums] = field(default_factory=dict)  # by the name of a mean over rows
    clipped: int = 0  # rows whose probability log loss had to clip
    scale: Floats | None = None  # ordinal classes' places
    covered: Bools | None = None  # the classes that macro averages cover, if not all
    background: tuple[int, ...] = ()  # the classes that no average covers
    whole: Mass | None = None  # of the scored rows, where each table knows only some of them
    prices: Prices | None = None

    @property
    def scored_mass(self) -> Mass:
        return self.averaged_scores[0].mass if self.whole is None else self.whole

    projected: bool = False  # the weights were scaled to a given share of positives

    @cached_property
    def counts(self) -> Counts | None:
        return None if self.decisions is None else self.decisions.counts()

    @property
    def averaged_scores(self) -> list[Scored]:
        """The tables that averages of ranking metrics cover."""
        covered = self._covered("macro", len(self.labels)) | (self.task is BINARY)
        return [own for place, own in self.scored.items() if covered[place]]

    def _covered(self, average: str | None, size: int) -> Bools:
        covered = np.ones(size, bool)
        if average == "macro" and self.covered is not None:
            covered = covered & self.covered
        covered[..., list(self.background if average else ())] = False
        return covered

    def for_average(self, average: str | None, counts: Counts) -> Counts:
        """With nothing in the classes that it leaves out, so that their values are undefined."""
        covered = self._covered(average, counts.tp.shape[-1])
        return counts if covered.all() else counts.map(lambda cell: cell * covered)

    def sets_for(self, average: str | None, sets: LabelSets) -> LabelSets:
        """Without the labels that an average over each row's own leaves out."""
        covered = self._covered(average, len(self.labels))
        return sets if covered.all() else sets.only(covered)

    @property
    def main_scores(self) -> Scored | None:
        """The table that a plain ranking metric reads: the positive class's, or the only one."""
        if self.task is BINARY:
            return next(iter(self.scored.values()), None)
        return None if self.positive is None else self.scored.get(self.positive)

    @cached_property
    def pooled(self) -> Scored:
        """Those tables as one, for a micro average."""
        tables = self.averaged_scores
        return tables[0] if len(tables) == 1 else _pooled(tables)


def _pooled(parts: Sequence[Scored]) -> Scored:
    score = np.concatenate([part.score for part in parts])
    hit = np.concatenate([part.hit for part in parts])
    mass = Mass.joined([part.mass for part in parts])
    pooled = Scored(score, hit, mass, parts[0].flipped, parts[0].probability)
    if known := [part.known for part in parts if part.known is not None]:
        pooled = replace(pooled, known=np.concatenate(known))
    if any(part.ranges for part in parts):
        lows, highs = zip(*(part.ranges or (part.score,) * 2 for part in parts), strict=True)
        pooled = replace(pooled, ranges=(np.concatenate(lows), np.concatenate(highs)))
    if ties := [part.ties for part in parts if part.ties is not None]:
        pooled = replace(pooled, ties=_pooled(ties))
    if any(part.finer for part in parts):
        pooled = replace(pooled, finer=_pooled([part.finer or part for part in parts]))
    return pooled
