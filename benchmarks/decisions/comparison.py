"""How often a comparison is wrong, and how often it finds a real difference.

python -m benchmarks.decisions.comparison [--runs N] [--only TEXT]
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, softmax

from hitmiss.counting.mass import Mass
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.tables import Evidence, Pairs, Scored
from hitmiss.counting.tasks import TASKS
from hitmiss.meaning.sets import of_matrices
from hitmiss.measures.differences import differences
from hitmiss.measures.registry import lookup
from hitmiss.stats.design import Level

METRICS = {
    "binary": "accuracy recall precision f1 mcc roc_auc average_precision log_loss",
    "multiclass": "accuracy balanced_accuracy macro_f1 mcc macro_roc_auc log_loss",
    "multilabel": "subset_accuracy hamming_loss micro_f1 macro_f1 samples_f1 macro_roc_auc",
}
SEPARATION = 2.0  # between the classes' scores, in standard deviations
GAIN = 0.3  # that a better model adds to it
POPULATION = 2_000_000  # scores from which the true differences are taken


@dataclass(frozen=True)
class Setting:
    name: str
    rows: int
    task: str = "binary"
    classes: int = 2
    share: float = 0.3  # of positives
    alike: float = 0.7  # the correlation of the models' noise
    weighted: bool = False  # log-normal, and heavier on hard rows
    cluster: int = 1  # the mean number of rows in one
    challengers: int = 1
    unlike: bool = False  # equal in F1 and ROC AUC, but from other scores and another threshold


SETTINGS = (
    Setting("30 rows", 30),
    Setting("200 rows", 200),
    Setting("5,000 rows", 5000),
    Setting("1,000 rows, 2% positive", 1000, share=0.02),
    Setting("500 rows, near-identical models", 500, alike=0.995),
    Setting("200 rows, independent models", 200, alike=0),
    Setting("300 rows, unlike models", 300, unlike=True),
    Setting("3,000 rows, unlike models", 3000, unlike=True),
    Setting("200 rows, weighted", 200, weighted=True),
    Setting("3,000 rows, weighted", 3000, weighted=True),
    Setting("12 clusters of 40", 480, cluster=40),
    Setting("100 clusters of 10", 1000, cluster=10),
    Setting("50 clusters of 20, weighted", 1000, cluster=20, weighted=True),
    Setting("1,000 rows, 4 challengers", 1000, challengers=4),
    Setting("500 rows, 4 classes", 500, "multiclass", 4),
    Setting("150 rows, 15 classes", 150, "multiclass", 15),
    Setting("200 rows, 4 labels", 200, "multilabel", 4),
)


def unlike_scale(share: float) -> tuple[float, float, float]:
    """The mean and spread of positives, and a threshold, that match the reference's AUC and F1."""
    spread = 0.7
    mean = SEPARATION * np.sqrt((1 + spread**2) / 2)

    def f1(threshold: float, mean: float, spread: float) -> float:
        caught = share * ndtr((mean - threshold) / spread)
        return 2 * caught / (caught + share + (1 - share) * ndtr(-threshold))

    wanted = f1(SEPARATION / 2 + 0.5, SEPARATION, 1)
    return mean, spread, brentq(lambda t: f1(t, mean, spread) - wanted, -1, 1)


