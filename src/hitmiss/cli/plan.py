"""`hitmiss plan`."""

from collections.abc import Sequence
from typing import Any

import hitmiss
from hitmiss.cli.command import command
from hitmiss.cli.compare import ModelColumns, model_arguments
from hitmiss.cli.output import Output
from hitmiss.errors import InputError
from hitmiss.options.functions import PlanOptions
from hitmiss.options.reading import Answers

PILOT = "A pilot's predictions, if there is one. Two files are two models."


@command(Answers, PlanOptions, ModelColumns, Output, files=PILOT, needs_files=False)
def plan(output: Output, data: Sequence[str] = (), **options: Any) -> None:
    """Find how many rows to label, from expected values or a pilot.

    hitmiss plan --recall 0.9 --prevalence 0.05 --width 0.1
    hitmiss plan --auc 0.85 --prevalence 0.2 --require "roc_auc.low>=0.8"
    hitmiss plan --accuracy 0.9 --difference 0.02 --correlation 0.7
    hitmiss plan pilot.csv --metric f1 --width 0.05
    hitmiss plan old.csv new.csv --metric recall
    """
    pred, score, names = (options.pop(key, []) for key in ("y_pred", "y_score", "name"))
    if not data and (pred or score):
        raise InputError("columns were named, but no file.\nGive the pilot's file too.")
    if max(len(data), len(pred), len(score)) > 1:
        options |= model_arguments(list(data), pred, score, names, options.get("reference"))
    elif data:
        options |= {
            "data": data[0],
            "y_pred": next(iter(pred), None),
            "y_score": next(iter(score), None),
        }
    output.deliver(hitmiss.plan(**options))
