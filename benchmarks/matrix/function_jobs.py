"""A job for each function of `hitmiss.metrics` and each form of input that has its own method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pycm
import scors
import torch
from rapidstats import metrics as rapidstats
from scipy import sparse, special
from sklearn import metrics as sklearn
from torchmetrics.functional import classification as torchmetrics

from benchmarks.timing import Call
from hitmiss import metrics

SKLEARN = "scikit-learn"
WIDTH = 10  # columns of a matrix

Columns = tuple[Any, Any]
# A peer's call on the columns and the weights, with its input converted; or None.
Peer = Callable[[Any, Any, Any], Call | None]


def labels(rows: int, classes: int = 2) -> Columns:
    """Equally common classes. A fifth of the predictions are guesses."""
    rng = np.random.default_rng(0)
    truth, guess = rng.integers(0, classes, rows), rng.integers(0, classes, rows)
    return truth, np.where(rng.random(rows) < 0.8, truth, guess)


def logits(rows: int) -> Columns:
    truth = np.random.default_rng(0).integers(0, 2, rows)
    return truth, np.random.default_rng(1).normal(2 * truth - 1)


def scores(rows: int) -> Columns:
    truth, logit = logits(rows)
    return truth, special.expit(logit)


def _tied(rows: int) -> Columns:
    truth, score = scores(rows)
    return truth, score.round(2)


def _sorted(rows: int) -> Columns:
    truth, score = scores(rows)
    order = np.argsort(score)
    return truth[order], score[order]


def _class_scores(rows: int) -> Columns:
    truth, _ = labels(rows, WIDTH)
    logit = np.random.default_rng(1).normal(size=(rows, WIDTH))
    logit[np.arange(rows), truth] += 2
    return truth, special.softmax(logit, axis=1)


def _matrices(make: Callable[[int], Columns], rows: int) -> Columns:
    return tuple(side.reshape(rows, WIDTH) for side in make(rows * WIDTH))


def _sparse(rows: int) -> Columns:
    starts = np.arange(rows + 1) * 3
    columns = (side + np.tile([0, 300, 600], rows) for side in labels(3 * rows, 300))
    return tuple(sparse.csr_array((np.ones(3 * rows, int), each, starts)) for each in columns)


def _points(rows: int) -> Columns:
    x = np.linspace(0, 1, rows)
    return x, np.sqrt(x)


VECTORS = {
    "binary": labels,
    "10 classes": partial(labels, classes=10),
    "1,000 classes": partial(labels, classes=1000),
    "probabilities": scores,
    "logits": logits,
    "101 distinct scores": _tied,
    "sorted scores": _sorted,
    "points": _points,
}
MATRICES = {
    "10 labels": partial(_matrices, labels),
    "900 labels, sparse": _sparse,
    "scores of 10 classes": _class_scores,
    "scores of 10 labels": partial(_matrices, scores),
}
FORMS = VECTORS | MATRICES


@dataclass(frozen=True)
class Job:
    name: str
    form: str
    options: Mapping[str, Any] = field(default_factory=dict)
    peers: Mapping[str, Peer] = field(default_factory=dict)
    weighs: bool = True

    @property
    def title(self) -> str:
        words = [value for value in self.options.values() if isinstance(value, str)]
        return ", ".join([f"`{self.name}`", self.form, *words, *{"samplewise"} & {*self.options}])

    def calls(self, columns: Columns, weight: Any) -> dict[str, Call]:
        options = {**self.options, **({} if weight is None else {"sample_weight": weight})}
        calls = {
            key: partial(_function(module, self.name), *columns, **options)
            for key, module in (("hitmiss", metrics), (SKLEARN, sklearn))
        }
        peers = {key: peer(*columns, weight) for key, peer in self.peers.items()}
        return calls | {key: call for key, call in peers.items() if call}


def _function(module: Any, name: str) -> Callable[..., Any]:
    if name == "metric_at_thresholds":
        return partial(module.metric_at_thresholds, metric_func=module.f1_score)
    if hasattr(module, name):
        return getattr(module, name)
    nearest = {"specificity_score": module.recall_score, "npv_score": module.precision_score}
    return partial(nearest[name], pos_label=0)


def _rapid(
    *fields: str, then: Callable[[Any], Any] = np.asarray, **options: Any
) -> dict[str, Peer]:
    def call(truth: Any, pred: Any, weight: Any) -> Any:
        table = rapidstats.confusion_matrix(truth, pred, sample_weight=weight, **options)
        return then(attrgetter(*fields)(table))

    return {"rapidstats": lambda *given: partial(call, *given)}


def _pycm(read: Callable[[Any], Any]) -> dict[str, Peer]:
    def call(truth: Any, pred: Any, weight: Any) -> Any:
        return read(pycm.ConfusionMatrix(truth, pred, sample_weight=weight))

    return {"PyCM": lambda *given: partial(call, *given)}


def _torch(name: str, *args: Any, **options: Any) -> dict[str, Peer]:
    def peer(truth: Any, pred: Any, weight: Any) -> Call | None:
        tensors = torch.from_numpy(pred), torch.from_numpy(truth)
        call = partial(getattr(torchmetrics, name), *tensors, *args, **options)
        return call if weight is None else None

    return {"torchmetrics": peer}


def _area(name: str) -> dict[str, Peer]:
    modules = {"rapidstats": rapidstats, "scors": scors}
    return {key: partial(partial, getattr(module, name)) for key, module in modules.items()}


def _rapid_brier(truth: Any, score: Any, weight: Any) -> Call | None:
    return partial(rapidstats.brier_loss, truth, score) if weight is None else None


def _rapid_sweep(*names: str) -> dict[str, Peer]:
    def call(truth: Any, score: Any, weight: Any) -> Any:
        long = rapidstats.confusion_matrix_at_thresholds(
            truth, score, metrics=names, sample_weight=weight
        )
        wide = long.pivot("metric", index="threshold").sort("threshold", descending=True)
        return tuple(wide[name].to_numpy() for name in (*names, "threshold"))

    return {"rapidstats": lambda *given: partial(call, *given)}


def _rate(name: str, field: str, stat: str, tensor: str, **options: Any) -> Job:
    """A metric of the positive class, with its name in rapidstats, PyCM and torchmetrics."""
    peers = _rapid(field, **options) | _pycm(lambda table: getattr(table, stat)[1])
    return Job(name, "binary", options, peers | _torch(f"binary_{tensor}", **options))


_CELLS = "tn", "fp", "fn", "tp"
_MACRO, _SAMPLES = {"average": "macro"}, {"average": "samples", "zero_division": 0}
_ERROR = _rapid("acc", then=lambda right: 1 - right) | _pycm(lambda table: 1 - table.Overall_ACC)
_ACCURACY, _KAPPA = _pycm(attrgetter("Overall_ACC")), _pycm(attrgetter("Kappa"))
_MATRIX, _MACRO_F1 = _pycm(pycm.ConfusionMatrix.to_array), _pycm(attrgetter("F1_Macro"))
_AUC = _area("roc_auc") | _torch("binary_auroc")

JOBS = [
    _rate("f1_score", "fbeta", "F1", "f1_score"),
    Job("f1_score", "10 classes", _MACRO, _MACRO_F1 | _torch("multiclass_f1_score", 10)),
    Job("f1_score", "1,000 classes", _MACRO),
    Job("f1_score", "10 labels", _MACRO, _torch("multilabel_f1_score", WIDTH)),
    Job("f1_score", "10 labels", _SAMPLES),
    Job("f1_score", "900 labels, sparse", _MACRO),
    _rate("fbeta_score", "fbeta", "F2", "fbeta_score", beta=2.0),
    _rate("precision_score", "precision", "PPV", "precision"),
    _rate("recall_score", "tpr", "TPR", "recall"),
    _rate("specificity_score", "tnr", "TNR", "specificity"),
    _rate("npv_score", "npv", "NPV", "negative_predictive_value"),
    _rate("jaccard_score", "threat_score", "J", "jaccard_index"),
    Job("precision_recall_fscore_support", "binary"),
    Job("classification_report", "10 classes", {"output_dict": True}),
    _rate("accuracy_score", "acc", "ACC", "accuracy"),
    Job("accuracy_score", "10 classes", {}, _ACCURACY | _torch("multiclass_accuracy", 10, "micro")),
    Job("accuracy_score", "10 labels", {}, _torch("multilabel_exact_match", WIDTH)),
    Job("zero_one_loss", "binary", {}, _ERROR),
    Job("hamming_loss", "binary", {}, _ERROR | _torch("binary_hamming_distance")),
    Job("hamming_loss", "10 labels", {}, _torch("multilabel_hamming_distance", WIDTH)),
    Job("balanced_accuracy_score", "binary", {}, _rapid("balanced_accuracy")),
    _rate("matthews_corrcoef", "mcc", "MCC", "matthews_corrcoef"),
    Job("cohen_kappa_score", "binary", {}, _KAPPA | _torch("binary_cohen_kappa")),
    Job(
        "cohen_kappa_score",
        "10 classes",
        {"weights": "quadratic"},
        _torch("multiclass_cohen_kappa", 10, "quadratic"),
    ),
    Job("class_likelihood_ratios", "binary", {}, _rapid("plr", "nlr")),
    Job(
        "confusion_matrix",
        "binary",
        {},
        _rapid(*_CELLS, then=lambda cells: np.reshape(cells, (2, 2)))
        | _MATRIX
        | _torch("binary_confusion_matrix"),
    ),
    Job("confusion_matrix", "10 classes", {}, _MATRIX | _torch("multiclass_confusion_matrix", 10)),
    Job("confusion_matrix", "1,000 classes"),
    Job("multilabel_confusion_matrix", "10 labels", {}, _torch("multilabel_confusion_matrix", 10)),
    Job("multilabel_confusion_matrix", "10 labels", {"samplewise": True}),
    Job("roc_auc_score", "probabilities", {}, _AUC),
    Job("roc_auc_score", "logits", {}, _AUC),
    Job("roc_auc_score", "101 distinct scores", {}, _AUC),
    Job("roc_auc_score", "sorted scores", {}, _AUC),
    Job(
        "roc_auc_score",
        "scores of 10 classes",
        {"multi_class": "ovr"},
        _torch("multiclass_auroc", WIDTH),
    ),
    Job("roc_auc_score", "scores of 10 classes", {"multi_class": "ovo"}, weighs=False),
    Job(
        "average_precision_score",
        "probabilities",
        {},
        _area("average_precision") | _torch("binary_average_precision"),
    ),
    Job(
        "average_precision_score",
        "scores of 10 labels",
        _MACRO,
        _torch("multilabel_average_precision", WIDTH),
    ),
    Job("average_precision_score", "scores of 10 labels", {"average": "samples"}),
    Job("roc_curve", "probabilities"),
    Job("precision_recall_curve", "probabilities", {}, _torch("binary_precision_recall_curve")),
    Job("det_curve", "probabilities"),
    Job("confusion_matrix_at_thresholds", "probabilities", {}, _rapid_sweep(*_CELLS)),
    Job("metric_at_thresholds", "101 distinct scores", {}, _rapid_sweep("fbeta")),
    Job("auc", "points", weighs=False),
    Job("log_loss", "probabilities"),
    Job("log_loss", "scores of 10 classes"),
    Job("d2_log_loss_score", "probabilities"),
    Job("brier_score_loss", "probabilities", {}, {"rapidstats": _rapid_brier}),
    Job("brier_score_loss", "scores of 10 classes"),
    Job("d2_brier_score", "probabilities"),
    Job("hinge_loss", "logits"),
    Job("hinge_loss", "scores of 10 classes", {}, _torch("multiclass_hinge_loss", WIDTH)),
    Job(
        "top_k_accuracy_score",
        "scores of 10 classes",
        {},
        _torch("multiclass_accuracy", WIDTH, "micro", top_k=2),
    ),
]
