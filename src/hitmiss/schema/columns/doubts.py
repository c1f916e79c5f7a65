"""Whether roles that were found from the first rows of a table could differ for other rows."""

from collections.abc import Sequence

from hitmiss.io.inputs import DATA, TRUTH_FILE, Input
from hitmiss.io.names import Kind, meaning
from hitmiss.io.numerals import looks_missing
from hitmiss.schema.columns.forms import Forms
from hitmiss.schema.columns.given import RoleAssignment
from hitmiss.schema.columns.guess import classes_in
from hitmiss.schema.columns.scores import model_of_scores
from hitmiss.schema.names import classes_named_by, is_score_of_truth
from hitmiss.schema.survey import Sampler, Survey, may_mislead


def named_columns(roles: RoleAssignment, table: Input) -> list[str]:
    """Those that have one of the main roles, or whose names suggest one."""
    role_columns = [
        role for role in (roles.true, roles.pred, roles.score) if role and role.input == table.key
    ]
    hinted = [c for c in table.columns if meaning(c).kind not in (None, Kind.ID)]
    classes = classes_named_by(table.columns, _classes(roles))
    hinted += [column for column, label in zip(table.columns, classes, strict=True) if label]
    return list(dict.fromkeys([*(c for role in role_columns for c in role.columns), *hinted]))


def _classes(roles: RoleAssignment) -> Sequence[str]:
    true = roles.true
    single = true is not None and len(true.columns) == 1 and true.input in (DATA, TRUTH_FILE)
    return classes_in(roles.inputs[true.input], true.columns[0]) if true and single else ()


def _is_empty(table: Input, column: str) -> bool:
    if table.is_list(column) or table.has_fractions(column):  # scores take long to spell as labels
        return False
    return all(map(looks_missing, table.labels(column)))


def rests_on_names(roles: RoleAssignment, forms: Forms) -> bool:
    """Whether any other first rows would have given the same roles."""
    request, pred, score = roles.request, forms.pred, forms.score
    if forms.multilabel or forms.true.form != "values":
        return False
    role_columns = [
        role for role in (forms.true, pred, score) if role and role.input in (DATA, TRUTH_FILE)
    ]
    if any(_is_empty(roles.inputs[role.input], role.columns[0]) for role in role_columns):
        return False  # it may yet hold lists
    if request.true is not None and request.pred is not None and request.score is not None:
        return True
    if pred and request.pred is None and meaning(pred.columns[0]) != (Kind.PREDICTION, ""):
        return False
    guessed_label = request.true is None and meaning(forms.true.columns[0]).kind is Kind.LABEL
    if pred is None and guessed_label and roles.free(roles.tables[0]):
        return False  # a column of any name may be the truth, and `label` the predictions
    if score and request.score is None:
        group = score.columns
        unsure = len(group) == 1 and is_score_of_truth(group[0])
        if unsure or model_of_scores(group, _classes(roles)):
            return False
    return all(set(named_columns(roles, table)) <= roles.taken(table) for table in roles.tables)


def resampled(roles: RoleAssignment, sampler: Sampler) -> dict[str, Input]:
    """A sample in place of each table whose first rows may mislead."""
    inputs: dict[str, Input] = {}
    for table in roles.tables:
        columns = (named_columns(roles, table) or table.columns) if table.head.rows else ()
        doubtful = columns and may_mislead(table, columns)
        if doubtful and (sample := sampler(table, Survey.of(table, columns))):
            inputs[table.key] = table.with_head(sample)
    return inputs
