"""Cross-validation of a user's estimators: the splits, and clones that are fitted on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hitmiss.counting.rows import Coded
from hitmiss.errors import InputError, counted
from hitmiss.formulas.arrays import Ints
from hitmiss.io import cells
from hitmiss.io.formats.frames import converted
from hitmiss.models import splits
from hitmiss.models.answers import ask
from hitmiss.models.fitted import check_relearns, is_sklearn, require_sklearn
from hitmiss.models.groups import Groups, may_be_id
from hitmiss.models.labelled import Labelled, ModelOutputs, Question
from hitmiss.models.reading import name_of, size_of
from hitmiss.models.repeats import copy_groups
from hitmiss.models.splits import Split
from hitmiss.models.trial import seeded
from hitmiss.options.reading import ReadOptions
from hitmiss.results.parts import Finding


@dataclass(frozen=True)
class Folding:
    """Labelled rows and their splits."""

    groups: Groups
    splits: list[Split]
    copies: Ints | None  # a number that a row shares with its copies

    @classmethod
    def of(
        cls, X: Any, y: Any, truth: Labelled, cv: Any, reading: ReadOptions, seed: int
    ) -> "Folding":
        truth.check_learnable()
        copies = copy_groups([X], [truth.strata], truth.positions)
        groups = Groups(truth)
        if not reading.get("independent"):
            groups = Groups.by_ids(truth, _ids(X, truth.positions)).with_copies(copies)
        if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            splits.check_folds(cv, "cv")
            return cls(groups, groups.split(lambda rows: splits.folds(rows, int(cv), None)), copies)
        with seeded(seed):
            folds = groups.purged(_given_splits(cv, X, y, truth, reading.get("cluster")))
        groups.check_ids(folds)
        return cls(groups, folds, copies)

    def findings(self) -> Iterator[Finding]:
        yield from self.groups.findings()
        tested = np.concatenate([split.test for split in self.splits])
        times = np.bincount(tested, minlength=len(self.groups.truth))
        if never := int((times == 0).sum()):
            message = (
                f"No split holds out {counted(never, 'row')}, so the figures are of the others."
            )
            yield Finding("rows_not_held_out", message, "note")
        if (most := times.max()) > 1:
            often = f"{most:,}" if times[times > 0].min() == most else f"up to {most:,}"
            yield Finding(
                "rows_held_out_again",
                f"A row was held out {often} times, "
                "and counts once: its predictions share its weight, and are one cluster.",
                "note",
            )


@dataclass(frozen=True)
class Cloner:
    """Fits a fresh clone of an estimator on each split."""

    estimator: Any
    X: Any
    y: Any
    kept: Ints  # the place in `X` of each labelled row
    question: Question

    def __post_init__(self) -> None:
        if not hasattr(self.estimator, "fit") or not hasattr(self.estimator, "get_params"):
            raise InputError(
                f"{name_of(self.estimator)} cannot be cloned and fitted, as it lacks fit or "
                "get_params.\nLeave out cv, and pass rows that it was not fitted on."
            )
        check_relearns(self.estimator)

    def fit(self, split: Split) -> Any:
        from sklearn.base import clone
        from sklearn.utils import _safe_indexing

        model = clone(self.estimator)
        model.fit(self._inputs(split.train, split), _safe_indexing(self.y, self.kept[split.train]))
        return model

    def answer(self, model: Any, rows: Ints, split: Split) -> ModelOutputs:
        return ask(model, self._inputs(rows, split), len(rows), self.question)

    def _inputs(self, rows: Ints, split: Split) -> Any:
        from sklearn.utils import _safe_indexing, get_tags

        part = _safe_indexing(self.X, self.kept[rows])
        if is_sklearn(self.estimator) and get_tags(self.estimator).input_tags.pairwise:
            return _safe_indexing(part, self.kept[split.train], axis=1)
        return part


def indexable(X: Any, y: Any) -> tuple[Any, Any]:
    """In a form from which rows can be picked."""
    require_sklearn("cross-validation")
    from sklearn import utils

    X, y = utils.indexable(X, y)
    return X, y


def _ids(X: Any, kept: Ints) -> dict[str, Coded]:
    """The columns of a frame, and the named levels of its index, that may be ids."""
    names = getattr(X, "column_names", None) or getattr(X, "columns", ())
    columns = {name: X[name] for name in names if isinstance(name, str) and may_be_id(name)}
    for name in X.index.names if hasattr(X, "iloc") else ():
        if isinstance(name, str) and may_be_id(name):
            columns[name] = X.index.get_level_values(name)
    arrays = {name: converted(column) for name, column in columns.items()}
    return {n: Coded(*cells.texts(a)).take(kept) for n, a in arrays.items() if not cells.is_list(a)}


def _given_splits(cv: Any, X: Any, y: Any, truth: Labelled, cluster: Any) -> list[Split]:
    from sklearn.utils import _safe_indexing

    if hasattr(cv, "split"):
        X, y = (_safe_indexing(rows, truth.positions) for rows in (X, y))
        if cluster is None and "Group" in type(cv).__name__:
            raise InputError(f"{type(cv).__name__} needs groups.\nPass them as cluster=.")
        if cluster is None:
            return splits.checked(truth, cv.split(X, y))
        # As they were given, since a splitter may read years or names from them.
        groups = cluster if hasattr(cluster, "iloc") else np.asarray(cluster).ravel()
        return splits.checked(truth, cv.split(X, y, groups=_safe_indexing(groups, truth.positions)))
    # These number the rows as they were given, before any was dropped.
    given = np.full(size_of(X), -1)
    given[truth.positions] = np.arange(len(truth))
    sides = ([given[np.asarray(side)] for side in pair] for pair in cv)
    return splits.checked(truth, ([side[side >= 0] for side in pair] for pair in sides))
