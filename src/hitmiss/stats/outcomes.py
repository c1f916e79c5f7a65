"""How the six outcomes of each class vary from sample to sample.

Arrays of shape (6, classes) follow the order of `Counts.cells`. A statistic of the counts is
known here by its slopes: its derivative by each of them. If the table is a stack of slices, every
array has one more axis, for those, after the classes.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from hitmiss.counting.cells import number_cells
from hitmiss.counting.mass import Mass, PerTable
from hitmiss.counting.sets import BLANK_NEGATIVE, FP, INSTEAD_OF, TN, LabelSets, Marks
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.arrays import Floats, divide, group_sum
from hitmiss.formulas.counts import Counts
from hitmiss.stats import design
from hitmiss.stats.proportions import Share, share_variance
from hitmiss.stats.weights import WeightSpread, outcome_sums, unexplained

# Which outcomes befall a positive row, and which a negative one.
SIDES = np.array([[1.0, 0, 1, 0, 1, 0], [0, 1, 0, 1, 0, 1]])
SIDE_OF = np.array([0, 1, 0, 1])  # of the four outcomes with an answer
# Likewise for the rows that were flagged, and those that were cleared.
CALLS, CALL_OF = np.array([[1.0, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0]]), np.array([0, 0, 1, 1])
# Weights go by the prediction alone if it leaves under this part of what the truth leaves open.
SETTLED = 0.05


def combined(coefficients: Floats, by_outcome: Floats) -> Floats:
    """Sums over the outcomes, with a coefficient for each, or with several rows of those."""
    sums = coefficients @ by_outcome.reshape(6, -1)
    return sums.reshape(*coefficients.shape[:-1], *by_outcome.shape[1:])


@dataclass(frozen=True)
class OutcomeMoments:
    """The moments of a table of decisions, each worked out once for all its metrics."""

    table: Pairs | LabelSets
    counts: Counts
    confidence: float

    @property
    def mass(self) -> Mass:
        return self.table.mass

    @property
    def tables(self) -> int:
        return self.weights[0, :1].size

    @cached_property
    def weights(self) -> Floats:
        return outcome_sums(self.counts)

    def column(self, coefficients: Floats) -> Floats:
        """A number for each outcome, shaped to go with `weights`."""
        return coefficients.reshape(-1, *[1] * (self.weights.ndim - 1))

    @cached_property
    def squares(self) -> Floats:
        if not self.mass.weighted:
            return self.weights
        return outcome_sums(self.table.counts(self.mass.square))

    @cached_property
    def products(self) -> Floats:
        """(classes, 6, 6): the sums, over clusters, of one outcome's weight times another's."""
        table = self.table
        if isinstance(table, LabelSets):
            return _set_products(table)
        return _products(table, _marks(table)).reshape(*self.weights.shape[1:], 6, 6)

    @cached_property
    def mistakes(self) -> Floats:
        return self.table.mistakes()

    @cached_property
    def together(self) -> float:
        """How many of a row's labels are typically wrong at once."""
        return design.mistake_size(self.mistakes, self.mass, self.weights.shape[1])

    @cached_property
    def sides(self) -> Floats:
        """(2, classes): the weight of each class's positive rows, and of its negative rows."""
        return combined(SIDES, self.weights)

    @cached_property
    def _usual_row(self) -> Floats:
        """(2, classes): the weight of a typical positive row, and of a negative one."""
        return self._typical(combined(SIDES, self.squares), 0)

    @cached_property
    def arrivals(self) -> Floats:
        """(2, classes): the weight of positives, and of negatives, in a typical row or cluster."""
        if self.mass.fold is None:
            return self._usual_row
        return self._typical(np.einsum("si,...ij,sj->s...", SIDES, self.products, SIDES), 1)

    @cached_property
    def lumps(self) -> Floats:
        """(2, classes): the part of `arrivals` that is right or wrong together, as one trial."""
        if self.mass.fold is None:
            return self.arrivals
        return np.asarray(self._usual_row + self.within * (self.arrivals - self._usual_row))

    @cached_property
    def within(self) -> PerTable:
        return design.correlation_within(np.minimum(self.mistakes, 1), self.mass)

    @cached_property
    def steady(self) -> PerTable:
        return 1.0 if self.mass.fold is None else design.steadiness(self.mass, self.within)

    @cached_property
    def heavier(self) -> Floats:
        """(4, classes): how many times the usual row of its side a row of each outcome may weigh.

        It is pooled over the classes, so that it also covers a class with no mistake yet. Where
        rows were sampled by their prediction, an unseen miss weighs what the cleared rows do.
        """
        wrong = self.sides - self.weights[[0, 3]]
        square = combined(SIDES, self.squares) - self.squares[[0, 3]]
        sides, usual = slice(None if isinstance(self.table, LabelSets) else 1), self._usual_row
        ratio = divide(*(own[sides].sum(axis=(0, 1)) for own in (square, wrong * usual)))
        by_truth: Floats = np.fmax(ratio * self.column(np.array([0, 1, 1, 0])), 1)
        if not self.mass.weighted or isinstance(self.table, LabelSets):
            return by_truth
        called = divide(combined(CALLS, self.squares), combined(CALLS, self.weights))
        by_call = called[CALL_OF] / usual[SIDE_OF]
        if self.table.adjusted:
            return np.asarray(np.where(by_call > 0, by_call, by_truth))
        left, among = unexplained(self.table)
        by_call = np.where(left > among, np.nan, by_call)
        settled = (left < SETTLED * among) & (by_call > 0)
        return np.asarray(np.where(settled, by_call, np.fmax(by_call, by_truth)))

    @cached_property
    def _spread(self) -> WeightSpread:
        return WeightSpread.of(self.table, self.weights, self.squares)

    @cached_property
    def _student(self) -> PerTable:
        by_row = self.mass.weighted and self.mass.fold is None  # clusters have their own widening
        return self._spread.student(self.confidence) if by_row else 1

    @cached_property
    def _overlooked(self) -> Floats:
        """(2, classes): how much more than a side's usual row an unseen one may weigh."""
        if not self.mass.weighted:
            return np.zeros_like(self.sides)
        rows, squares = combined(SIDES, self._spread.rows), combined(SIDES, self.squares)
        return self._spread.overlooked(rows, self.sides, squares)

    def unfitted(self, bottom: Floats) -> Floats | float:
        """For each outcome, the factor that corrects the residuals of a ratio over `bottom`.

        A row of leverage h shrinks its own residual by 1 - h (MacKinnon and White 1985). Wilson's
        interval allows for that among equal rows, so only the excess over the lightest counts.
        """
        if not self.mass.weighted:
            return 1.0
        row = divide(self.squares, self.weights)
        excess = (row - np.fmin.reduce(row[bottom > 0])) * self.column(bottom)
        return 1 + np.fmax(divide(excess, combined(bottom, self.weights)), 0)

    def _typical(self, squares: Floats, correlation: float) -> Floats:
        sizes = divide(squares, self.sides)
        return np.where(sizes > 0, sizes, design.lump(self.mass, correlation))

    def covariance(self, one: Floats, other: Floats) -> Floats:
        """Class by class, of two statistics with these slopes."""
        if self.mass.fold is None:
            return np.asarray((one * other * self.squares).sum(axis=0))
        return np.asarray(np.einsum("i...,...ij,j...->...", one, self.products, other))

    def slopes(self, top: Floats, bottom: Floats) -> tuple[Floats, Floats]:
        """Each class's ratio of two sums of its outcomes, and the ratio's slopes."""
        total = combined(bottom, self.weights)
        share = np.minimum(divide(combined(top, self.weights), total), 1)
        return share, divide(self.column(top) - share * self.column(bottom), total)

    def class_shares(self, top: Floats, bottom: Floats) -> Share:
        """Each class's ratio of two sums of its outcomes, whose coefficients are given."""
        share, slopes = self.slopes(top, bottom)
        residuals = slopes * self.unfitted(bottom)
        variance = (np.square(residuals) * self.squares).sum(axis=0) * self._student
        if self.mass.fold is not None:
            leverage = divide(self.column(bottom), combined(bottom, self.weights))
            count = divide(1, self.covariance(leverage, leverage))
            by_cluster = self.covariance(residuals, residuals)
            variance = design.clustered_variance(
                share, variance, by_cluster, count, self.confidence, self.steady
            )
        steps = self._steps(slopes)
        return Share(share, variance, -steps.min(axis=0), steps.max(axis=0), design.UNSEEN_USUAL)

    def _steps(self, slopes: Floats) -> Floats:
        """(kinds, classes): the effect of one more row or cluster, with a trial in each outcome."""
        steps: Floats = slopes[:4] * self.lumps[SIDE_OF] * self.heavier
        if self.mass.plain:
            return steps
        usual = np.nan_to_num(divide(combined(SIDES, slopes * self.weights), self.sides))
        steps += (usual * (self.arrivals - self.lumps))[SIDE_OF]
        return np.vstack([steps, steps + (usual * self._overlooked)[SIDE_OF]])

    def by_cell(self, slopes: Floats) -> Floats:
        """Slopes by the counts, turned into slopes by the weight of each cell of the table."""
        if isinstance(self.table, LabelSets):
            return self.table.sums(slopes)
        tp, fp, fn, tn, blank_positive, blank_negative = slopes
        mass, table = self.mass, self.table
        truth, pred = mass.keyed(table.truth), mass.keyed(table.pred)
        wrong = (fn - tn).take(truth) + (fp - tn).take(pred, mode="clip")
        own = np.where(table.right, (tp - tn).take(truth), wrong)
        answered = mass.spread(tn.sum(axis=0)) + own
        if table.answered.all():
            return np.asarray(answered)
        blank = mass.spread(blank_negative.sum(axis=0))
        blank = blank + (blank_positive - blank_negative).take(truth)
        return np.asarray(np.where(table.answered, answered, blank))

    def table_share(self, value: PerTable, slopes: Floats, leverage: Floats) -> Share:
        """A statistic of all the classes. `leverage` is how much it leans on each count."""
        leaning = leverage if self.mass.fold is None else self.by_cell(leverage)
        influence = self.by_cell(slopes)
        variance = self._student * share_variance(
            value, influence, leaning, self.mass, self.confidence, self.steady
        )
        if isinstance(self.table, LabelSets):
            steps = self._steps(slopes)
            fall, rise = -steps.min() * self.together, steps.max()
        else:
            tp, fp, fn, tn = slopes[:4]
            hit = tn.sum(axis=0) + tp - tn
            miss = tn.sum(axis=0) + fn - tn + _least_of_others(fp - tn)
            steps = self.class_steps(np.array([hit, miss]), influence)
            fall, rise = -steps.min(axis=(0, 1)), steps.max(axis=(0, 1))
        return Share(np.asarray(value), variance, np.maximum(fall, 0), np.maximum(rise, 0))

    def class_steps(self, unseen: Floats, influence: Floats) -> Floats:
        """The effect of one more arrival of each true class, if its lump has the slope `unseen`
        and the rest of it is like the cells of that class, whose slopes are `influence`."""
        unseen = unseen * self.heavier[[0, 2]]
        if self.mass.plain:
            return np.asarray(unseen * self.lumps[0])
        assert isinstance(self.table, Pairs)
        usual = self.mass.sum_by(self.table.truth, influence * self.mass.weight, self.table.classes)
        usual = np.nan_to_num(divide(usual, self.sides[0]))
        steps = (unseen - usual) * self.lumps[0] + usual * self.arrivals[0]
        steps = np.hstack([steps, steps + usual * self._overlooked[0]])
        if self.mass.fold is None:
            return steps
        # A cluster that mixes classes goes wrong in all of them at once.
        total = self.mass.total(self.mass.weight)
        row = combined(SIDES[0], self.squares) / total
        cluster = self.products.sum(axis=-1) @ SIDES[0] / total
        mixed = (unseen - usual) * (row + self.within * (cluster - row)) + usual * cluster
        return np.hstack([steps, mixed.sum(axis=1, keepdims=True)])

    def beats_every_guess(self) -> bool:
        """Whether McNemar's (1947) test puts the model above always naming any one class."""
        table, mass = self.table, self.mass
        assert isinstance(table, Pairs)
        lead = self.counts.tp.sum() - self.counts.positives
        squares = self.squares
        variance = squares[0].sum() - 2 * squares[0] + SIDES[0] @ squares
        if mass.fold is not None:
            right = mass.by_fold(1 - self.mistakes)
            both = group_sum(table.truth, mass.weight * right[mass.fold], table.classes)
            guessed = self.products @ SIDES[0] @ SIDES[0]
            variance = np.maximum(variance, right @ right - 2 * both + guessed)
        margin = design.normal_critical(self.confidence) * np.sqrt(np.maximum(variance, 0))
        return bool((lead > margin).all())


