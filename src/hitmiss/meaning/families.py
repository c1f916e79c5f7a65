"""Classes that `label_map` has merged: the family of each, and how scores follow."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from hitmiss.counting.part import Part, recalled
from hitmiss.counting.rows import Coded, Settings, Value
from hitmiss.counting.scores import ScoreRows
from hitmiss.formulas.arrays import Floats


@dataclass(frozen=True)
class MergedScores:
    """Score columns, of which some are of one family."""

    owners: tuple[str, ...]  # the class of each column
    groups: tuple[tuple[int, ...], ...]  # the columns of each family
    added: bool  # they are probabilities of classes that exclude one another; else the highest wins
    rescaled: bool = False  # they were rounded so far that their sums are no probabilities

    def of(self, values: Floats) -> Floats:
        join = np.add if self.added else np.maximum
        merged = np.stack([reduce(join, (values[:, c] for c in own)) for own in self.groups], 1)
        if not self.added:
            return merged
        if self.rescaled:
            merged /= reduce(np.add, merged.T)[:, None]
        # 0.1 + 0.2 must tie with 0.3, and reach a threshold of 0.3.
        tidy = merged.round(12)
        return np.where(np.abs(merged - tidy) <= 1e-14 * tidy, tidy, merged)


@dataclass(frozen=True)
class Families:
    family: Mapping[str, str]  # of each class that is known to exist, and of each family's name
    classes: tuple[str, ...]  # those that the truth, the scores or a list of them shows
    settings: Settings  # that a file of the families would have
    scores: MergedScores | None = None

    @property
    def members(self) -> dict[str, tuple[str, ...]]:
        """The classes of each family that the map has made."""
        found: dict[str, tuple[str, ...]] = {}
        for label in self.classes:
            found[self.family[label]] = (*found.get(self.family[label], ()), label)
        return {name: own for name, own in found.items() if own != (name,)}

    def counted(self, part: Part) -> Part:
        """With a score column for each family. Where the scores predict, their families are then
        the calls, and the classes that they chose before are kept as the stated predictions."""
        if self.scores is None or not isinstance(rows := part.scores, ScoreRows):
            return part
        part = replace(part, scores=replace(rows, values=self.scores.of(rows.values)))
        if part.call is None:
            return part
        owners = self.scores.owners

        def chosen(call: Value) -> Value:
            if isinstance(call, tuple):
                return tuple(sorted(owners[int(column)] for column in call))
            return call and owners[int(call.split()[0])]

        pred = Coded(part.call.codes, tuple(map(chosen, part.call.values)))
        return recalled(replace(part, keys=replace(part.keys, pred=pred)), self.settings)
