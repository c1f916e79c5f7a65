"""Error rates of the intervals of `cost`, and of the choice between a threshold and the rule
"probability times amount".

    python benchmarks/decisions/costs.py [mean] [rule] [--runs N] [--seed S]
"""

import argparse
from dataclasses import replace

import numpy as np
from scipy.special import expit

import hitmiss as hm
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.tally import gather
from hitmiss.measures.decisions import priced
from hitmiss.stats.design import Level

FEE = 10
AMOUNTS = {  # how to draw them, and their mean
    "equal": (lambda rng, n: np.full(n, 100.0), 100),
    "lognormal 1": (lambda rng, n: rng.lognormal(4, 1, n), np.exp(4.5)),
    "lognormal 1.75": (lambda rng, n: rng.lognormal(3, 1.75, n), np.exp(3 + 1.75**2 / 2)),
    "Pareto 1.7": (lambda rng, n: 40 * (1 + rng.pareto(1.7, n)), 40 * 1.7 / 0.7),
}
SHARE, ALARMS = 0.05, 0.03


def two_models(rng, rows, amounts, design, miss):
    """Options for an old model and for one that misses a quarter less; and their true costs."""
    draw, mean = AMOUNTS[amounts]
    options, luck, amount = {"cost_fp": FEE}, rng.random(rows), draw(rng, rows)
    if design == "clusters":  # half of a cluster's rows share their luck, and all a scale
        options["cluster"] = cluster = rng.integers(rows // 25, size=rows)
        luck = np.where(rng.random(rows) < 0.5, rng.random(rows)[cluster], luck)
        amount *= rng.lognormal(-0.125, 0.5, rows)[cluster]
    if design == "weights":
        options["sample_weight"] = rng.lognormal(0, 0.8, rows)
    truth = rng.random(rows) < SHARE
    other = np.where(rng.random(rows) < 0.7, luck, rng.random(rows))
    old, new = (
        truth ^ (own < np.where(truth, rate, ALARMS))
        for own, rate in ((luck, miss), (other, 0.75 * miss))
    )
    costs = [SHARE * rate * mean + (1 - SHARE) * ALARMS * FEE for rate in (miss, 0.75 * miss)]
    return truth, (old, new), options | {"cost_fn": amount}, costs


def mean_coverage(rng, runs, rows, amounts, design, miss):
    """Of the cost, of a normal interval with the same variance, and of the paired difference."""
    held = np.zeros(3)
    for _ in range(runs):
        truth, preds, options, costs = two_models(rng, rows, amounts, design, miss)
        model = CountedModel.of(gather(truth, preds[0], None, options | {"by": preds[1]}))
        found = priced.estimate(evidence := model.evidence(), Level())
        own = priced.MeanAmount.of(priced.stakes(evidence), priced.charges(evidence))
        held += (
            found.low <= costs[0] <= found.high,
            abs(own.value - costs[0]) <= 1.96 * own.variance**0.5,
            _paired_holds(model, costs[1] - costs[0]),
        )
    return held / runs


def _paired_holds(model, change):
    """The cells are sliced by the new model's answer, which pairs the two as `compare` does."""
    old, (column,) = model.cells.evidence, model.part.keys.by.values()
    pred = column.translate(model.meaning.truth)
    new = replace(old, decisions=replace(old.decisions, pred=pred))
    low, high = priced.contrast(old, new).bounds(0.05)
    return low <= change <= high


def scored(rng, rows, amounts, fault):
    """Scores, amounts and the true chances."""
    logit, amount = rng.normal(-3.5, 1.5, rows), AMOUNTS[amounts][0](rng, rows)
    chance = expit(logit)
    if fault == "no gain":  # the expected loss does not depend on the amount
        chance = np.minimum(chance * 60 / amount, 1)
    return expit(2 * logit + 4) if fault == "overconfident" else expit(logit), amount, chance


def rule_outcomes(rng, runs, rows, amounts, fault):
    """Coverage of the saving and the expected cost; how often the rule is shipped, and wrongly;
    and the mean share that it truly saves."""
    score, amount, chance = scored(rng, 300_000, amounts, fault)

    def cost(flagged):
        return np.where(flagged, (1 - chance) * FEE, chance * amount).mean()

    found = np.zeros(5)
    for _ in range(runs):
        own, paid, risk = scored(rng, rows, amounts, fault)
        choice = hm.choose_threshold(rng.random(rows) < risk, own, cost_fn=paid, cost_fp=FEE)
        rule, single, expected = (
            choice.amount_rule,
            cost(score >= choice.threshold),
            choice.expected,
        )
        saved = single - cost(rule.apply(score, cost_fn=amount))
        covers = rule.saving.low <= saved <= rule.saving.high
        holds = expected["cost"].low <= single <= expected["cost"].high
        found += covers, holds, rule.ship, rule.ship and saved < 0, saved / single
    return found / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["mean", "rule"])
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    if "mean" in args.parts:
        print("amounts, design, rows, missed: coverage of cost, of a normal interval, of a change")
        for amounts in AMOUNTS:
            for design in ("plain", "weights", "clusters"):
                for rows, miss in ((1000, 0.2), (8000, 0.5)):
                    found = mean_coverage(rng, args.runs, rows, amounts, design, miss)
                    print(f"{amounts:15}{design:9}{rows:5} {miss}", found.round(3), flush=True)
    if "rule" in args.parts:
        print("amounts, scores, rows: coverage of saving, of cost; shipped, wrongly; share saved")
        for amounts, fault, rows in (
            ("lognormal 1", "calibrated", 3000),
            ("lognormal 1.75", "calibrated", 3000),
            ("lognormal 1.75", "calibrated", 20_000),
            ("Pareto 1.7", "overconfident", 3000),
            ("lognormal 1", "no gain", 3000),
        ):
            found = rule_outcomes(rng, args.runs // 3, rows, amounts, fault)
            print(f"{amounts:15}{fault:14}{rows:6}", found.round(3), flush=True)


if __name__ == "__main__":
    main()