def _least_of_others(values: Floats) -> Floats:
    if len(values) < 2:
        return np.zeros(values.shape)
    least, second = np.partition(values, 1, axis=0)[:2]
    return np.asarray(np.where(values == least, second, least))


def _marks(table: Pairs) -> Marks:
    blank = ~table.answered
    wrong = np.flatnonzero(~(table.right | blank))
    outcome = np.append(np.where(blank, 4, 2 * ~table.right), np.full(len(wrong), FP))
    cell, label = np.append(np.arange(len(blank)), wrong), np.append(table.truth, table.pred[wrong])
    return Marks(cell, label, outcome)


def _set_products(table: LabelSets) -> Floats:
    products = _products(table, table.marks)[:, 0]
    if table.blank_is_wrong:
        moved = np.eye(6)[table.counted_as]
        products = moved.T @ products @ moved
    if table.stray is not None:
        products = np.pad(products, ((0, 1), (0, 0), (0, 0)))
        products[-1, FP, FP] = np.square(table.mass.by_fold(table.stray)).sum()
    return products


def _products(table: Pairs | LabelSets, marks: Marks) -> Floats:
    """`products` by table, from only those pairs of a cluster and a class that have a row."""
    mass, classes, answered = table.mass, table.classes, table.answered
    assert mass.fold is not None
    whole = np.array([mass.by_fold(rows.astype(float)) for rows in (answered, ~answered)]).reshape(
        2, mass.folds, -1
    )
    tables = whole.shape[-1]
    keys = mass.keyed(mass.fold).astype(np.int64)[marks.cell] * classes + marks.label
    meeting, sample = number_cells([(keys, whole[0].size * classes)])
    meetings, key = keys[sample], marks.outcome.astype(np.int64) * len(sample) + meeting
    totals = group_sum(key, mass.weight[marks.cell], 8 * len(sample)).reshape(8, -1)
    # A class that a cluster never meets has all of that cluster's rows as negatives.
    met_fold, met_class = np.divmod(meetings, classes)
    met, place = whole.reshape(2, -1)[:, met_fold], met_class * tables + met_fold % tables
    for usual, rows in zip((TN, BLANK_NEGATIVE), met, strict=True):
        totals[usual] = rows - sum(totals[outcome] for outcome in INSTEAD_OF[usual])

    def by_class(columns: Floats) -> Floats:
        sums = np.zeros((classes * tables, len(columns), len(columns)))
        for i, j in combinations_with_replacement(np.flatnonzero(columns.any(axis=1)), 2):
            sums[:, i, j] = sums[:, j, i] = np.bincount(place, columns[i] * columns[j], len(sums))
        return sums.reshape(classes, tables, *sums.shape[1:])

    products = by_class(totals[:6])
    products[..., 3::2, 3::2] += np.einsum("ift,jft->tij", whole, whole) - by_class(met)
    return products
