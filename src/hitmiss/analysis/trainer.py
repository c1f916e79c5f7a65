"""`trainer_metrics`: a `compute_metrics` for the Hugging Face Trainer."""

import math
from typing import Any, Unpack, cast

import numpy as np

from hitmiss.analysis.evaluate import evaluate
from hitmiss.analysis.report import Plan
from hitmiss.analysis.tally import Tally
from hitmiss.errors import InputError
from hitmiss.keywords import public
from hitmiss.options.declaration import declared
from hitmiss.options.functions import GateOptions, OrdinalOption, ReportOptions
from hitmiss.options.reading import (
    ClassOptions,
    IgnoreOption,
    MultilabelOption,
    NetworkOptions,
    ReadOptions,
    ThresholdOption,
)
from hitmiss.results.report import Report
from hitmiss.schema.axes import Array, as_array
from hitmiss.schema.columns.tagged import names_tags

MOST_NUMBERS = 40
MOST_ASKED = 20
PADDING = -100  # the label that PyTorch's losses ignore, and that the Trainer pads with


class TrainerOptions(
    NetworkOptions,
    ClassOptions,
    IgnoreOption,
    MultilabelOption,
    ThresholdOption,
    GateOptions,
    OrdinalOption,
    total=False,
):
    pass


def _first(values: Any, role: str) -> Array:
    """A model's further outputs, such as hidden states, come after its logits."""
    return as_array(values[0] if isinstance(values, tuple) else values, role)


def _numbers(report: Report, tokens: Report | None) -> dict[str, float]:
    """Every headline value, then as many of their ends as fit, then each class's F1 if all do."""
    shown = {name: report.metrics[name] for name in report.headline}
    if tokens is not None:
        shown["accuracy"] = tokens["accuracy"]
    # The Trainer stops if the metric that picks the best model is ever absent.
    flat = {name: math.nan if e.value is None else float(e.value) for name, e in shown.items()}
    if report.checks:
        flat["passed"] = float(bool(report))
    for name, estimate in shown.items():
        if estimate.low is not None and estimate.high is not None and len(flat) + 2 <= MOST_NUMBERS:
            flat |= {f"{name}_low": float(estimate.low), f"{name}_high": float(estimate.high)}
    if report.positive is None and len(flat) + len(report.labels) <= MOST_NUMBERS:
        every = report.to_flat()
        flat |= {k: v for k, v in every.items() if k.startswith("classes/") and k.endswith("/f1")}
    return flat


class TrainerMetrics:
    """Holds the counts of an evaluation's batches until its last."""

    def __init__(self, reading: dict[str, Any], reporting: dict[str, Any]) -> None:
        self._given, self._reporting = reading, reporting
        self._reading: dict[str, Any] = {"ignore_label": PADDING} | reading
        self._rows, self._tokens, self._seen = Tally(), Tally(), 0
        self.report: Report | None = None  # the whole of the latest evaluation

    def __call__(self, prediction: Any, compute_result: bool = True) -> dict[str, float]:
        rows, tokens, seen = self._rows, self._tokens, self._seen
        self._rows, self._tokens, self._seen = Tally(), Tally(), 0  # an error must leave nothing
        named = hasattr(prediction, "label_ids")
        outputs, labels = (prediction.predictions, prediction.label_ids) if named else prediction
        if labels is None:
            raise InputError(
                "the Trainer gave no labels.\nGive the evaluation set a column called labels."
            )
        truth, outputs = _first(labels, "true"), _first(outputs, "score")
        if truth.ndim == 2 and names_tags(self._reading.get("class_names")):
            best = outputs.argmax(axis=-1) if outputs.ndim == 3 else outputs
            rows += Tally(truth, **_answers(truth, outputs), **self._reading)
            tokens += _by_token(truth, best, seen, {"ignore_label": self._reading["ignore_label"]})
        else:
            rows += self._classes(truth, outputs, seen)
        if not compute_result:
            self._rows, self._tokens, self._seen = rows, tokens, seen + len(truth)
            return {}
        self.report = evaluate(rows, **self._reporting)
        level = self._reporting["confidence"]
        if not tokens.rows:
            return _numbers(self.report, None)
        names = self._reading["class_names"]
        return _numbers(self.report, evaluate(tokens, confidence=level, class_names=names))

    def _classes(self, truth: Array, outputs: Array, seen: int) -> Tally:
        given = _answers(truth, outputs)
        scored, wide = "y_score" in given, truth.ndim == 2 and truth.shape[1] > 1
        usual: dict[str, Any] = {"logits": True} if scored else {}
        size = outputs.shape[given.get("class_axis", -1)] if scored and outputs.ndim > 1 else 1
        if size > 1 and "labels" not in self._given:  # a class may have no rows yet
            usual["class_names"] = range(size)
        if self._given.get("multilabel") or (scored and wide and truth.shape == outputs.shape):
            usual |= self._given
            usual["multilabel"] = True
            return Tally(truth, **given, **usual)
        if not scored and truth.ndim > 1:
            return _by_token(truth, outputs, seen, self._reading)
        return Tally(truth, **given, **usual | self._reading)


def _answers(truth: Array, outputs: Array) -> dict[str, Any]:
    """Whole numbers are classes, as from an argmax in `preprocess_logits_for_metrics`."""
    if outputs.dtype.kind in "biu":
        return {"y_pred": outputs}
    if outputs.ndim < 3:
        return {"y_score": outputs}
    return {"y_score": outputs, "class_axis": -1 if truth.ndim == 2 else 1}


def _by_token(truth: Array, pred: Array, seen: int, reading: dict[str, Any]) -> Tally:
    """Each sequence is a cluster. `seen` of them came in earlier batches."""
    sequence = np.repeat(seen + np.arange(len(truth)), truth[0].size)
    return Tally(truth.ravel(), pred.ravel(), cluster=sequence, **reading)


@public
def trainer_metrics(**options: Unpack[TrainerOptions]) -> TrainerMetrics:
    """A `compute_metrics` for the Hugging Face Trainer, also with `batch_eval_metrics=True`.

    It gives at most 40 plain numbers: the headline metrics, with the ends of their intervals as
    `f1_low` and `f1_high`. Its `report` is the latest evaluation in full.

    Example:
        >>> compute_metrics = hm.trainer_metrics()
        >>> logits = np.array([[2.0, -1.0], [0.5, 1.5], [1.0, 0.0], [-2.0, 2.0]])
        >>> compute_metrics((logits, np.array([0, 1, 1, 1])))["accuracy"]
        0.75

    Args:
        class_names: The model's `config.id2label`. Tags such as B-PER are judged by their spans,
            and `accuracy` is then that of the tokens.
        ignore_label: The truth's mark for padding. It is -100 unless given.
        require: Gates. `passed` is 1 if they all hold, and else 0.
        logits: The outputs are logits unless this is False.

    Raises:
        InputError: An option is wrong.
    """
    given = {key: value for key, value in options.items() if value is not None}
    reading = {key: given.pop(key) for key in declared(ReadOptions) if key in given}
    if len(Plan.of(cast(ReportOptions, options)).metrics) > MOST_ASKED:
        raise InputError(
            f"more than {MOST_ASKED} metrics were asked for, and they would not all be logged.\n"
            "Ask for fewer."
        )
    names_tags(reading.get("class_names"))  # a fault shows now, and not after the first epoch
    return TrainerMetrics(reading, given)
