"""Do the thresholds of several groups keep their promise together, and give what is expected?

    python -m benchmarks.decisions.groups [--runs 500] [--only certified|expected|labels]

Each group is drawn as in `thresholds`, and its scores are then shifted.
"""

import argparse

import numpy as np

import hitmiss as hm
from benchmarks.decisions.thresholds import Setting
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.tally import gather
from hitmiss.analysis.thresholds import several
from hitmiss.analysis.thresholds.goal import make_goal, shortfall
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.analysis.thresholds.search import certified_best
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.rates import f1

# How many groups, and each one's setting.
CERTIFIED = (
    (4, Setting(1000, 0.3, 2, ("recall>=0.9",))),
    (10, Setting(500, 0.3, 2, ("recall>=0.8",))),
    (3, Setting(300, 0.5, 2, ("precision>=0.7",))),
    (4, Setting(1000, 0.2, 2, ("flagged<=10%",))),
    (3, Setting(500, 0.3, 2, ("recall>=0.8",), "clusters")),
    (8, Setting(150, 0.4, 2, ("recall>=0.6",), "clusters")),
    (4, Setting(1000, 0.3, 2, ("recall>=0.8",), "weights")),
)
# And how far apart the groups' scores lie, from the first to the last.
BEST_F1 = (
    (4, Setting(300, 0.3, 1.5), 0),
    (4, Setting(300, 0.3, 1.5), 2),
    (3, Setting(400, 0.3, 1.5, design="clusters"), 1),
)


def promise(case, runs, rng):
    """The shares of runs in which every group gets a threshold, and in which some falls short."""
    groups, setting = case
    goal = make_goal(None, None, setting.where, (None, None), None).among(setting.rows)
    sure, tally = several.confidence_of_each(0.95, groups), np.zeros(2)
    for _ in range(runs):
        found, broken = True, False
        for truth, score, options in (setting.draw(rng) for _ in range(groups)):
            problem = ThresholdProblem.of(CountedModel.of(gather(truth, None, score, options)))
            best = certified_best(goal, problem.cuts, sure)
            real = setting.truth(problem.threshold(best.cut))
            found &= best.feasible
            broken |= best.feasible and shortfall(goal.floors, real) > 0
        tally += found, broken
    return tally / runs


def outcome(case, rng):
    """Expected and true F1; whether that, each group's and the difference are covered; and whether
    the groups' thresholds are said to be better."""
    groups, setting, apart = case
    shifts, drawn = np.linspace(0, apart, groups), [setting.draw(rng) for _ in range(groups)]
    by = np.repeat(np.arange(groups), setting.rows)
    truth, score = (np.concatenate([own[at] for own in drawn]) for at in (0, 1))
    cluster = np.arange(len(by)) // 10 if setting.design == "clusters" else None
    choice = hm.choose_threshold(truth, score + shifts[by], by=by, cluster=cluster, positive=True)
    own = setting.truth(np.array(list(choice.threshold.values())) - shifts)
    whole, shared = (
        f1(Counts.pooled(c)) for c in (own, setting.truth(choice.shared.threshold - shifts))
    )

    def holds(estimate, value):
        return estimate.low <= value <= estimate.high

    each = [
        holds(g.expected["f1"], x) for g, x in zip(choice.groups.values(), f1(own), strict=True)
    ]
    expected, change = choice.expected["f1"], choice.shared.difference
    held = holds(expected, whole), np.mean(each), holds(change, whole - shared)
    return choice.apparent["f1"].value, expected.value, whole, *held, change.low > 0


def averages(labels, rows, rng):
    """Whether the expected macro and micro F1 of a multilabel model hold the true ones."""
    settings = [Setting(rows, share, 1.5) for share in np.linspace(0.1, 0.4, labels)]
    truth = rng.random((rows, labels)) < [setting.share for setting in settings]
    # The labels of a row are scored well or badly together.
    noise = rng.normal(size=(rows, 1)) * np.where(truth, 1, -1) + rng.normal(size=truth.shape)
    choice = hm.choose_threshold(truth, 1.5 * truth + noise / np.sqrt(2), multilabel=True)
    each = [
        own.truth(at).cells() for own, at in zip(settings, choice.threshold.values(), strict=True)
    ]
    real = Counts(*np.transpose(each))
    values = {"macro_f1": f1(real).mean(), "micro_f1": f1(real.pooled())}
    return [choice.expected[n].low <= x <= choice.expected[n].high for n, x in values.items()]


def _row(groups, setting, cells, shares):
    cells = groups, f"{setting.rows:,}", setting.design, *cells, *(f"{x:.1%}" for x in shares)
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", choices=["certified", "expected", "labels"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--design", help="certify only in the settings of this design")
    asked = parser.parse_args()
    head = "| groups | rows in each | design |"
    if asked.only in (None, "certified"):
        print(head, "constraint | found | broken |")
        for case in (own for own in CERTIFIED if asked.design in (None, own[1].design)):
            rng = np.random.default_rng(asked.seed)
            _row(*case, case[1].where, promise(case, asked.runs, rng))
    if asked.only in (None, "expected"):
        print(head, "shift | apparent F1 | expected | true | covered: whole | group", end=" ")
        print("| difference | called better |")
        for case in BEST_F1:
            rng = np.random.default_rng(asked.seed)
            means = np.mean([outcome(case, rng) for _ in range(asked.runs)], axis=0)
            _row(*case[:2], [case[2], *(f"{mean:.3f}" for mean in means[:3])], means[3:])
    if asked.only in (None, "labels"):
        print("| labels | rows | design | covered: macro F1 | micro F1 |")
        rng = np.random.default_rng(asked.seed)
        for labels, rows in [(3, 300), (10, 1000)]:
            held = np.mean([averages(labels, rows, rng) for _ in range(asked.runs)], axis=0)
            _row(labels, Setting(rows, 0, 0), [], held)


if __name__ == "__main__":
    main()
