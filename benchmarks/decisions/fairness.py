"""How often the intervals of the fairness summaries, and of ratios to a group, hold the truth.

python -m benchmarks.decisions.fairness [--times N] [--seed N] [--verdicts N]
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

import hitmiss as hm
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.fairness import words
from hitmiss.analysis.fairness.audit import RATES
from hitmiss.analysis.fairness.groups import Cohorts
from hitmiss.analysis.fairness.summaries import summary
from hitmiss.analysis.fairness.versus import with_reference
from hitmiss.analysis.slicing.by import slicings_of
from hitmiss.measures.parity import PARITIES
from hitmiss.results.report import Slice
from hitmiss.stats.design import Level

RUNS = {2: 150, 10: 30, 50: 15}  # by number of groups; as many again have a gap
CLEARED, FLAGGED = 0.15, 0.7  # the mean probability of each kind of row
OTHERS = ("accuracy", "f1", "roc_auc", "brier")
TOGETHER = 0.3  # the share of a row's luck that is its cluster's


@dataclass(frozen=True)
class Population:
    """Groups that are all alike, or whose rates run evenly over a gap."""

    groups: int = 2
    gap: bool = False
    sizes: tuple[int, int] = (200, 200)  # of the first group and the last, in even ratios
    tiny: bool = False  # the last group has 8 rows
    prevalence: float = 0.35
    fpr: float = 0.2
    weights: bool = False
    clusters: str | None = None  # "nested", or across groups: "shared" or "opposed"

    def rates(self):
        step = np.linspace(0, 1, self.groups) * self.gap
        recall, fpr, share = 0.6 + 0.25 * step, self.fpr * (1 + step), self.prevalence
        flagged = share * recall + (1 - share) * fpr
        on_hits = recall * (1 - FLAGGED) ** 2 + (1 - recall) * (1 - CLEARED) ** 2
        on_others = fpr * FLAGGED**2 + (1 - fpr) * CLEARED**2
        return {
            "accuracy": share * recall + (1 - share) * (1 - fpr),
            "f1": 2 * share * recall / (share + flagged),
            "roc_auc": (1 + recall - fpr) / 2,
            "brier": share * on_hits + (1 - share) * on_others + 0.1**2 / 3,
            "flagged": flagged,
            "recall": recall,
            "fpr": fpr,
            "fnr": 1 - recall,
            "precision": share * recall / flagged,
            "calibration": share - CLEARED - flagged * (FLAGGED - CLEARED),
        }

    def truth(self, parity):
        rates = [self.rates()[rate.name] for rate in parity.rates]
        if parity.as_ratio:
            return min(own.min() / own.max() for own in rates)
        return max(map(np.ptp, rates))

    def draw(self, rng):
        """The options of `hm.evaluate`."""
        sizes = np.geomspace(*self.sizes, self.groups).round().astype(int)
        sizes[-1] = 8 if self.tiny else sizes[-1]
        group = np.repeat(np.arange(self.groups), sizes)
        rows, rates = len(group), self.rates()
        cluster = rng.integers(30, size=rows) + 30 * group * (self.clusters == "nested")
        sign = (-1) ** group if self.clusters == "opposed" else 1
        shared = TOGETHER * bool(self.clusters)

        def luck():
            own = rng.normal(size=30 * self.groups)[cluster] * sign
            return ndtr(shared**0.5 * own + (1 - shared) ** 0.5 * rng.normal(size=rows))

        truth = luck() < self.prevalence
        flagged = luck() < np.where(truth, rates["recall"][group], rates["fpr"][group])
        return {
            "y_true": truth,
            "y_score": np.where(flagged, FLAGGED, CLEARED) + rng.uniform(-0.1, 0.1, rows),
            "by": np.array([f"g{at:04}" for at in range(self.groups)])[group],
            "sample_weight": rng.lognormal(0, 0.8, rows) if self.weights else None,
            "cluster": cluster if self.clusters else None,
        }


SETTINGS = {
    "200 rows each": Population(),
    "1,000 down to 20 rows": Population(sizes=(1000, 20)),
    "one group of 8 rows": Population(tiny=True),
    "8% positives, FPR 2%": Population(sizes=(400, 400), prevalence=0.08, fpr=0.02),
    "lognormal weights": Population(weights=True),
    "30 clusters in each group": Population(clusters="nested"),
    "30 clusters across groups": Population(clusters="shared"),
    "the same, opposed, with weights": Population(clusters="opposed", weights=True),
}


def sampled(world, rng):
    model = CountedModel.of(hm.Tally(**world.draw(rng)).ledger.merged())
    return Cohorts.of(model, *slicings_of(model).values(), Level())


def outcomes(world, rng):
    """For each interval that one sample gives, its name and whether it holds the truth."""
    groups = sampled(world, rng)
    for name, parity in PARITIES.items():
        if (found := summary(parity, groups).estimate).high is not None:
            yield name, found.low - 1e-12 <= world.truth(parity) <= found.high + 1e-12
    slices = {
        name: Slice(0, {rate.name: groups.estimates(rate)[at] for rate in RATES}, {})
        for at, name in enumerate(groups.names)
    }
    for at, part in enumerate(with_reference(slices, groups, 0, RATES).values()):
        for name in part.metrics if at else ():
            own, base = world.rates()[name][[at, 0]]
            for kind, truth in (("ratios", own / base), ("differences", own - base)):
                if (found := getattr(part, kind)[name]).low is not None:
                    high = np.inf if found.infinite else found.high
                    yield "versus", found.low <= truth <= high


def simulated(world, runs, seed=0):
    """The outcomes of so many samples."""
    rng = np.random.default_rng([seed, world.groups, world.gap])
    return [outcome for _ in range(runs) for outcome in outcomes(world, rng)]


def false_gaps(world, rng):
    """Whether any summary's interval leaves out 0, and whether the verdict names a gap."""
    groups = sampled(world, rng)
    found = {p: summary(p, groups) for p in PARITIES.values() if not p.as_ratio}
    alone = any(own.estimate.low for own in found.values())
    return alone, "gaps are shown" in words.verdict("group", groups, found)


