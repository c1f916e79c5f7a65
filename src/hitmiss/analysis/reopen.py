"""`load`: a saved result, to be shown again or held to further requirements."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hitmiss.advice import option
from hitmiss.analysis.gate_scope import each_class, scoped
from hitmiss.analysis.gates import reported_estimate
from hitmiss.analysis.projection import GATED
from hitmiss.analysis.requirements import Requirement, all_of, parse_all
from hitmiss.counting.tasks import TASKS
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.decisions import PRICED_COST, is_priced
from hitmiss.measures.registry import of_one_class
from hitmiss.output import InputPath, PathLike
from hitmiss.results.base import SCHEMA, Result
from hitmiss.results.parts import Check
from hitmiss.results.report import Report

_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ImportError, StopIteration)
_AFRESH = "Run the requirement on the predictions, or on a tally of them."


def saved_result(data: Any) -> str | None:
    """The path in `data`, if it is one file and that is the JSON of a result."""
    path = data[0] if isinstance(data, list | tuple) and len(data) == 1 else data
    if isinstance(path, str | os.PathLike) and os.path.isfile(path):
        with suppress(OSError, ValueError, RecursionError), open(path, "rb") as file:
            # A shell may have saved it as UTF-16.
            if re.match(rb'[^"]{,4}\{\s*"schema":\s*\d+,', file.read(80).replace(b"\0", b"")):
                file.seek(0)
                return os.fspath(path) if "findings" in json.load(file) else None
    return None


def load(path: PathLike, *, require: str | Iterable[str] | None = None) -> Any:
    """Open a result that was saved as JSON, to print, plot or save in another format.

    Example:
        >>> hm.from_counts(tp=50, fp=10, fn=5, tn=35).save("report.json")
        >>> hm.load("report.json", require="recall>=0.9").passed
        True

    Args:
        path: The file.
        require: Further gates for a report. They are refused if the rows could decide otherwise.

    Raises:
        InputError: The file is not a saved result, or cannot decide a requirement.
    """
    from hitmiss.results.saved import KEY, from_saved

    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = json.load(file)
        if data["schema"] != SCHEMA:
            raise ValueError(f"its schema is {data['schema']}")
        result: Result = from_saved(data if KEY in data else _as_printed(data, path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except InputError:
        raise
    except (*_DAMAGE, RecursionError) as error:
        raise InputError(
            f"{path} is not a result that this version can open: {quoted(repr(error), 80)}.\n"
            "Save it again from the predictions."
        ) from None
    priced = {"cost": PRICED_COST} if getattr(result, "costs", None) else {}
    requirements = parse_all(require, GATED | priced)
    origin = result.provenance.origin
    origin = replace(
        origin, files=origin.files or (InputPath(os.fspath(path)),) * (KEY not in data)
    )
    result = replace(result, provenance=replace(result.provenance, origin=origin))
    return replace(result, checks=(*result.checks, *(_check(r, result) for r in requirements)))


def _as_printed(data: Mapping[str, Any], path: PathLike) -> dict[str, Any]:
    """A report as `--json` prints it. It lacks some of what the charts of scores need."""
    if not {"task", "reading", "classes"} <= data.keys():
        raise InputError(
            f"{path} was printed, and lacks what is needed to show it again.\n"
            "Save the result with -o result.json, or with its save method."
        )
    names = [*TASKS[data["task"]].headline.split(), *["macro_f1"] * (data["positive"] is None)]
    supports = sum(part["support"] for part in data["classes"].values())
    counted = data["task"] != "multilabel" and supports == data["rows"]
    weights = ("frequency" if counted else "sampling") if "weight" in data["columns"] else None
    provenance = {"weights": weights, "clustered": "cluster" in data["columns"]}
    messages = (f"{c['requirement']}, as saved" for c in data.get("requirements", ()))
    hidden = {
        "headline": {"value": [name for name in dict.fromkeys(names) if name in data["metrics"]]},
        "provenance": {name: {"value": value} for name, value in provenance.items()},
        "checks": {str(at): {"message": {"value": text}} for at, text in enumerate(messages)},
    }
    kept = {key: value for key, value in data.items() if key not in ("curves", "calibration")}
    return kept | {"saved": {"kind": "report.Report", "hidden": hidden}}


def _doubt(requirement: Requirement, report: Report) -> str | None:
    """Why a gate on the rows might not read just the reported value."""
    codes = {finding.code for finding in report.findings}
    if requirement.where is not None:
        return "a slice's rows are not saved"
    if (metric := requirement.metric) is None:
        return None
    if report.answered != report.rows or report.no_answer or "rows_unanswered" in codes:
        return "some rows got no answer or no score, and a gate counts those as wrong"
    if report.provenance.dropped or "rows_dropped" in codes:
        return "some rows were dropped"
    by_side = is_priced(metric) and report.costs and not report.costs.matrix
    one_sided = (requirement.label is None and of_one_class(metric)) or report.projected or by_side
    if "positive_by_rarity" in codes and (one_sided or report.threshold is not None):
        return "nobody named the positive class"
    empty = report.task == "multiclass" and not all(c.support for c in report.classes.values())
    if empty and not of_one_class(metric):
        return "some classes have no rows, and a gate counts those too"
    if requirement.label is None and requirement.name not in (*report.metrics, *GATED):
        return f"it has no {requirement.name}"
    if requirement.name in GATED and report.projected is None:
        return f"it was made without {option('prevalence')}"
    return None


def _check(requirement: Requirement, result: Result) -> Check:
    doubt: str | None = "only a report can take further requirements"
    if isinstance(result, Report):
        requirement = scoped(requirement, result.labels, result.slices)
        if (doubt := _doubt(requirement, result)) is None:
            each = each_class(requirement, result.labels)
            checks = [one.check(reported_estimate(one, result, place)) for one, place in each]
            return all_of(requirement, checks)
    raise InputError(
        f"{quoted(requirement.text)} cannot be checked on this saved result: {doubt}.\n{_AFRESH}"
    )
