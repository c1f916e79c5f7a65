"""How often the intervals of mistakes within and across families hold the truth.

    python -m benchmarks.coverage.families [--runs 300] [--seed 0]

Each sample draws a new setting. There are three families of two classes, of unequal sizes.
"""

import argparse

import numpy as np
from scipy.special import ndtr

import hitmiss as hm

CLASSES = np.array([[f"{family}.{own}" for own in "xy"] for family in "abc"])
TOGETHER = 0.3  # the share of a row's luck that is its cluster's


def held(design, rng):
    """Whether each interval holds: within, across, the share within, and the smallest family's."""
    rows, within, across = np.exp(rng.uniform(np.log([100, 0.01, 0.01]), np.log([2000, 0.3, 0.3])))
    rows, options = int(rows), {}
    luck = rng.normal(size=rows)
    if design == "clusters":
        options["cluster"] = cluster = rng.integers(rng.integers(15, 100), size=rows)
        luck = np.sqrt(TOGETHER) * rng.normal(size=rows)[cluster] + np.sqrt(1 - TOGETHER) * luck
    if design == "weights":
        options["sample_weight"] = rng.lognormal(size=rows)
    family, own = rng.choice(3, rows, p=[0.5, 0.3, 0.2]), rng.integers(2, size=rows)
    said = CLASSES[(family + (ndtr(luck) < across)) % 3, own ^ (ndtr(-luck) < within)]
    found = hm.evaluate(CLASSES[family, own], said, label_map="a.*=a,b.*=b,c.*=c", **options)
    errors, smallest = found.families, found.families.by_family["c"]
    estimates = errors.within, errors.across, errors.share_within, smallest.within, smallest.across
    truths = within, across, within / (within + across), within, across
    pairs = zip(estimates, truths, strict=True)
    return [np.nan if own.low is None else own.low <= true <= own.high for own, true in pairs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--design", nargs="+", default=["plain", "weights", "clusters"])
    asked = parser.parse_args()
    rng = np.random.default_rng(asked.seed)
    print("| design | within | across | share within | one family: within | across |")
    for design in asked.design:
        shares = np.nanmean([held(design, rng) for _ in range(asked.runs)], axis=0)
        print("|", " | ".join([design, *(f"{share:.1%}" for share in shares)]), "|", flush=True)


if __name__ == "__main__":
    main()