def other_ratios(world, rng):
    """Whether each ratio of a metric that is none of the five rates holds the truth."""
    (slices,) = hm.evaluate(**world.draw(rng), versus="g0000", metrics=OTHERS).slices.values()
    for at in range(1, world.groups):
        for name in OTHERS:
            own, base = world.rates()[name][[at, 0]]
            if (found := slices[f"g{at:04}"].ratios[name]).high is not None:
                yield name, found.low <= own / base <= found.high


def verdicts(runs, seed, match):
    print("setting", "some interval", "verdict", *OTHERS, sep=" | ")
    rng, alarms, ratios = np.random.default_rng(seed), [], []

    def show(name, alarms, ratios):
        shares = (f"{share:.1%}" for share in np.mean(alarms, axis=0))
        print(name, *shares, *(coverage(ratios, [own]) for own in OTHERS), sep=" | ", flush=True)

    for name, world in SETTINGS.items():
        if match not in name:
            continue
        worlds = [replace(world, groups=(2, 2, 2, 3, 5)[run % 5]) for run in range(runs)]
        alarms.append([false_gaps(own, rng) for own in worlds])
        ratios.append([x for own in worlds[::3] for x in other_ratios(replace(own, gap=True), rng)])
        show(name, alarms[-1], ratios[-1])
    show("all", np.concatenate(alarms), [x for own in ratios for x in own])


def coverage(found, names):
    held = [right for name, right in found if name in names]
    return f"{np.mean(held):.1%}" if held else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, help="multiplies the numbers of runs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verdicts", type=int, help="samples, for false gaps and other ratios")
    parser.add_argument("--match", default="", help="verdicts only where the name holds this")
    given = parser.parse_args()
    if given.verdicts:
        verdicts(given.verdicts, given.seed, given.match)
        return
    print("setting", *(f"{groups} groups" for groups in RUNS), "versus", sep=" | ")
    every = []
    for name, world in SETTINGS.items():
        columns = [
            [
                outcome
                for gap in (False, True)
                for outcome in simulated(
                    replace(world, groups=groups, gap=gap), runs * given.times, given.seed
                )
            ]
            for groups, runs in RUNS.items()
        ]
        found = [outcome for column in columns for outcome in column]
        cells = [coverage(column, PARITIES) for column in columns]
        print(name, *cells, coverage(found, ["versus"]), sep=" | ", flush=True)
        every += found
    print(*(f"{name}: {coverage(every, [name])}" for name in PARITIES), sep="\n")


if __name__ == "__main__":
    main()
