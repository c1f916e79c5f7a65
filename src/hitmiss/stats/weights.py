"""What the sampling weights in a table of decisions say about rows that the sample missed."""

from dataclasses import dataclass

import numpy as np

from hitmiss.counting.cells import number_cells
from hitmiss.counting.mass import PerTable
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.arrays import Floats, Ints, divide, group_sum
from hitmiss.formulas.counts import Counts
from hitmiss.stats.influence import widening

# With more effective rows than this, a class grows unlikely to lack its heavy ones.
AMPLE = 10
LEAST_FREEDOM = 10


def outcome_sums(counts: Counts) -> Floats:
    """(6, classes), and of a stack (6, classes, tables)."""
    return np.array([cell.T for cell in counts.cells()])


@dataclass(frozen=True)
class WeightSpread:
    """How much weights vary among rows that share an outcome.

    Were they log-normal, the rows that decide a variance would be `effect` squared times as heavy
    as the mean row. Both corrections take that as their guide.
    """

    effect: PerTable  # Kish's (1965) design effect
    rows: Floats  # (6, classes), as in `Counts.cells`

    @classmethod
    def of(cls, table: Pairs | LabelSets, weights: Floats, squares: Floats) -> "WeightSpread":
        rows = outcome_sums(table.counts(table.mass.rows * (table.mass.weight > 0)))
        effective = np.nan_to_num(divide(weights, squares)) * weights
        # One class's negatives are the others' positives, and may weigh by their class.
        kinds = slice(None) if isinstance(table, LabelSets) else slice(0, None, 2)
        # Whole numbers mean equal weights, beside which any further rows weigh nothing.
        own = effective[kinds]
        equal = np.isclose(own, own.round(), rtol=1e-9, atol=1e-9).all(axis=(0, 1))
        effects = np.nansum((rows * divide(rows, effective))[kinds], axis=(0, 1))
        effect = np.maximum(divide(effects, rows[kinds].sum(axis=(0, 1))), 1)
        return cls(np.where(equal, 1, effect), np.where(equal, effective, rows))

    def student(self, confidence: float) -> PerTable:
        """The widening of a variance for resting on the few heaviest rows, by Student's t."""
        rows = np.maximum(self.rows[:, 0].sum(axis=0), LEAST_FREEDOM)
        heavy = np.maximum(rows / self.effect**2, LEAST_FREEDOM)
        return widening(confidence, heavy) / widening(confidence, rows)

    def overlooked(self, rows: Floats, weight: Floats, square: Floats) -> Floats:
        """For groups with these sums: how much more than their usual row an unseen one may weigh.

        A small group whose weights vary less than the rest may just lack its heavy rows.
        """
        usual = np.nan_to_num(divide(square, weight))
        lacking = np.fmax(divide(self.effect * weight, usual * rows), 1)
        doubt = np.fmin(divide(AMPLE * self.effect, rows), 1)
        return np.asarray(usual * (lacking ** (2 * doubt) - 1))


def unexplained(table: Pairs) -> tuple[PerTable, PerTable]:
    """How much the log weights of the matrix's cells vary for one prediction, and for one truth."""
    mass, size = table.mass, table.classes + 1
    shape = np.shape(mass.total(mass.weight))
    tables = int(np.prod(shape))
    truth, pred = mass.keyed(table.truth), mass.keyed(table.pred)
    cell, sample = number_cells([(truth, size * tables), (table.pred, size)])
    cells = mass.grouped(cell, len(sample))
    cells, sample = cells.take(cells.square > 0), sample[cells.square > 0]
    typical = cells.square / cells.weight
    rows, logs, own = cells.weight / typical, np.log(typical), truth[sample] % tables

    def within(key: Ints) -> PerTable:
        means = divide(np.bincount(key, rows * logs), np.bincount(key, rows))
        sums = group_sum(own, np.array([rows * np.square(logs - means[key]), rows]), tables)
        return divide(*sums).round(12).reshape(shape)

    return within(pred[sample]), within(truth[sample])
