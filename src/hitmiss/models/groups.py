"""Rows that belong on one side of a split: those that share an id, and copies of one row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.rows import Coded
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.formulas.arrays import Ints
from hitmiss.io.names import Kind, meaning, squashed, words
from hitmiss.io.numerals import looks_missing
from hitmiss.models.labelled import Labelled
from hitmiss.models.splits import Split
from hitmiss.results.parts import Finding

MANY_IDS = 20  # fewer, as in store_id, may be a category that new rows share
FEW_IDS = 5
LARGEST_GROUP = 0.2  # as a share of the rows; beyond it, folds cannot be even
_ROW_NUMBERS = {"index", "idx", "unnamed0", "rowid"}  # these restart where tables were stacked
_INDIVIDUALS = """patient subject subj participant person individual user customer client student
    respondent speaker author writer donor animal mrn pid"""
_SUFFIXES = ("", "id", "no", "nr", "num", "number", "code", "name", "key")
_OF_INDIVIDUALS = {noun + suffix for noun in _INDIVIDUALS.split() for suffix in _SUFFIXES}


def may_be_id(column: str) -> bool:
    """Whether the name suggests an id that several rows could share."""
    name = squashed(column)
    if name in _OF_INDIVIDUALS or words(column)[-1:] in (["uuid"], ["guid"]):
        return True
    return meaning(column).kind is Kind.ID and name not in _ROW_NUMBERS


@dataclass(frozen=True)
class Groups:
    """Labelled rows, with the ids and copies that a split must keep together."""

    truth: Labelled  # clustered by the ids or the copies, unless the user named a cluster
    ids: tuple[str, ...] = ()  # the columns whose values recur
    copies: Ints | None = None  # a number that a row shares with its copies
    by_copies: bool = False  # whether those are the clusters
    cluster: Coded | None = None  # those that were found here

    @classmethod
    def by_ids(cls, truth: Labelled, ids: Mapping[str, Coded]) -> "Groups":
        """`ids` are the columns that `may_be_id`."""
        if truth.rows.cluster is not None:
            return cls(truth)
        numbered = {name: _numbered(column) for name, column in ids.items()}
        recurring = {name: n for name, n in numbered.items() if _ties_rows(name, n, truth)}
        if not recurring:
            return cls(truth)
        group, name = _linked(list(recurring.values())), next(iter(recurring))
        if group.max() < MANY_IDS or not _is_even(group):
            raise InputError(
                f"rows share their values in {listed(recurring)}, so a model could recognise the "
                f"held-out ones.\nUse {option('cluster', name)} to keep such rows on one side of "
                f"each split, or {option('independent', True)} if new rows will share them too."
            )
        column = name if len(recurring) == 1 else None
        return cls(truth.clustered(group, column), (*recurring,), cluster=as_ids(group))

    def with_copies(self, copies: Ints | None) -> "Groups":
        if copies is None or self.truth.rows.cluster is not None:
            return replace(self, copies=copies)
        return Groups(self.truth.clustered(copies), (), copies, True, as_ids(copies))

    def split(self, make: Callable[[Labelled], list[Split]]) -> list[Split]:
        """The splits that `make` gives, with copies on one side."""
        truth, copies = self.truth, self.copies
        if copies is None:
            return make(truth)
        if truth.rows.cluster is not None and not self.by_copies:
            both = _linked([np.unique(truth.rows.cluster, return_inverse=True)[1], copies])
            return make(truth.clustered(both)) if _is_even(both) else self.purged(make(truth))
        # Splitting one row of each kind keeps the folds stratified, at any size.
        first = np.unique(copies, return_index=True)[1]
        rows = replace(truth.rows.take(first), cluster=None)
        try:
            splits = make(replace(truth, rows=rows))
        except InputError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{len(copies) - len(first):,} of {counted(len(copies), 'row')} repeat another, "
                f"and a split cannot part them. Without those, {cause}\nGive it more rows that "
                f"differ, or use {option('independent', True)} if new rows will be the same ones."
            ) from None
        return [Split(*(np.flatnonzero(np.isin(copies, side)) for side in pair)) for pair in splits]

    def purged(self, splits: Sequence[Split]) -> list[Split]:
        """The same test rows, with their copies taken out of training."""
        if (copies := self.copies) is None:
            return list(splits)
        classes, kept = self.truth.strata, []
        for number, (train, test) in enumerate(splits, 1):
            clean = train[~np.isin(copies[train], copies[test])]
            before = np.bincount(classes[train])
            lost = before - np.bincount(classes[clean], minlength=len(before))
            if (2 * lost > before)[before >= FEW_IDS].any() or not len(clean):
                raise InputError(
                    f"in split {number}, {counted(lost.sum(), 'training row')} repeat a held-out "
                    "row.\nRemove the copies, and oversample only inside the model. Or give the "
                    "folds as a number, with no cluster, which keeps copies together."
                )
            kept.append(Split(clean, test))
        return kept

    def check_ids(self, splits: Sequence[Split]) -> None:
        """Refuse splits of the user's own that part the rows of one id."""
        cluster = self.truth.rows.cluster
        if not self.ids or cluster is None:
            return
        if any(np.isin(cluster[test], cluster[train]).any() for train, test in splits):
            raise InputError(
                f"cv puts rows with the same {quoted(self.ids[0])} on both sides of a split.\n"
                "Give cv as a number, or give that column as cluster= with a splitter such as "
                f"StratifiedGroupKFold. If new rows will have these same ids, use "
                f"{option('independent', True)}."
            )

    def findings(self) -> Iterator[Finding]:
        if self.ids:
            yield Finding(
                "grouped_by_id",
                f"Rows that share a value in {listed(self.ids)} were kept on one side of each "
                f"split, and count as one cluster; "
                f"{option('independent', True)} splits them freely.",
                "note",
            )
        if self.copies is not None:
            surplus = len(self.copies) - int(self.copies.max()) - 1
            yield Finding(
                "repeated_rows",
                f"{counted(surplus, 'row')} ({surplus / len(self.copies):.0%}) repeat another. No "
                "model was judged on a copy of a row that it learned from"
                f"{', and copies count as one cluster' * self.by_copies}.",
                "note",
            )


