"""`hitmiss baseline`."""

from pathlib import Path
from typing import Annotated, Any, TypedDict

import hitmiss
from hitmiss.cli.command import command
from hitmiss.cli.output import Output
from hitmiss.errors import InputError
from hitmiss.options.declaration import Option
from hitmiss.options.functions import BaselineOptions


class BaselineFlags(TypedDict, total=False):
    target: Annotated[str, Option("The classes to predict.", "COL", required=True)]
    save_predictions: Annotated[
        str, Option("Write the held-out rows: .csv or .parquet.", "FILE", "Output")
    ]


@command(BaselineFlags, BaselineOptions, Output)
def baseline(output: Output, save_predictions: str | None = None, **options: Any) -> None:
    """Train a standard model on labelled rows, and evaluate it on rows that it has not seen.

    hitmiss baseline patients.csv --target outcome --test-size 0.2
    hitmiss baseline sms.csv --target label --text message --explain "Win cash"
    hitmiss baseline visits.csv --target ill --cluster patient
    hitmiss baseline patients.csv --target outcome --compare
    """
    from hitmiss.results.predictions import check_predictions

    if save_predictions is not None:
        if options.get("compare"):
            raise InputError(
                "--save-predictions is about one model.\n"
                "Leave out --compare, and pick one with --model."
            )
        check_predictions(save_predictions, options["data"])
        if _place(save_predictions) in map(_place, output.output or ()):
            raise InputError(
                f"{save_predictions} is given to both --save-predictions and -o.\nUse two files."
            )
    report = hitmiss.baseline(**options)
    if save_predictions is not None and isinstance(report, hitmiss.ModelReport):
        report.save_predictions(save_predictions)
    output.deliver(report)


def _place(path: str) -> Path:
    return Path(path).expanduser().resolve()
