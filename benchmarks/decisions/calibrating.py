"""How often `calibrate` advises a map, and whether `expected` covers what that map then does.

python -m benchmarks.decisions.calibrating [--runs 300] [--only calibrated|miscalibrated]
"""

import argparse
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

import hitmiss as hm
from benchmarks.coverage.forecasts import (
    Pool,
    binary,
    multiclass,
    rounded,
    shifted,
    voted,
    weighted,
)
from hitmiss.formulas.calibration import ece_bin
from hitmiss.formulas.forecasts import Forecasts, brier, log_loss

NEW_ROWS = 100_000


@dataclass(frozen=True)
class Setting:
    name: str
    pool: Pool
    rows: int
    prevalence: float | None = None


def on_new_rows(pool: Pool, stated: np.ndarray, prevalence: float | None) -> dict[str, float]:
    truth = pool.truth.astype(np.intp)
    weight = np.ones(len(truth)) if pool.weight is None else pool.weight
    if prevalence is not None:
        share = np.average(truth, weights=weight)
        weight = weight * np.where(truth, prevalence / share, (1 - prevalence) / (1 - share))
    rows = Forecasts(stated, truth)
    found = {m.name: np.average(m(rows), weights=weight) for m in (log_loss, brier)}
    sure, right = (
        (stated, truth) if stated.ndim == 1 else (stated.max(1), stated.argmax(1) == truth)
    )
    gaps = np.bincount(ece_bin(sure), weight * (right - sure))
    return found | {"ece": np.abs(gaps).sum() / weight.sum()}


def simulate(setting: Setting, runs: int, rng: np.random.Generator) -> tuple[Counter, dict]:
    """How often each map was chosen, and the share of the intervals that covered."""
    pool, prevalence = setting.pool, setting.prevalence
    new = pool.take(np.arange(min(NEW_ROWS, len(pool.truth))))
    before = on_new_rows(new, new.scores, prevalence)
    chosen, covered = Counter(), defaultdict(list)
    for _ in range(runs):
        rows = new.draw(setting.rows, rng)
        cluster = np.arange(setting.rows) // pool.size if pool.size > 1 else None
        design = {"sample_weight": rows.weight, "cluster": cluster, "prevalence": prevalence}
        try:
            choice = hm.calibrate(1 * rows.truth, rows.scores, **design)
        except hm.InputError:  # too few rows of a class
            continue
        chosen[choice.method] += 1
        after = on_new_rows(new, choice.apply(new.scores), prevalence) if choice.needed else before
        for name, value in after.items():
            covered[name].append(choice.expected[name].low <= value <= choice.expected[name].high)
        if change := choice.changes.get("log_loss"):
            value = after["log_loss"] - before["log_loss"]
            covered["change"].append(change.low <= value <= change.high)
    return chosen, {name: float(np.mean(hits)) for name, hits in covered.items()}


def calibrated() -> Iterator[Setting]:
    for rows in (60, 2000):
        yield Setting("AUC 0.8", binary(0.4, 0.8), rows)
    yield Setting("2% positive", binary(0.02, 0.9), 1500)
    yield Setting("AUC 0.999", binary(0.3, 0.999), 500)
    yield Setting("5 classes", multiclass([5, 4, 3, 2, 1], 2), 300)
    yield Setting("random weights", weighted(binary(0.3, 0.85), "random"), 300)
    yield Setting("weights by class", weighted(binary(0.05, 0.9), "by class"), 300)
    yield Setting("30 clusters", binary(0.3, 0.85, size=10, correlation=0.5, kin=0.5), 300)
    yield Setting("12 clusters", binary(0.4, 0.8, size=50, correlation=0.3, kin=0.3), 600)
    uneven = weighted(binary(0.25, 0.9, size=20, correlation=0.4, kin=0.2), "random")
    yield Setting("18 uneven clusters", uneven, 360)
    yield Setting("at 2% prevalence", shifted(binary(0.5, 0.85), np.log(2 / 98)), 500, 0.02)


def miscalibrated() -> Iterator[Setting]:
    yield Setting("logits doubled", binary(0.4, 0.85, boldness=2), 200)
    yield Setting("logits raised by 1", shifted(binary(0.2, 0.85), 1), 200)
    yield Setting("times 5, AUC 0.99", binary(0.15, 0.99, boldness=5), 500)
    yield Setting("votes of 10 trees", voted(binary(0.3, 0.9), 10), 1000)
    yield Setting("rounded, some to 0", rounded(binary(0.2, 0.95), 2), 1000)
    pool = binary(0.5, 0.9)
    yield Setting("squeezed", replace(pool, scores=0.3 + 0.4 * pool.scores**3), 3000)
    yield Setting("doubled, 5 classes", multiclass([1] * 5, 2, boldness=2), 300)
    yield Setting("doubled, weights", weighted(binary(0.4, 0.85, boldness=2), "random"), 500)
    related = binary(0.4, 0.85, boldness=2, size=10, correlation=0.5, kin=0.5)
    yield Setting("doubled, 50 clusters", related, 500)
    yield Setting("at 2% prevalence", binary(0.5, 0.85), 500, 0.02)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="samples for each model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["calibrated", "miscalibrated"])
    parser.add_argument("--match", default="", help="only the models whose names hold this")
    options = parser.parse_args()
    for settings in (calibrated, miscalibrated):
        if options.only not in (None, settings.__name__):
            continue
        heading = "rows | map advised | log loss | Brier | ECE | change"
        print(f"\n| {settings.__name__} model | {heading} |\n|---|{'--:|' * 6}")
        for each in (own for own in settings() if options.match in own.name):
            rng = np.random.default_rng([options.seed, zlib.crc32(each.name.encode()), each.rows])
            chosen, covered = simulate(each, options.runs, rng)
            shares = [1 - chosen["none"] / chosen.total()]
            shares += [covered[name] for name in ("log_loss", "brier", "ece")]
            cells = [each.name, f"{each.rows:,}", *(f"{share:.1%}" for share in shares)]
            # A change is given only with a map, which for a calibrated model is a false alarm.
            cells.append(f"{covered['change']:.1%}" if settings is miscalibrated else "")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