def as_ids(group: Ints) -> Coded:
    return Coded(group, tuple(map(str, range(int(group.max()) + 1))))


def _numbered(ids: Coded) -> Ints:
    """A row without an id is in a group of its own."""
    missing = np.array([value is None or looks_missing(str(value)) for value in ids.values])
    alone = len(ids.values) + np.arange(len(ids.codes))
    return np.unique(np.where(missing[ids.codes], alone, ids.codes), return_inverse=True)[1]


def _ties_rows(name: str, ids: Ints, truth: Labelled) -> bool:
    distinct = int(ids.max()) + 1
    if distinct == len(ids) or distinct < FEW_IDS:
        return False
    if distinct > MANY_IDS or squashed(name) in _OF_INDIVIDUALS:
        return True
    classes = np.empty(distinct, np.intp)
    classes[ids] = truth.strata
    # Each id has one class, and is no mere coding of it.
    return distinct > len(np.unique(classes)) and bool((classes[ids] == truth.strata).all())


def _linked(groupings: Sequence[Ints]) -> Ints:
    """Connected components, where two rows are linked if any grouping puts them together."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    rows = len(groupings[0])
    firsts = np.concatenate([np.unique(g, return_index=True)[1][g] for g in groupings])
    links = np.ones(len(firsts), bool), (np.tile(np.arange(rows), len(groupings)), firsts)
    return np.asarray(connected_components(coo_matrix(links, (rows, rows)), directed=False)[1])


def _is_even(group: Ints) -> bool:
    return bool(np.bincount(group).max() <= LARGEST_GROUP * len(group))
