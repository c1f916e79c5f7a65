"""`evaluate`: the main way in."""

from functools import partial
from typing import Any, Unpack, cast

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.reopen import load, saved_result
from hitmiss.analysis.report import Plan, build_report
from hitmiss.analysis.tally import gather, is_counted
from hitmiss.errors import InputError, joined
from hitmiss.keywords import public
from hitmiss.options import SHARED
from hitmiss.options.functions import EvaluateOptions
from hitmiss.results.report import Report
from hitmiss.schema.request import missing_policy


def _reopened(path: str, given: dict[str, Any]) -> Any:
    stated = [o for o in SHARED.values() if o.is_set(given.get(o.keyword))]
    if unused := [option(o.name) for o in stated if o.name not in ("data", "require")]:
        raise InputError(
            f"{path} is a saved result, which {joined(unused)} cannot change.\n"
            "Evaluate the predictions again."
        )
    return load(path, require=given["require"])


@public
def evaluate(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[EvaluateOptions],
) -> Report:
    """Evaluate a classifier from its predictions, its scores or both.

    Example:
        >>> truth = ["spam"] * 20 + ["ham"] * 80
        >>> guess = ["spam"] * 15 + ["ham"] * 83 + ["spam"] * 2
        >>> report = hm.evaluate(truth, guess, positive="spam")
        >>> print(report["recall"])
        0.750 (0.531 to 0.888)

    Raises:
        InputError: The input is bad, or can be read in two ways.
    """
    if path := saved_result(options.get("data")):
        answers = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
        return cast(Report, _reopened(path, {**options, **answers}))
    read = partial(gather, y_true, y_pred, y_score, options, options["scheduler"])
    # A tally may hold costs. Rows are read only once the plan is known to be sound.
    ledger = read() if is_counted(y_true, options.get("data")) else None
    plan = Plan.of(options, priced=ledger is not None and ledger.settings.priced)
    columns = [text.partition("=")[0] for text in plan.versus if "=" in text]
    if columns and not ledger and options.get("by") is None and options.get("data") is not None:
        options["by"] = columns
    adjust = missing_policy(options.get("missing"))[1]  # raters are set beside unweighted rows
    if options.get("vote") and not (adjust or ledger):
        from hitmiss.analysis.votes import report_with_raters

        return report_with_raters(y_true, y_pred, y_score, options, plan)
    if options["show_errors"] or options["columns"] is not None:
        from hitmiss.analysis.mistakes import report_with_mistakes

        return report_with_mistakes(y_true, y_pred, y_score, options, plan)
    return build_report(CountedModel.of(ledger or read(), in_part=plan.prevalence is None), plan)
