"""Whether labels are single values, lists or flags, and which label each column stands for."""

from collections.abc import Sequence

import pyarrow as pa

from hitmiss.advice import option, takes
from hitmiss.errors import InputError, counted
from hitmiss.io.inputs import DATA, TRUTH_FILE
from hitmiss.io.names import is_counted_from_zero
from hitmiss.schema.checks import class_list
from hitmiss.schema.columns import indicators
from hitmiss.schema.columns.given import RoleAssignment
from hitmiss.schema.columns.scores import adds_up, matrix
from hitmiss.schema.columns.tagged import sentence_reader
from hitmiss.schema.names import classes_named_by
from hitmiss.schema.roles import RoleColumns


class Forms:
    """The form of the labels and scores, and the label that each flag or score stands for."""

    def __init__(
        self,
        roles: RoleAssignment,
        true: RoleColumns,
        pred: RoleColumns | None,
        score: RoleColumns | None,
        labels: tuple[str, ...] | None,
    ) -> None:
        self._roles, self._inputs = roles, roles.inputs
        self.true, self.pred, self.score, self.labels = true, pred, score, labels
        self.multilabel = roles.request.multilabel
        self.scores: tuple[str | None, ...] = ()
        self.sentences = sentence_reader(roles, true, pred)
        if self.sentences:
            self.score = None
            return
        if score:
            table = roles.inputs[score.input]
            width = indicators.width_of(table, score)
            if not width:
                raise InputError(f"the lists of scores in {table.name} hold no numbers.")
            if len(score.columns) == 1 and table.is_list(score.columns[0]):
                self.score = score._replace(form="lists")
            self.scores = score.columns if self._has_names(score, width) else (None,) * width
        if (declared := class_list(roles.request.score_labels, "score_labels")) is not None:
            self.scores = self._declared(declared)
        shape = indicators.shape_of(roles.inputs[true.input], true._replace(unknown=roles.unknown))
        other = indicators.shape_of(roles.inputs[pred.input], pred) if pred else None
        if roles.request.accept_any and not self.multilabel and len(true.columns) == 1:
            shape = "values"  # a step picks one answer from each list
        elif pred and other == "values" and not self.multilabel:
            self._check_not_alternatives(shape, pred)
        if self.multilabel or shape != "values" or other not in ("values", None):
            self._settle(shape, other)

    def _check_not_alternatives(self, shape: indicators.Shape, pred: RoleColumns) -> None:
        """Beside one prediction, a list may be of labels that all apply, or of right answers."""
        table, column = self._inputs[self.true.input], self.true.columns[0]
        if shape == "values":  # lists among single answers have become text
            if "string" not in str(table.head.columns[column].type):
                return
            if not any(cell.startswith("['") and "', " in cell for cell in table.labels(column)):
                return
        elif shape != "lists":
            return
        known = set(table.listed_labels(column))
        joined = self._inputs[pred.input].sets(pred.columns[0])
        if not any(len(labels) > 1 and known.issuperset(labels) for labels in joined):
            either = f"{option('accept_any', True)} if any one of them is right, or "
            raise InputError(
                f"the truth in {table.name} lists several answers, but each prediction is one.\n"
                f"Use {either * takes('accept_any')}{option('multilabel', True)} if all of them "
                "apply."
            )

    def _declared(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        if len(labels) != len(self.scores):
            raise InputError(
                f"{option('score_labels')} lists {counted(len(labels), 'class', 'classes')} for "
                f"{counted(len(self.scores), 'score column')}.\nList the class of each column, "
                f"and name the columns with {option('score')}."
            )
        return labels

    def _has_names(self, role: RoleColumns, width: int) -> bool:
        table = self._inputs[role.input]
        if not table.named or width != len(role.columns):
            return False
        if role.input not in (DATA, TRUTH_FILE):
            return True
        # The 0, 1, 2... of a saved array are places. They name classes only if a class has them.
        numbered = [c for c in table.columns if c.removeprefix("column_").isdecimal()]
        if not (set(role.columns) <= set(numbered) and is_counted_from_zero(numbered)):
            return True
        if len(numbered) == 1 or (
            role.input == self.true.input
            and self.true.columns[0] in numbered
            and role is not self.true
        ):
            return False
        return list(role.columns) != numbered or set(self._roles.labels) == set(numbered)

    def _settle(self, shape: indicators.Shape, other: indicators.Shape | None) -> None:
        true, pred = self.true, self.pred
        if shape == "pairs":
            shape = "lists" if other in ("lists", "single") else "flags"
        if other == "pairs":
            other = "lists" if shape in ("lists", "single") else "flags"
        if shape == "single" and not self.multilabel:
            # In memory these are a column vector. In a file they were written as lists.
            in_file = other in ("single", None) and bool(self._inputs[true.input].files)
            shape = "lists" if in_file or other == "lists" else "values"
        if shape == "values" and not self.multilabel:
            if pred and other in ("lists", "flags"):
                raise self._wide_predictions(pred)
            return
        self.multilabel = True
        if shape == "flags":
            self.true = true._replace(
                form="flags", labels=self._truth_labels(), unknown=self._roles.unknown
            )
            if self._is_multiclass(other):
                self.multilabel = False
                self.true = self.true._replace(form="one_hot", unknown=())
            self.labels = self.labels or self.true.labels
        else:
            if not self._roles.request.multilabel:
                self._check_not_sequences()
            self.true = self._as_lists(true)
        if pred and other == "flags":
            self.pred = pred._replace(form="flags", labels=self._flag_labels(pred, "pred"))
        elif pred and self.multilabel:
            self.pred = self._as_lists(pred)
        declared = self._roles.request.score_labels is not None
        if self.score and not declared and (self.multilabel or len(self.scores) > 1):
            self.scores = self._score_labels(self.score)

    def _as_lists(self, role: RoleColumns) -> RoleColumns:
        table, column = self._inputs[role.input], role.columns[0]
        printed = (
            [] if pa.types.is_nested(table.head.columns[column].type) else table.labels(column)
        )
        return role._replace(form="lists", bracketed=any(cell[0] == "[" for cell in printed))

    def _check_not_sequences(self) -> None:
        table = self._inputs[self.true.input]
        lists = table.sets(self.true.columns[0], 100)
        repeating = sum(len(set(labels)) < len(labels) for labels in lists)
        if 2 * repeating > len(lists):
            raise InputError(
                f"the lists in {table.name} repeat their labels, so they look like batches or "
                "sequences, not sets.\nJoin them end to end, as numpy.concatenate does, or use "
                f"{option('multilabel', True)} to read each as one row's set."
            )

    def _wide_predictions(self, pred: RoleColumns) -> InputError:
        table = self._inputs[pred.input]
        return InputError(
            f"the predictions in {table.name} have several values for each row, but the truth has "
            f"one.\nGive scores or one-hot rows as {option('score')}, or use "
            f"{option('multilabel', True)} if a row may have several labels."
        )

    def _truth_labels(self) -> tuple[str, ...]:
        true, table = self.true, self._inputs[self.true.input]
        width = indicators.width_of(table, true)
        if self._has_names(true, width):
            return indicators.own_labels(true.columns, "true" in self._roles.patterned)
        if self.labels:
            return indicators.positional_labels(width, self.labels, table.name)
        for role in (self.pred, self.score):
            if role and len(role.columns) == width and self._has_names(role, width):
                return indicators.own_labels(role.columns, False)
        return tuple(map(str, range(width)))

    def _is_multiclass(self, other: indicators.Shape | None) -> bool:
        """Whether flags are one class a row, written one-hot."""
        request = self._roles.request
        if request.multilabel or request.threshold is not None or other not in ("values", None):
            return False
        table = self._inputs[self.true.input]
        if not indicators.is_one_hot(table, self.true):
            if self.pred is None:
                return False
            raise InputError(
                f"rows of {table.name} may have several labels, but each prediction is one value.\n"
                "Give the predictions a 0 or 1 for each label too, or use "
                f"{option('multilabel', True)} to read each as a set."
                + f" If the columns are raters, use {option('vote', True)}."
                * takes("vote")
            )
        if self.pred or self.score is None or len(self.scores) == 1:
            return True
        if adds_up(matrix(self._inputs[self.score.input], self.score.columns)):
            return True
        raise InputError(
            f"each row of {table.name} has exactly one label, but the scores do not add up to 1, "
            "so this could be multiclass or multilabel.\n"
            f"Use {option('multilabel', True)}, or give the truth as one column "
            "of classes, as argmax(axis=1) does."
        )

    def _flag_labels(self, selected: RoleColumns, role: str) -> tuple[str, ...]:
        table, known = self._inputs[selected.input], self.true.labels
        width = indicators.width_of(table, selected)
        source = f"{option(role)} ({table.name})" if table.files else table.name
        if not self._has_names(selected, width):
            labels = known or self.labels or tuple(map(str, range(width)))
            return indicators.positional_labels(width, labels, source)
        if known:
            given = getattr(self._roles.request, role) is not None
            listed_out = given and not self._roles.patterned and selected.input == DATA
            return indicators.matched_labels(selected.columns, known, source, listed_out)
        return self._named_after(selected.columns)

    def _score_labels(self, score: RoleColumns) -> tuple[str | None, ...]:
        if self.true.labels or self.labels or self.scores[0] is not None:
            return self._flag_labels(score, "score")
        return self.scores

    def _named_after(self, columns: Sequence[str]) -> tuple[str, ...]:
        """The labels of columns that stand beside lists, of which only the first are known."""
        table, column = self._inputs[self.true.input], self.true.columns[0]
        seen = self.labels or table.listed_labels(column)
        spellings = [tuple(columns), indicators.varying_parts(columns)]
        found = [classes_named_by(names, seen) for names in spellings]
        whole_names = not set(columns).isdisjoint(seen)
        best = max(found, key=lambda names: sum(map(bool, names)))
        rest = spellings[0] if whole_names else spellings[1]
        return tuple(name or own for name, own in zip(best, rest, strict=True))
