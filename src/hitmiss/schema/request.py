"""What the user said about the rows to read."""

from dataclasses import field, make_dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from hitmiss.advice import option
from hitmiss.counting.rows import COST_ROLES
from hitmiss.errors import InputError
from hitmiss.io.formats.streams import rereadable
from hitmiss.io.table import FileOptions
from hitmiss.options import READING
from hitmiss.options.declaration import declared
from hitmiss.options.reading import FormOptions, ReadOptions


def _file(request: "Request") -> FileOptions:
    return FileOptions(**{name: getattr(request, name) for name in declared(FormOptions)})


# A frozen dataclass with a field for each reading option, under its name. A role is either the
# values themselves or, with `data`, names their columns: one, a list, a comma list or a pattern.
if TYPE_CHECKING:
    Request: TypeAlias = Any
else:
    Request = make_dataclass(
        "Request",
        [
            (name, option.annotation, field(default=option.default))
            for name, option in READING.items()
        ]
        # For a rate: the predictions are a judge's grades, and there may be no truth at all.
        + [("graded", bool, field(default=False))]
        # The costs that are one number, as typed, by role. Their own fields are then None.
        + [("fixed_costs", tuple, field(default=()))],
        namespace={"file": property(_file)},
        frozen=True,
    )
    Request.__module__ = __name__  # workers get it by pickle

_NAMES = {option.keyword: name for name, option in READING.items()}


def missing_policy(missing: Any) -> tuple[Any, bool]:
    """The fate of a row that lacks something, and whether one without a truth is kept even so."""
    first, _, rest = str(missing).partition(",")
    return (rest or "error", True) if first == "adjust" else (missing, False)


def make_request(
    y_true: Any, y_pred: Any, y_score: Any, options: ReadOptions, adjusts: bool = False
) -> Request:
    """From the reading options among `options`. A caller that `adjusts` takes unlabelled rows."""
    if missing_policy(options.get("missing"))[1] and not adjusts:
        raise InputError(
            f"{option('missing', 'adjust')} is for reports, tallies and thresholds, and this reads "
            f"each row's truth.\nUse {option('missing', 'drop')} for the labelled rows alone."
        )
    given: dict[str, Any] = {_NAMES[key]: value for key, value in options.items() if key in _NAMES}
    if isinstance(given.get("id"), list | tuple):
        given["id"] = ",".join(map(str, given["id"]))
    given |= {key: rereadable(given[key]) for key in ("data", "truth_file") if key in given}
    if given.get("cost_matrix") is not None:
        from hitmiss.schema.cost_matrix import matrix_entries

        given["cost_matrix"] = matrix_entries(given["cost_matrix"])
    if any(given.get(role) is not None for role in COST_ROLES):
        from hitmiss.schema.costs import set_apart

        given = set_apart(given)
    if given.get("label_map") is not None:  # here, since workers may not have its file
        from hitmiss.schema.label_map_file import read_rules

        given["label_map"] = read_rules(given["label_map"])
    return Request(true=y_true, pred=y_pred, score=y_score, graded="graded" in options, **given)
