"""What each field calls a metric. Any of these names can be typed in its place."""

import re

BY_FIELD = {
    "Medicine": {
        "recall": "sensitivity, detection rate",
        "precision": "PPV, positive predictive value",
        "npv": "negative predictive value",
        "positive_likelihood_ratio": "LR+",
        "negative_likelihood_ratio": "LR-",
        "youden": "Youden's J, Youden J, Youden index",
        "roc_auc": "c-statistic, concordance statistic",
        "calibration_intercept": "calibration in the large",
        "observed_expected": "O/E ratio",
    },
    "Statistics": {
        "recall": "power",
        "fpr": "type I error, type I error rate",
        "fnr": "type II error, type II error rate",
        "fdr": "false discovery rate",
        "error_rate": "misclassification rate",
        "null_accuracy": "no-information rate",
        "mcc": "phi, phi coefficient",
        "kappa": "Cohen's kappa, Cohen kappa",
        "ks": "Kolmogorov-Smirnov",
    },
    "Signal detection and forecasting": {
        "recall": "hit rate, probability of detection",
        "fpr": "false alarm rate, probability of false detection",
        "fnr": "miss rate",
        "specificity": "correct rejection rate",
        "fdr": "false alarm ratio",
        "precision": "success ratio",
        "jaccard": "threat score, critical success index",
    },
    "Search, language and vision": {
        "fpr": "fall-out",
        "f1": "F-score, F-measure",
        "dice": "Dice coefficient, Sorensen-Dice coefficient",
        "jaccard": "Jaccard index",
        "iou": "intersection over union",
        "subset_accuracy": "exact match ratio",
    },
    "Credit and fraud": {
        "recall": "capture rate",
        "flagged": "alert rate",
        "gini": "accuracy ratio, Somers' D",
    },
    "Machine learning": {
        "recall": "TPR, true positive rate",
        "specificity": "TNR, true negative rate, selectivity",
        "fpr": "false positive rate",
        "fnr": "false negative rate",
        "youden": "informedness",
        "error_rate": "zero-one loss",
        "gmean": "G-mean",
        "mcc": "Matthews correlation, matthews_corrcoef",
        "quadratic_kappa": "QWK",
        "roc_auc": "AUC, AUROC",
        "average_precision": "AUPRC, PR AUC",
        "log_loss": "cross-entropy",
        "ece": "expected calibration error",
    },
}
OTHER_NAMES = [
    (name, metric)
    for field in BY_FIELD.values()
    for metric, names in field.items()
    for name in names.split(", ")
]


def plain_name(name: str) -> str:
    """In lower case, with one underscore between words, and no apostrophe."""
    return re.sub(
        r"[\s/-]+", "_", re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", name.strip().lower())
    )


def _key(name: str) -> str:
    return (
        plain_name(name)
        .removesuffix("_score")
        .replace("type_1", "type_i")
        .replace("type_2", "type_ii")
    )


_MEANT = {_key(name): metric for name, metric in OTHER_NAMES}


def usual_name(name: str) -> str:
    """Our name for a field's word. Any other comes back plain."""
    return _MEANT.get(key := _key(name), key)