def sample(setting: Setting, gain: float, rng: np.random.Generator) -> tuple[list[Evidence], Mass]:
    """The reference, then the challengers, on the same rows."""
    rows, task, classes = setting.rows, setting.task, setting.classes
    width, fold = 1 if task == "binary" else classes, None
    if setting.cluster > 1:
        sizes = rng.gamma(3, size=rows // setting.cluster)
        fold = np.append(np.arange(len(sizes)), rng.choice(len(sizes), rows, p=sizes / sizes.sum()))
        fold = fold[:rows]

    def noise() -> np.ndarray:
        own = rng.standard_normal((rows, width))
        if fold is None:
            return own
        return 0.8 * own + 0.6 * rng.standard_normal((fold.max() + 1, width))[fold]

    if task == "multiclass":
        shares = 1 / np.arange(2, classes + 2)
        truth = rng.choice(classes, rows, p=shares / shares.sum())
        hit = truth[:, None] == np.arange(classes)
    else:
        hit = ndtr(noise()) < setting.share / np.arange(1, width + 1)
        truth = hit[:, 0].astype(np.intp)
    shared, weight = noise(), None
    if setting.weighted:
        weight = np.exp(0.8 * rng.standard_normal(rows) + 0.4 * shared[:, 0] * (1 - 2 * truth))
    mass = Mass.of_rows(rows, weight, fold)

    def model(place: int) -> Evidence:
        error = np.sqrt(setting.alike) * shared + np.sqrt(1 - setting.alike) * noise()
        mean, spread, threshold = SEPARATION, 1.0, SEPARATION / 2 + 0.5
        if setting.unlike and place:
            mean, spread, threshold = unlike_scale(setting.share)
        score = np.where(hit, mean + gain * (place > 0) + spread * error, error)
        logit = SEPARATION * (score - threshold)
        chance = softmax(logit, axis=1) if task == "multiclass" else expit(logit)
        table: Pairs | LabelSets
        if task == "multilabel":
            table = of_matrices(hit, logit > 0, np.ones(rows, bool), mass)
        else:
            pred = (logit[:, 0] > 0).astype(np.intp) if task == "binary" else logit.argmax(axis=1)
            table = Pairs(classes, truth, pred, mass)
        positive = 1 if task == "binary" else None
        scored = {positive or k: Scored(chance[:, k], hit[:, k], mass) for k in range(width)}
        labels = tuple(map(str, range(classes)))
        return Evidence(TASKS[task], labels, positive, table, scored)

    return [model(place) for place in range(setting.challengers + 1)], mass


def compared(setting: Setting, gain: float, rng: np.random.Generator) -> dict[str, list]:
    """By metric, each challenger's difference."""
    names = ["f1", "roc_auc"] if setting.unlike else METRICS[setting.task].split()
    (reference, *others), mass = sample(setting, gain, rng)
    challengers = {str(k): (model, [*map(lookup, names)]) for k, model in enumerate(others)}
    found = differences(reference, challengers, mass, Level(seed=int(rng.integers(2**31))))
    return {name: [own[name] for own in found.values()] for name in names}


def false_verdicts(setting: Setting, runs: int, seed: int = 0) -> dict[str, float]:
    """By metric, how often any of the equally good challengers is called better or worse."""
    rng, wrong = np.random.default_rng(seed), defaultdict(list)
    for _ in range(runs):
        for name, found in compared(setting, 0, rng).items():
            if found[0].value is not None:
                wrong[name].append(any(each.verdict in ("better", "worse") for each in found))
    return {name: float(np.mean(flags)) for name, flags in wrong.items()}


def coverage_and_power(
    setting: Setting, runs: int, seed: int = 1, population: int = POPULATION
) -> tuple[dict[str, float], dict[str, float]]:
    """By metric, for a better model: how often the interval holds the truth, and says "better"."""
    rng = np.random.default_rng(seed)
    whole = replace(setting, rows=population // setting.classes, cluster=1, challengers=1)
    true = {name: found[0].value for name, found in compared(whole, GAIN, rng).items()}
    held, better = defaultdict(list), defaultdict(list)
    for _ in range(runs):
        for name, (found, *_) in compared(setting, GAIN, rng).items():
            if found.value is not None:
                held[name].append(found.low <= true[name] <= found.high)
                better[name].append(found.verdict == "better")
    return (
        {name: float(np.mean(flags)) for name, flags in held.items()},
        {name: float(np.mean(flags)) for name, flags in better.items()},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--only", default="", help="the settings whose names hold this")
    arguments = parser.parse_args()
    print("| setting | false verdicts | highest | coverage | lowest | power |")
    print("|---|--:|---|--:|---|--:|")
    totals = []
    for setting in (setting for setting in SETTINGS if arguments.only in setting.name):
        wrong = false_verdicts(setting, arguments.runs)
        held, power = coverage_and_power(setting, arguments.runs)
        means = [np.mean(list(rates.values())) for rates in (wrong, held, power)]
        highest, lowest = max(wrong, key=wrong.__getitem__), min(held, key=held.__getitem__)
        totals.append(means)
        print(
            f"| {setting.name} | {means[0]:.1%} | {wrong[highest]:.1%} {highest} | {means[1]:.1%} "
            f"| {held[lowest]:.1%} {lowest} | {means[2]:.0%} |",
            flush=True,
        )
    wrong, held, power = np.mean(totals, axis=0)
    print(f"| mean | {wrong:.1%} | | {held:.1%} | | {power:.0%} |")


if __name__ == "__main__":
    main()
