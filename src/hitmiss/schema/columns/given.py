"""The columns that a request names, and the values that it passes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hitmiss.advice import keyword, option
from hitmiss.counting.rows import Groupings
from hitmiss.errors import InputError
from hitmiss.io.arrays import ArrayInput, label_probabilities
from hitmiss.io.inputs import Input
from hitmiss.options import FURTHER_ROLES
from hitmiss.schema.columns.guess import ColumnCandidates
from hitmiss.schema.crossing import columns_in, crossed_arrays, groupings
from hitmiss.schema.join import id_columns
from hitmiss.schema.request import Request
from hitmiss.schema.roles import Form, RoleColumns, is_pattern, matching, select
from hitmiss.schema.transforms.filters import unknown_marks
from hitmiss.schema.votes import rater_columns


class RoleAssignment:
    """The roles as they are being filled. `inputs` gains each argument that holds values."""

    def __init__(self, request: Request, inputs: dict[str, Input], labels: Sequence[str]) -> None:
        self.request, self.inputs, self.labels = request, inputs, labels
        self.tables = [table for table in inputs.values() if not isinstance(table, ArrayInput)]
        self.patterned: set[str] = set()  # the roles that were named by a pattern
        self.unused: list[str] = []
        self.unknown = unknown_marks(request)
        self.true = self._given("true", request.true)
        self.raters = self._raters() if request.vote else None
        if self.raters:  # the first stands for the truth while the other roles are found
            self.true = RoleColumns(self.raters.input, self.raters.columns[:1])
        self.pred = self._given("pred", request.pred)
        self.score = self._given("score", self._scores())
        self.weight = self._given("weight", request.weight)
        self.cluster = self._given("cluster", request.cluster)
        self.groupings: Groupings = ()
        self.by = () if request.by is None else tuple(self._slices(request.by))
        further = {role: self._given(role, getattr(request, role)) for role in FURTHER_ROLES}
        self.further = {role: selected for role, selected in further.items() if selected}

    def taken(self, table: Input, slices: bool = True) -> set[str]:
        """The columns that have a role. One that slices may also be the truth or the prediction."""
        role_columns = [
            self.true,
            self.raters,
            self.pred,
            self.score,
            self.weight,
            self.cluster,
            *self.further.values(),
        ]
        role_columns += self.by if slices else ()
        taken = {
            c for role in role_columns if role and role.input == table.key for c in role.columns
        }
        if self.request.id is not None:
            taken.update(id_columns(table, self.request.id))
        return taken

    def free(self, table: Input) -> list[str]:
        """The columns that have no role, and are neither ids nor row numbers."""
        return ColumnCandidates.among(table, self.taken(table)).free

    def _raters(self) -> RoleColumns:
        true, request = self.true, self.request
        if true is None or len(true.columns) < 2 or request.multilabel or request.accept_any:
            raise InputError(
                f"{option('vote', True)} needs two raters or more, who each give a row one label.\n"
                f"Give {option('true')} a column for each rater."
            )
        form: Form = "exact_vote" if request.exact_labels else "vote"
        return true._replace(form=form, labels=tuple(self.labels))

    def _scores(self) -> Any:
        true = self.true
        several = true and (
            len(true.columns) > 1 or self.inputs[true.input].is_list(true.columns[0])
        )
        scores = self.request.score
        return label_probabilities(scores) if several or self.request.multilabel else scores

    def _given(self, role: str, value: Any, key: str | None = None) -> RoleColumns | None:
        if value is None:
            return None
        if self.tables and (names := self._names(value)) is not None:
            return self._named(role, names) if names else None
        key, voted = key or keyword(role), role == "true" and self.request.vote
        if voted and key not in self.inputs:
            value = rater_columns(value)
        # An iterator gives its values once, and the roles may be filled twice.
        table = self.inputs.get(key) or ArrayInput(
            key, value, tabular=voted or role in ("score", "by")
        )
        self.inputs[table.key] = table
        return RoleColumns(table.key, table.columns)

    def _named(self, role: str, names: list[str]) -> RoleColumns:
        inputs = self.tables
        if role in ("true", "pred", "score"):
            inputs = inputs[-1:] if role == "true" else inputs[:1]
        selected = select(inputs, names, option(role))
        if not any(is_pattern(name) and name not in selected.columns for name in names):
            return selected
        self.patterned.add(role)
        # 'y_*' is not meant to take in what 'y_pred_*' names.
        columns = set(selected.columns)
        for other in ("true", "pred", "score") if len(self.tables) == 1 else ():
            theirs = self._names(getattr(self.request, other)) or ()
            named = {column for name in theirs for column in matching(inputs[0], name)}
            columns -= named if named < set(selected.columns) and other != role else set()
        return selected._replace(
            columns=tuple(c for c in selected.columns if c in columns) or selected.columns
        )

    def _names(self, value: Any) -> list[str] | None:
        """The names that an argument gives, or None if it holds the values themselves."""
        if isinstance(value, str | int):
            return [str(value)]
        if type(value).__name__ == "Index":  # some of a pandas frame's columns
            value = list(value)
        if not isinstance(value, list | tuple):
            return None
        width = sum(len(table.columns) for table in self.tables)
        if len(value) > width + 10 or not all(isinstance(item, str | int) for item in value):
            return None
        names, rows = [str(item) for item in value], self.tables[0].head.rows
        if len(names) != rows or rows == 1:
            return names if all(isinstance(v, str) for v in value) or self._known(names) else None
        # As many as there are rows. Names never repeat, and at least one of them is right.
        texts = all(isinstance(item, str) for item in value) and len(set(names)) == len(names)
        return names if texts and any(self._known([name]) for name in names) else None

    def _known(self, names: Sequence[str]) -> bool:
        known = all(any(matching(table, name) for table in self.tables) for name in names)
        return known and len(set(names)) == len(names)

    def _slices(self, by: Any) -> Iterator[RoleColumns]:
        items = [by]
        if self.tables and (names := self._names(by)) is not None:
            self.groupings = groupings(self.tables, names)
            items = columns_in(self.groupings) or list(dict.fromkeys(names))
        elif isinstance(by, Mapping):
            columns, self.groupings = crossed_arrays(by)
            items = [columns]
        elif isinstance(by, list | tuple) and (not by or any(map(_is_array, by[:20]))):
            items = list(by)
        for number, item in enumerate(items, 1):
            if role := self._given("by", item, "by" if len(items) == 1 else f"by {number}"):
                yield role


def _is_array(item: Any) -> bool:
    has_rows = getattr(item, "ndim", 0) > 0 or hasattr(item, "to_arrow")
    return has_rows or isinstance(item, list | Mapping)
