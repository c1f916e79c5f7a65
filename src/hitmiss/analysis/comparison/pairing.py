"""Putting the models' rows side by side, so that none can win by losing its hard rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.analysis.comparison.joint import JointTable, joined, tidied
from hitmiss.analysis.comparison.paired import PairedModel, interpreted, with_same_classes
from hitmiss.analysis.comparison.spans import anchors, on_same_stretches
from hitmiss.counting.blocks import each
from hitmiss.counting.mass import Mass
from hitmiss.counting.rows import COST_ROLES, Coded, Groupings, Rows, Settings, Value
from hitmiss.engines.accumulator import (
    Accumulator,
    OutOfStepError,
    Sources,
    about,
    by_row_advice,
    table_name,
)
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.formulas.arrays import Ints
from hitmiss.io.ids import Hashes, row_hashes
from hitmiss.io.inputs import DATA
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.separators import split_cells
from hitmiss.meaning.settled import Meaning
from hitmiss.schema import join
from hitmiss.schema.source import Chunk, Source
from hitmiss.schema.spelling import match
from hitmiss.tally.gaps import rows_with
from hitmiss.tally.ledger import Ledger

SAME_ROWS = (
    "Every model must be judged on the same rows, with the same truth, weights and clusters."
)


class Mismatch(NamedTuple):
    """A way in which two models' rows disagree."""

    what: str  # "rows" that the second lacks, or their "truth", "weight", "cluster" or "cost"
    models: tuple[int, int]
    values: tuple[Value, ...] = ()  # the two truths as typed, which may yet mean the same


class PairedRows(NamedTuple):
    tables: tuple[JointTable, ...]
    mismatches: dict[Mismatch, tuple[int, str]]  # how many rows, and where the first is
    ids: tuple[Hashes, ...] = ()  # if they must not repeat


class PairedModels(NamedTuple):
    models: dict[str, PairedModel]  # the reference first
    by: Mapping[str, Coded]
    id: str | None  # the column that rows were matched on
    mass: Mass | None  # if the entries are cells of rows
    groupings: Groupings


def ids_of(chunk: Chunk) -> pa.Array:
    return join.key_texts(chunk.extra, list(chunk.extra))


def _borrows_scores(own: Source, sources: Sources, one_table: bool) -> bool:
    """Scores that were found by name, and that several models of one table claim, are no one's."""
    origin, table = own.origin, own.inputs.get(DATA)
    rivals = (s.origin for s in sources.values() if one_table or s.inputs.get(DATA) is table)
    shared = any(other.score == origin.score and other.pred != origin.pred for other in rivals)
    return shared and origin.score_guessed and not own.settings.from_scores


def _true_labels(rows: Rows, settings: Settings, meaning: Meaning) -> dict[Value, dict[str, int]]:
    """For each truth as typed, its labels and their classes. One file's 1.0 is another's 1."""
    typed = rows.truth.values
    once = Rows(Coded(np.arange(len(typed)), typed), rows.pred and rows.pred.take(slice(0)))
    truth = split_cells([once], settings)[0].truth
    names = {label: label for label in distinct_labels(truth)}
    if meaning.families:
        known, family = list(meaning.families.family), meaning.families.family
        names |= {
            v: family[known[at]] for v, at in match(names, known, settings.exact_labels).items()
        }
    place = match(names.values(), meaning.labels, settings.exact_labels)
    sets = ([value] if isinstance(value, str) else value or () for value in truth.values)
    found = [{label: place.get(names[label], -1) for label in labels} for labels in sets]
    return {value: found[code] for value, code in zip(typed, truth.codes, strict=True)}


