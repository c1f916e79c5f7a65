"""Do the intervals and paired tests of precision and recall in the top N keep their error rates?

    python -m benchmarks.decisions.capacity [--runs 1000] [--seed 0]

The true values are those of the same share of the population. Scores are normal in each class.
"""

import argparse

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Scored
from hitmiss.measures.rankings import special
from hitmiss.measures.registry import lookup

# Rows, the share of positives, the separation of the classes, N, and the design.
SETTINGS = (
    (200, 0.3, 1.5, 10, "plain"),
    (200, 0.1, 2, 50, "plain"),
    (2000, 0.02, 2, 40, "plain"),
    (2000, 0.13, 4.5, 250, "plain"),
    (2000, 0.3, 1, 1500, "plain"),
    (2000, 0.1, 2, 150, "ties"),
    (2000, 0.1, 2, 150, "weights"),
    (2000, 0.1, 2, 150, "clusters"),
    (300, 0.3, 1.5, 60, "clusters"),
)


def draw(rng, rows, share, separation, design):
    """The scores of two models that are equally good, and agree in part."""
    sampled = 0.4 if design == "weights" else share  # positives are then drawn more often
    chance, noise, fold, weight = rng.normal(size=rows), rng.normal(size=(3, rows)), None, None
    if design == "clusters":  # of 10 rows, alike in their truth and in how well they are scored
        fold = np.arange(rows) // 10
        chance = np.sqrt(0.3) * rng.normal(size=rows)[fold] + np.sqrt(0.7) * chance
        noise = np.sqrt(0.3) * rng.normal(size=(3, rows))[:, fold] + np.sqrt(0.7) * noise
    hit = ndtr(chance) < sampled
    if design == "weights":
        weight = np.where(hit, share / sampled, (1 - share) / (1 - sampled))
        weight *= rng.uniform(5, 15, rows)
    scores = separation * hit + (noise[0] + noise[1:]) / np.sqrt(2)
    scores = np.floor(2 * scores) / 2 if design == "ties" else scores
    return [Scored(score, hit, Mass.of_rows(rows, weight, fold)) for score in scores]


def true_values(rows, share, separation, top, design):
    def flagged(cut):
        return share * ndtr(separation - cut) + (1 - share) * ndtr(-cut)

    cut = brentq(lambda at: flagged(at) - top / rows, -10, 20)
    recall = ndtr(separation - cut)
    if design == "ties":
        ends = np.floor(2 * cut) / 2 + np.array([0.5, 0])
        recall = np.interp(top / rows, flagged(ends), ndtr(separation - ends))
    return recall * share * rows / top, recall


def error_rates(setting, runs, rng):
    """For precision and then recall: how often the interval holds, and the test rejects."""
    rows, share, separation, top, design = setting
    metrics = [lookup(f"{name}_at_top_{top}") for name in ("precision", "recall")]
    found, truths = [], true_values(*setting)
    for _ in range(runs):
        old, new = draw(rng, rows, share, separation, design)
        each = [special.estimate(metric, old, 0.95) for metric in metrics]
        held = [own.low <= true <= own.high for own, true in zip(each, truths, strict=True)]
        found.append(held + [special.contrast(m, old, new).p_value < 0.05 for m in metrics])
    return np.mean(found, axis=0)


def at_random(rng):
    rows, share = int(np.exp(rng.uniform(np.log(300), np.log(3000)))), rng.uniform(0.05, 0.5)
    top = int(np.exp(rng.uniform(np.log(10), np.log(rows / 2))))
    design = str(rng.choice(["plain", "ties", "weights", "clusters"]))
    return rows, share, rng.uniform(0.5, 3.5), top, design


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    rng = np.random.default_rng(asked.seed)

    def show(cells, shares):
        print("|", " | ".join([*cells, *(f"{share:.1%}" for share in shares)]), "|", flush=True)

    print("| rows | positives | separation | N | design | covered: precision | recall", end=" ")
    print("| told apart: precision | recall |")
    for setting in SETTINGS:
        rows, share, separation, top, design = setting
        cells = f"{rows:,}", f"{share:.0%}", f"{separation:g}", f"{top:,}", design
        show(cells, error_rates(setting, asked.runs, rng))
    each = [error_rates(at_random(rng), 1, rng) for _ in range(asked.runs)]
    show(["at random", *[""] * 4], np.mean(each, axis=0))


if __name__ == "__main__":
    main()
