"""scikit-learn's classification metrics, with its signatures and values, on NumPy alone.

Example:
    >>> from hitmiss.metrics import recall_score
    >>> recall_score([1, 1, 1, 1, 0], [1, 1, 1, 0, 0])
    0.75
"""

from hitmiss.metrics.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from hitmiss.metrics.areas import average_precision_score, roc_auc_score
from hitmiss.metrics.curves import (
    auc,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from hitmiss.metrics.losses import brier_score_loss, d2_brier_score, d2_log_loss_score, log_loss
from hitmiss.metrics.margins import hinge_loss, top_k_accuracy_score
from hitmiss.metrics.matrices import confusion_matrix, multilabel_confusion_matrix
from hitmiss.metrics.problems import UndefinedMetricWarning
from hitmiss.metrics.rates import (
    f1_score,
    fbeta_score,
    jaccard_score,
    npv_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)
from hitmiss.metrics.report import classification_report
from hitmiss.metrics.sweep import metric_at_thresholds

__all__ = [
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "d2_brier_score",
    "d2_log_loss_score",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "hinge_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "metric_at_thresholds",
    "multilabel_confusion_matrix",
    "npv_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "specificity_score",
    "top_k_accuracy_score",
    "zero_one_loss",
]
