"""Each metric's formula as people write it, and what it is easy to get wrong."""

from typing import NamedTuple

from hitmiss.formulas.cutoffs import CUTOFFS
from hitmiss.formulas.metric import Metric


class Entry(NamedTuple):
    """In `formula`, {FN} and {FP} also hold the rows of that class which got no answer."""

    formula: str = ""
    pitfall: str = ""


_MOVES = (
    "It changes with the share of positives, so a value from a balanced test set does not carry "
    "over to rows where they are rare."
)
_FLAG_ALL = "Flagging every row makes it perfect. Read it beside precision or specificity."
_FLAG_NONE = (
    "Flagging nothing makes it perfect. Where positives are rare, a value that looks good can "
    "still mean that most alarms are false."
)
_RARE = "Where one class is rare, always guessing the other scores well. See null_accuracy."
_OVERLAP = "It ignores true negatives, so it changes if the other class is called positive."
_MIXES = "It counts a miss and a false alarm by their rates, whatever each costs."
_ONE_POINT = "It rests on the few rows near one threshold, which was found on these same rows."
_TOP = (
    "So values from data of different sizes do not compare. Rows that tie at the cut are shared "
    "out evenly, and with fewer than N rows it takes them all."
)
_BINNED = "It depends on the bins, and a model that always gives the base rate does well on it."
_EXACT = "A span that is one token off counts as both a miss and a false alarm."
_BY_MARGINS = "It depends on the classes' shares, so values from different data do not compare."
_F1, _JACCARD = "2 * TP / (2 * TP + FP + {FN})", "TP / (TP + FP + {FN})"

