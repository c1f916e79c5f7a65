"""Rows as trials that a model passes or fails, summed by group for the tests of gaps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.counting.blocks import blocks
from hitmiss.counting.histogram import narrowed
from hitmiss.counting.mass import Mass
from hitmiss.estimate import Difference
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.resolve import Resolved
from hitmiss.measures.registry import lookup
from hitmiss.stats import design
from hitmiss.stats.gaps import METHOD, GroupContrast

GROUPS_AT_ONCE = 16  # with clusters, each takes a table of about 100 kB

# What each kind of row adds to a metric's (right, wrong). With a positive class the kinds are:
# cleared, not cleared, caught, missed, and cleared as the wrong one of the other classes.
RIGHT, WRONG, NEITHER = (1, 0), (0, 1), (0, 0)
WITH_POSITIVE = {
    "accuracy": (RIGHT, WRONG, RIGHT, WRONG, WRONG),
    "fpr": (RIGHT, WRONG, NEITHER, NEITHER, RIGHT),
    "fnr": (NEITHER, NEITHER, RIGHT, WRONG, NEITHER),
}


@dataclass(frozen=True)
class Trials:
    """Each row's kind of outcome. Rows that are set aside have the kind `kinds`."""

    metrics: tuple[Metric, ...]  # the first covers every row
    reads: Floats  # (kinds, metrics, 2)
    kind: Ints
    mass: Mass

    @classmethod
    def of(cls, rows: Resolved, mass: Mass) -> "Trials":
        wrong, meaning = rows.wrong, rows.meaning
        reads: Mapping[str, tuple[tuple[int, int], ...]] = WITH_POSITIVE
        kind = wrong.astype(np.uint8)
        if meaning.task.of_sets or meaning.positive is None:
            reads = {meaning.task.accuracy: (RIGHT, WRONG)}
        else:
            positive, pred = rows.hits(meaning.positive), rows.pred
            kind[positive] += 2
            kind[wrong & ~positive & (pred != meaning.positive) & rows.decisions.answered] = 4
        table = np.array(list(reads.values()), np.float64).swapaxes(0, 1)
        return cls(tuple(map(lookup, reads)), table, kind, mass).without(mass.weight == 0)

    @property
    def kinds(self) -> int:
        return len(self.reads)

    @property
    def wrong(self) -> Bools:
        return np.append(self.reads[:, 0, 1] > 0, False)[self.kind]

    def without(self, rows: Bools) -> "Trials":
        return replace(self, kind=np.where(rows, np.uint8(self.kinds), self.kind))

    def read_by(self, metric: int) -> Bools:
        return np.append(self.reads[:, metric].any(axis=1), False)[self.kind]

    def for_rates_only(self, rows: Bools) -> "Trials":
        """With some rows kept out of accuracy, as kinds of their own."""
        usual = len(WITH_POSITIVE["accuracy"])
        reads = np.concatenate([self.reads[:usual]] * 2)
        reads[usual:, 0] = NEITHER
        kind = np.where(rows, self.kind % usual + usual, self.kind)
        return replace(self, reads=reads, kind=kind).without(self.kind == self.kinds)

    def sums(self, group: Ints, size: int) -> Floats:
        """(size, kinds, layers). Layers are rows and, if weighted, weights and their squares."""
        mass = self.mass
        layers = [None if mass.uniform else mass.rows]
        layers += [mass.weight, mass.square] if mass.weighted else []
        key = self._key(group, size)
        return np.stack([self._summed(key, size, layer) for layer in layers], axis=-1)

    def cluster_sums(self, group: Ints, size: int, clusters: int | None = None) -> Floats:
        """(size, kinds, clusters) of weight."""
        assert self.mass.fold is not None
        clusters = clusters or self.mass.folds
        key = self._key(group.astype(np.intp) * clusters + self.mass.fold, size * clusters)
        weight = None if self.mass.uniform else self.mass.weight
        return (
            self._summed(key, size * clusters, weight).reshape(size, -1, self.kinds).swapaxes(1, 2)
        )

    def _key(self, group: Ints, size: int) -> Ints:
        key = group.astype(np.min_scalar_type(size * (self.kinds + 1)))
        key *= self.kinds + 1
        key += self.kind
        return key

    def _summed(self, key: Ints, size: int, weight: Floats | None) -> Floats:
        sums = np.bincount(key, weight, size * (self.kinds + 1)).reshape(size, -1)
        return sums[:, :-1].astype(np.float64)

    def tables(self, sums: Floats, whole: Floats) -> Floats:
        """(groups, metrics, 2, 2, layers or clusters): each group beside the rest of `whole`."""
        reads = self.reads.reshape(self.kinds, -1).T
        tables = np.empty((len(sums), len(self.metrics), 2, 2, sums.shape[-1]))
        for side, part in enumerate((sums, np.maximum(whole - sums, 0))):
            tables[:, :, side] = (reads @ part).reshape(tables[:, :, side].shape)
        return tables

    def contrast(self, tables: Floats, by_cluster: Floats | None = None) -> GroupContrast:
        """(groups, metrics) tests, from the tables of `sums` and of `cluster_sums`."""
        rows = tables[..., 0]
        weight, square = rows, rows
        if self.mass.weighted:
            # The rest is a difference of sums: rows are exact, and keep its rounding in bounds.
            weight = np.where(rows > 0, tables[..., 1], 0)
            least = np.square(weight) / np.maximum(rows, 1)
            square = np.clip(tables[..., 2], least, np.square(weight))
        contrast = GroupContrast.of(weight, square if self.mass.weighted else None)
        return contrast if by_cluster is None else contrast.clustered(by_cluster, square)

    def against_rest(self, group: Ints, size: int) -> GroupContrast:
        """Each group against the others."""
        sums = self.sums(group, size)
        tables = self.tables(sums, sums.sum(axis=0))
        if self.mass.fold is None:
            return self.contrast(tables)
        whole, found = self.cluster_sums(np.zeros_like(group), 1)[0], []
        order = np.argsort(narrowed(group), kind="stable")
        starts = group[order].searchsorted(np.arange(size + 1))
        for some in blocks(size, GROUPS_AT_ONCE):
            rows = order[starts[some.start] : starts[some.stop]]
            own = replace(self, kind=self.kind[rows], mass=self.mass.take(rows))
            sums = own.cluster_sums(
                group[rows] - some.start, some.stop - some.start, self.mass.folds
            )
            found.append(self.contrast(tables[some], self.tables(sums, whole)))
        return GroupContrast(
            *map(np.concatenate, zip(*((c.table, c.freedom) for c in found), strict=True))
        )

    def differences(
        self, contrast: GroupContrast, p_values: Floats, alpha: float, tests: int
    ) -> list[dict[str, Difference]]:
        """Each group's gaps by metric. The `p_values` are already corrected for `tests`."""
        method = design.method_name(METHOD, self.mass)
        reason = design.withheld(self.mass) or "one side has too few clusters"
        numbers = np.stack([contrast.gap, *contrast.bounds(alpha / max(tests, 1)), p_values], -1)

        def difference(metric: Metric, gap: float, low: float, high: float, p: float) -> Difference:
            if gap != gap:
                return Difference(None, reason=f"on one side, {metric.undefined}")
            verdict = "inconclusive" if not p < alpha else "worse" if gap > 0 else "better"
            # The interval and the test are two approximations. At the margin the test decides.
            if verdict == "inconclusive":
                low, high = min(low, 0), max(high, 0)
            else:
                low, high = (max(low, 0), high) if gap > 0 else (low, min(high, 0))
            if metric.higher_is_better:
                gap, low, high = 0.0 - gap, 0.0 - high, 0.0 - low
            if p != p:
                return Difference(gap, reason=reason)
            return Difference(gap, float(low), float(high), method, None, p, verdict)

        return [
            {m.name: difference(m, *cell) for m, cell in zip(self.metrics, group, strict=True)}
            for group in numbers.tolist()
        ]
