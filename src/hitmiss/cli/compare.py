"""`hitmiss compare`."""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

import hitmiss
from hitmiss import advice
from hitmiss.cli.command import command
from hitmiss.cli.output import Output
from hitmiss.errors import InputError, counted
from hitmiss.options.declaration import Option
from hitmiss.options.functions import CompareOptions
from hitmiss.options.reading import Answers


class ModelColumns(TypedDict, total=False):
    y_pred: Annotated[
        list[str], Option("One model's predicted labels.", "COL", name="pred", repeatable=True)
    ]
    y_score: Annotated[
        list[str], Option("One model's scores.", "COLS", name="score", repeatable=True)
    ]
    name: Annotated[
        list[str], Option("Name each model, in order.", "NAME", "Models", repeatable=True)
    ]


def _named(defaults: Sequence[str], given: Sequence[str]) -> list[str]:
    if given and (len(given) != len(defaults) or len(set(given)) < len(given)):
        raise InputError(
            f"there are {counted(len(defaults), 'model')}, but --name gives "
            f"{counted(len(set(given)), 'different name')}.\nGive it once for each model."
        )
    return list(given or defaults)


def _of_files(
    files: list[str], pred: list[str], score: list[str], given: list[str]
) -> dict[str, Any]:
    from hitmiss.analysis.comparison.requests import file_names

    names = _named(file_names(files), given)

    def each(flag: str, columns: list[str]) -> Any:
        if len(columns) not in (0, 1, len(files)):
            raise InputError(
                f"{flag} is given {len(columns)} times for {len(files)} files.\n"
                "Give it once for all of them, or once for each."
            )
        return dict(zip(names, columns * len(files), strict=False))

    tables = dict(zip(names, files, strict=True))
    return {"files": tables, "y_pred": each("--pred", pred), "y_score": each("--score", score)}


def _of_columns(
    file: str, pred: list[str], score: list[str], given: list[str], reference: str | None
) -> dict[str, Any]:
    from hitmiss.analysis.comparison.requests import column_names

    together = len(pred) == len(score) > 1  # each model has a prediction and a score
    names = _named(column_names(pred if together else pred + score), given)
    if pred and score and not together and reference is None:
        example = advice.option("reference", names[0])
        raise InputError(
            "with models given by both --pred and --score, it is not clear which came first.\n"
            f"Name the one that the others are set against, as in {example}."
        )
    y_pred = dict(zip(names, pred, strict=False))
    y_score = dict(zip(names[len(names) - len(score) :], score, strict=True))
    return {"data": file, "y_pred": y_pred, "y_score": y_score}


def model_arguments(
    files: list[str], pred: list[str], score: list[str], names: list[str], reference: str | None
) -> dict[str, Any]:
    """The keywords that give each model's table and columns."""
    if len(files) > 1:
        return _of_files(files, pred, score, names)
    return _of_columns(files[0], pred, score, names, reference)


@command(
    Answers,
    CompareOptions,
    ModelColumns,
    Output,
    files="A file for each model, or one with them all.",
)
def compare(data: list[str], output: Output, **options: Any) -> None:
    """Test whether models are better than a reference, on the same rows.

    Requirements read the difference: each model minus the reference.

    hitmiss compare old.csv new.csv
    hitmiss compare p.csv --score old --score new --margin 0.01
    hitmiss compare old.csv new.csv --require "delta.f1.low>=-0.01" -o summary.md
    """
    pred, score, names = (options.pop(key, []) for key in ("y_pred", "y_score", "name"))
    models = model_arguments(data, pred, score, names, options.get("reference"))
    output.deliver(hitmiss.compare(**models, **options))