# fmt: off
GLOSSARY = {
    "precision": Entry("TP / (TP + FP)", _MOVES),
    "recall": Entry("TP / (TP + {FN})", _FLAG_ALL),
    "specificity": Entry("TN / (TN + {FP})", _FLAG_NONE),
    "npv": Entry("TN / (TN + FN)", _MOVES),
    "fpr": Entry("{FP} / ({FP} + TN)", f"{_FLAG_NONE} The share of alarms that are false is fdr."),
    "fnr": Entry("{FN} / ({FN} + TP)", _FLAG_ALL),
    "fdr": Entry("FP / (TP + FP)", f"{_MOVES} It is not fpr, which divides by the negative rows."),
    "f1": Entry(_F1, f"{_OVERLAP} {_MOVES}"),
    "dice": Entry(_F1, _OVERLAP),
    "jaccard": Entry(_JACCARD, _OVERLAP),
    "iou": Entry(_JACCARD, f"{_OVERLAP} Pooled over images, large objects count the most."),
    "youden": Entry("TP / (TP + {FN}) + TN / (TN + {FP}) - 1", _MIXES),
    "positive_likelihood_ratio": Entry("(TP / (TP + {FN})) / (FP / ({FP} + TN))",
        "It multiplies odds, not probabilities, and is unsteady when false alarms are few."),
    "negative_likelihood_ratio": Entry("(FN / (TP + {FN})) / (TN / ({FP} + TN))",
        "It multiplies odds, not probabilities, and is unsteady when misses are few."),
    "flagged": Entry("(TP + FP) / (TP + {FP} + {FN} + TN)",
        "It measures workload, and says nothing of which rows are right."),
    "false_alarms_per_1000": Entry("1000 * FP / (TP + {FP} + {FN} + TN)",
        "It is per 1,000 of all rows, not of the flagged or the negative ones."),
    "lift": Entry("(TP / (TP + FP)) / ((TP + {FN}) / (TP + {FP} + {FN} + TN))",
        "It cannot exceed 1 / prevalence, so values from different data do not compare."),
    "cost": Entry("({FP} + {FN}) / (TP + {FP} + {FN} + TN)", _MOVES),
    "accuracy": Entry("right / rows", _RARE),
    "error_rate": Entry("wrong / rows", _RARE),
    "null_accuracy": Entry("rows of the commonest class / rows",
        "It describes the rows, and is the same for every model."),
    "balanced_accuracy": Entry("sum of the classes' recalls / classes",
        "A class of a few rows counts in full, and brings all its noise."),
    "gmean": Entry("(product of the classes' recalls) ^ (1 / classes)",
        "It is 0 as soon as one class is never caught, however good the rest."),
    "mcc": Entry("(TP * TN - FP * FN) / sqrt((TP + FP) * (TP + FN) * (TN + FP) * (TN + FN))",
        f"The formula is that of two classes. {_BY_MARGINS}"),
    "kappa": Entry("(accuracy - chance agreement) / (1 - chance agreement)", _BY_MARGINS),
    "linear_kappa": Entry("1 - mean distance / mean distance by chance", _BY_MARGINS),
    "quadratic_kappa": Entry("1 - mean squared distance / mean squared distance by chance",
        f"A few far misses outweigh many near ones. {_BY_MARGINS}"),
    "subset_accuracy": Entry("rows with every label right / rows",
        "One wrong label of many counts as much as all of them."),
    "hamming_loss": Entry("wrong decisions / (rows * labels)",
        "Where rows have few labels, giving none at all scores well."),
    "roc_auc": Entry("pairs in the right order / (positives * negatives)",
        "A pair is a positive and a negative row, and a tie counts half. It judges only the "
        "order of the scores, and can be high while precision is poor."),
    "gini": Entry("2 * ROC AUC - 1", "It is not the Gini impurity of decision trees."),
    "average_precision": Entry("sum of the precision at each positive / positives",
        "Guessing scores the share of positives, not 0.5. A trapezoid under the curve differs."),
    "partial_auc_10": Entry("the area under the ROC curve up to that FPR, rescaled",
        "Tools rescale it in different ways, and it rests on few negative rows."),
    "ks": Entry("the widest gap between recall and FPR, over all thresholds", _ONE_POINT),
    "precision_at_top_100": Entry("positives among the top N rows / N",
        f"The top N of more rows are a richer pick. {_TOP}"),
    "recall_at_top_100": Entry("positives among the top N rows / positives",
        f"It cannot exceed N / positives. {_TOP}"),
    "log_loss": Entry("sum of -ln(probability of the truth) / rows",
        "A few confident mistakes can outweigh all the other rows."),
    "brier": Entry("sum of squared errors / rows",
        "An error is a probability minus its outcome, 1 or 0. Where positives are rare, it is "
        "small even for a model that knows nothing."),
    "top_2_accuracy": Entry("rows with the truth among the top scores / rows",
        "With few classes, even guessing scores well."),
    "ece": Entry("mean over rows of |share that came true - mean probability| in their bin",
        f"{_BINNED} Noise alone lifts it above 0."),
    "debiased_ece": Entry("ECE, less what noise alone would add", _BINNED),
    "calibration_slope": Entry("b in the fit logit(truth) = a + b * logit(probability)",
        "A slope of 1 does not rule out probabilities that are all too high."),
    "calibration_intercept": Entry("a in the fit logit(truth) = a + logit(probability)",
        "Errors in opposite directions cancel."),
    "observed_expected": Entry("positives / sum of the probabilities",
        "Errors in opposite directions cancel."),
    "net_benefit_20": Entry("(TP - FP * risk / (1 - risk)) / rows",
        "It means little alone: compare it with flagging every row, and with flagging none."),
    "span_precision": Entry("TP / (TP + FP)", _EXACT),
    "span_recall": Entry("TP / (TP + {FN})", _EXACT),
    "span_f1": Entry(_F1, _EXACT),
    "span_accuracy": Entry("right / rows", _EXACT),
}
# fmt: on
_AVERAGES = {
    "macro": Entry(
        "sum of each class's {} / classes",
        "A class of a few rows counts in full, and brings all its noise.",
    ),
    "weighted": Entry(
        "sum of each class's support * {} / total support", "A failing rare class hardly shows."
    ),
    "samples": Entry("sum of each row's {} / rows", "Rows with no label at all are left out."),
}


def entry(metric: Metric) -> Entry:
    """What is known of a metric. That of a user's own is empty."""
    if metric.average and metric.base:
        if metric.average == "micro":
            pitfall = "All the classes are pooled first, so the common ones decide it."
            return Entry(entry(metric.base).formula, pitfall)
        usual = _AVERAGES[metric.average]
        return usual._replace(formula=usual.formula.format(metric.base.title))
    own = GLOSSARY.get(metric.first.name, Entry())
    if metric.first in CUTOFFS:
        best, _, held = metric.name.partition("_at_")
        limit = held.replace("pct", "").replace("_", "% ")
        return Entry(f"the best {best} of the thresholds that meet {limit}", _ONE_POINT)
    if metric.first.name == "f1" and (beta := metric.parameter or 1) != 1:
        caught = f"{1 + beta**2:.10g} * TP"
        return Entry(f"{caught} / ({caught} + FP + {beta**2:.10g} * {{FN}})", own.pitfall)
    return own
