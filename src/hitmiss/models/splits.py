"""Which rows a model is fitted on, and which it is judged on. The splitters are scikit-learn's."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from hitmiss.errors import InputError, counted, quoted
from hitmiss.formulas.arrays import Ints
from hitmiss.models.labelled import Labelled

FOLDS = 5  # unless a number is given
# StratifiedGroupKFold places groups one by one in Python. So many even out without it.
MOST_STRATIFIED_CLUSTERS = 2000


class Split(NamedTuple):
    train: Ints
    test: Ints


def check_seed(seed: int) -> None:
    if seed >= 2**32:
        raise InputError(f"the seed is {seed}.\nscikit-learn takes one below {2**32}.")


def check_folds(folds: object, option: str) -> None:
    if not isinstance(folds, Integral) or int(folds) < 2:
        raise InputError(f"{option} is {folds!r}.\nGive a whole number, 2 or more.")


def check_test_size(size: object, option: str) -> None:
    if not isinstance(size, Real) or not (0 < (n := float(size)) < 1 or (n > 1 and n.is_integer())):
        raise InputError(
            f"{option} is {size!r}.\n"
            "Give a share between 0 and 1, such as 0.2, or a number of rows."
        )


def _check_rows(truth: Labelled, least: int, need: str, other_fix: str) -> None:
    sizes = np.bincount(truth.codes)
    if (few := int((sizes < least).sum())) == 0:
        return
    rarest = int(sizes.argmin())
    others = f", and {counted(few - 1, 'other class has', 'other classes have')} too few as well"
    raise InputError(
        f"the class {quoted(truth.classes[rarest])} of {truth.name} has only "
        f"{counted(sizes[rarest], 'row')}, but {need}{others if few > 1 else ''}.\n"
        f"{other_fix if sizes[rarest] > 1 else 'Correct the label if it is a slip'}, or merge or "
        "remove the rare classes."
    )


def _clusters(truth: Labelled, least: int) -> int:
    assert truth.rows.cluster is not None
    found = len(np.unique(truth.rows.cluster))
    if found < least:
        raise InputError(
            f"there {'is' if found == 1 else 'are'} only {counted(found, 'cluster')}, and this "
            f"split needs {least}.\nUse fewer folds, or an id of smaller groups."
        )
    return found


def check_classes_fill(truth: Labelled, count: int, option: str) -> None:
    _check_rows(truth, count, f"{count} folds need {count} of each class", f"Lower {option}")


def folds(truth: Labelled, count: int, seed: int | None) -> list[Split]:
    """Stratified folds, shuffled unless `seed` is None."""
    from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

    clustered, stratified = truth.rows.cluster is not None, not truth.meaning.settings.multilabel
    if (most := np.bincount(truth.codes).max() if stratified else len(truth)) < count:
        rows = counted(most, "row") + (" at most in a class" if stratified else "")
        raise InputError(f"{count} folds cannot be made from {rows}.\nUse fewer folds.")
    if clustered:
        stratified &= _clusters(truth, count) <= MOST_STRATIFIED_CLUSTERS
    kind = [[KFold, StratifiedKFold], [GroupKFold, StratifiedGroupKFold]][clustered][stratified]
    splitter = kind(count, shuffle=seed is not None, random_state=seed)
    target = truth.codes if stratified else None
    pairs = splitter.split(np.empty(len(truth)), target, truth.rows.cluster)
    return checked(truth, [pair for pair in pairs if len(pair[1])])


def holdout(truth: Labelled, size: float, seed: int, option: str) -> list[Split]:
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    rows = np.arange(len(truth))
    _check_rows(truth, 2, "a split needs 2 of each class", "")
    size = int(size) if size > 1 else size
    held = size if size > 1 else int(np.ceil(size * len(rows)))
    if min(held, len(rows) - held) < len(truth.classes):
        raise InputError(
            f"{option} holds out {held:,} of {counted(len(rows), 'row')}, but each side of the "
            f"split needs a row of each of the {len(truth.classes):,} classes.\n"
            f"Give a {'larger' if 2 * held < len(rows) else 'smaller'} one."
        )
    if truth.rows.cluster is None:
        pair = train_test_split(rows, test_size=size, stratify=truth.codes, random_state=seed)
    else:
        clusters = _clusters(truth, 2)
        wanted = min(max(round(clusters * held / len(rows)), 1), clusters - 1)
        splitter = GroupShuffleSplit(1, test_size=wanted, random_state=seed)
        pair = next(splitter.split(rows, groups=truth.rows.cluster))
    return checked(truth, [pair])


def checked(truth: Labelled, pairs: Iterable[Any]) -> list[Split]:
    """Splits that keep each held-out row, and its cluster, out of training."""
    rows, cluster = np.arange(len(truth)), truth.rows.cluster
    splits = []
    for number, (train, test) in enumerate(pairs, 1):
        held_out = np.zeros(len(rows), bool)
        held_out[rows[test]] = True
        split = Split(rows[train], np.flatnonzero(held_out))
        if not len(split.test) or not len(split.train):
            raise InputError(f"split {number} has an empty side.\nUse another splitter.")
        if shared := int(np.isin(split.test, split.train).sum()):
            raise InputError(
                f"split {number} has {counted(shared, 'row')} on both sides.\n"
                "A model must not be judged on rows that it was fitted on."
            )
        if cluster is not None and np.isin(cluster[split.test], cluster[split.train]).any():
            raise InputError(
                f"split {number} has rows of one cluster on both sides.\n"
                "Give cv as a number, or use a splitter such as StratifiedGroupKFold."
            )
        if not truth.meaning.settings.multilabel and np.ptp(truth.codes[split.train]) == 0:
            only = quoted(truth.classes[truth.codes[split.train[0]]])
            raise InputError(
                f"every training row of split {number} is {only}, so nothing can be learned.\n"
                "The other classes need more rows, or rows in more clusters."
            )
        splits.append(split)
    if not splits:
        raise InputError("cv gave no splits.\nIf it is a generator, it may have been used up.")
    return splits