class JointCounter(Accumulator[PairedRows, PairedModels]):
    """Adds batches to the joint table, and notes where the models' rows disagree."""

    counts = False

    def __init__(
        self, sources: Sources, id: str | None, unique_ids: bool = False, remote: bool = False
    ) -> None:
        self.names, self.id, self.unique_ids, self.remote = list(sources), id, unique_ids, remote
        self.tables = [table_name(name, source) for name, source in sources.items()]
        self.borrows = [_borrows_scores(source, sources, remote) for source in sources.values()]
        # Weights, clusters and costs come from the first model with them. Any others must agree.
        self.holders = {
            role: [at for at, s in enumerate(sources.values()) if getattr(s.read_plan.roles, role)]
            or [0]
            for role in ("weight", "cluster", "by")
        }
        settings = [source.settings for source in sources.values()]
        held = {r: [at for at, own in enumerate(settings) if r in own.amounts] for r in COST_ROLES}
        self.payers = {
            role: holders for role, holders in held.items() if holders
        }  # and so do costs
        self.settings = list(sources.values())[self.holders["weight"][0]].settings
        for name, source in sources.items():
            if source.settings.spans != self.settings.spans:
                raise InputError(
                    f"the tags of {quoted(name)} are not read as those of the other models are.\n"
                    f"Give each sequences of tags, and name their scheme with {option('spans')}."
                )
            if reader := source.read_plan.sentences:
                source.read_plan = replace(
                    source.read_plan, sentences=replace(reader, anchors=True)
                )
            if source.settings.multilabel != sources[self.names[0]].settings.multilabel:
                raise InputError(
                    f"only one of {quoted(self.names[0])} and {quoted(name)} has a set of labels "
                    f"for each row.\nUse {option('multilabel', True)} to read both so."
                )

    def _place(self, chunk: Chunk, row: int) -> str:
        line = chunk.where(row) if self.remote else f"{chunk.batch.unit} {chunk.line(row)}"
        ids = ids_of(chunk.take(np.array([row]))) if chunk.extra else None
        return line if ids is None or ids.null_count else f"id {join.shown_id([ids], 0)}, {line}"

    def _lonely(self, chunks: Sequence[Chunk]) -> Iterator[tuple[Mismatch, Ints]]:
        for at, other in enumerate(chunks[1:], 1):
            if chunks[0].kept is not None or other.kept is not None:
                for one, two in ((0, at), (at, 0)):
                    lonely = ~np.isin(chunks[one].places, chunks[two].places)
                    yield Mismatch("rows", (one, two)), np.flatnonzero(lonely)

    def _unequal(self, chunks: Sequence[Chunk]) -> Iterator[tuple[Mismatch, Ints]]:
        truth = chunks[0].rows.truth
        codes = {value: code for code, value in enumerate(truth.values)}
        for at, other in enumerate((chunk.rows.truth for chunk in chunks[1:]), 1):
            rows = np.flatnonzero(other.translate(codes) != truth.codes)
            pair = truth.codes[rows].astype(np.intp) * len(other.values) + other.codes[rows]
            order = np.argsort(pair, kind="stable")
            groups = np.split(rows[order], np.flatnonzero(np.diff(pair[order])) + 1)
            for group in sorted(filter(len, groups), key=lambda group: group[0]):
                values = tuple(column.values[column.codes[group[0]]] for column in (truth, other))
                yield Mismatch("truth", (0, at), values), group
        for role in ("weight", "cluster"):
            first, *others = self.holders[role]
            for at in others:
                ours, theirs = (getattr(chunks[one].rows, role) for one in (first, at))
                # One file may have kept a weight in single precision.
                same = np.isclose(ours, theirs, 1e-6, 0) if role == "weight" else ours == theirs
                yield Mismatch(role, (first, at)), np.flatnonzero(~same)
        for role, (first, *others) in self.payers.items():
            for at in others:
                ours, theirs = (chunks[one].rows.amounts[role] for one in (first, at))
                yield (
                    Mismatch("cost", (first, at)),
                    np.flatnonzero(~np.isclose(ours, theirs, 1e-6, 0)),
                )

    def _unique_ids(self, chunks: Sequence[Chunk]) -> tuple[Hashes, ...]:
        """Files with ids stream while they are in step; at any doubt they are joined instead."""
        ours, *others = map(ids_of, chunks)
        if not all(map(ours.equals, others)) or any(len(rows) for _, rows in self._lonely(chunks)):
            raise OutOfStepError
        if not self.unique_ids:  # an id that nobody named may repeat, as a patient's does
            return ()
        if ours.null_count or any(rows_with(chunk.gaps, "dropped") for chunk in chunks):
            raise OutOfStepError
        return (row_hashes(ours)[0],)

    def of(self, chunks: Sequence[Chunk], matched: bool = False) -> PairedRows:
        whole = [*map(anchors, chunks)] if self.settings.spans else chunks
        ids = self._unique_ids(whole) if chunks[0].extra and not matched else ()
        lonely = [(kind, rows) for kind, rows in self._lonely(whole) if len(rows)]
        if self.settings.spans:
            chunks = whole if lonely else on_same_stretches(chunks)
        mismatches = {
            kind: (len(rows), self._place(chunks[kind.models[0]], int(rows[0])))
            for kind, rows in lonely or self._unequal(chunks)
            if len(rows)
        }
        if lonely or not len(chunks[0].rows):
            return PairedRows((), mismatches, ids)
        shared = {role: getattr(chunks[at].rows, role) for role, (at, *_) in self.holders.items()}
        amounts = {role: chunks[at].rows.further[role] for role, (at, *_) in self.payers.items()}
        first, *others = (
            replace(
                rows,
                scores=None if borrows else rows.scores,
                weight=None,
                cluster=None,
                by={},
                further={**rows.further, **amounts},
            )
            for rows, borrows in zip((chunk.rows for chunk in chunks), self.borrows, strict=True)
        )
        return PairedRows((JointTable((replace(first, **shared), *others)),), mismatches, ids)

    def merge(self, earlier: PairedRows, later: PairedRows) -> PairedRows:
        mismatches = dict(earlier.mismatches)
        for kind, (count, place) in later.mismatches.items():
            before, first = mismatches.get(kind, (0, place))
            mismatches[kind] = before + count, first
        tables = tidied(earlier.tables + later.tables, self.settings)
        return PairedRows(tables, mismatches, earlier.ids + later.ids)

    def pack(self, state: PairedRows) -> PairedRows:
        return state._replace(tables=state.tables and (joined(state.tables, self.settings),))

    def finish(self, state: PairedRows, ledgers: Sequence[Ledger]) -> PairedModels:
        if state.ids:
            (ids := np.concatenate(state.ids)).sort()
            if (ids[1:] == ids[:-1]).any():
                raise OutOfStepError
        for kind, found in state.mismatches.items():
            if kind.what == "rows":
                raise self.lonely(kind.models, *found, ledgers)
        if not state.tables:
            with about(self.names[0]):
                ledgers[0].merged()  # which says why no rows are left
        table = joined(state.tables, self.settings)
        shared = table.models[0]

        def model(job: tuple[str, Rows, Ledger]) -> tuple[str, PairedModel]:
            name, own, ledger = job
            rows = replace(own, weight=shared.weight, cluster=shared.cluster, by={})
            return name, interpreted(name, rows, table.mass, ledger)

        jobs = list(zip(self.names, table.models, self._shared(ledgers), strict=True))
        models = dict(each(model, jobs, len(table)))
        if state.mismatches:
            meaning = models[self.names[0]].counted.meaning
            pairs = zip(table.models, ledgers, strict=True)
            self._check(state, [_true_labels(rows, own.settings, meaning) for rows, own in pairs])
        same = with_same_classes(models, table.mass, respelled=bool(state.mismatches))
        groupings = ledgers[self.holders["by"][0]].settings.groupings
        return PairedModels(dict(same), shared.by, self.id, table.mass, groupings)

    def _shared(self, ledgers: Sequence[Ledger]) -> Iterator[Ledger]:
        """Each model's ledger, as it would be had its own file held the weights and clusters."""
        weighted, clustered = (ledgers[self.holders[role][0]] for role in ("weight", "cluster"))
        further = dict(pair for ledger in ledgers for pair in ledger.origin.further)
        for ledger, borrows in zip(ledgers, self.borrows, strict=True):
            settings = replace(
                ledger.settings,
                weights=weighted.settings.weights,
                clustered=clustered.settings.clustered,
                by=(),
                further=tuple(dict.fromkeys([*ledger.settings.further, *self.payers])),
                groupings=(),
            )
            origin = replace(
                ledger.origin,
                pred=None if settings.from_scores else ledger.origin.pred,
                weight=weighted.origin.weight,
                cluster=clustered.origin.cluster,
                further=tuple(further.items()),
            )
            if borrows:
                settings = replace(settings, scores=())
                origin = replace(origin, score=(), score_guessed=False, unused_scores=origin.score)
            yield Ledger(settings, origin, (), ledger.gaps)

    def lonely(
        self, models: tuple[int, int], count: int, first: str, ledgers: Sequence[Ledger]
    ) -> InputError:
        """For rows of one model that the other lacks."""
        one, other = models
        rows = (
            f"{counted(count, 'row')} of {quoted(self.names[one])} {'are' if count > 1 else 'is'}"
        )
        why = f"(first: {first}), and a model must not win by losing its hard rows."
        if rows_with(ledgers[other].gaps, "dropped"):
            return InputError(
                f"{rows} left out for {quoted(self.names[other])} {why}\n"
                f"Use {option('missing', 'wrong')} to count a missing prediction as an error, or "
                "remove those rows for every model."
            )
        return InputError(
            f"{rows} not in {self.tables[other]} {why}\nGive every model the same ids. To count "
            f"absent rows as errors, give {option('truth_file')} and {option('missing', 'wrong')}."
        )

    def _check(self, state: PairedRows, truths: Sequence[Mapping[Value, dict[str, int]]]) -> None:
        """Stop at truths that mean different classes, or else at unequal weights or clusters."""
        found: dict[Mismatch, tuple[int, str]] = {}
        for kind, (count, first) in state.mismatches.items():
            both = [truths[at][value] for at, value in zip(kind.models, kind.values, strict=False)]
            if both and {*both[0].values()} == {*both[1].values()}:
                continue
            first += ", " * bool(both) + " against ".join(listed(x) or "no label" for x in both)
            before, first = found.get(whole := kind._replace(values=()), (0, first))
            found[whole] = before + count, first
        for kind in sorted(found, key=lambda kind: kind.what != "truth"):
            (one, two), (count, first) = (self.tables[at] for at in kind.models), found[kind]
            raise InputError(
                f"the {kind.what} differs between {one} and {two} in {counted(count, 'row')} "
                f"(first: {first}).\n{SAME_ROWS if self.id else by_row_advice()}"
            )
