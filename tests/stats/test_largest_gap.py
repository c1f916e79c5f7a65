from dataclasses import replace

import numpy as np
import pytest

from benchmarks.decisions.fairness import SETTINGS, simulated
from hitmiss.stats import largest_gap as gaps
from hitmiss.stats.mover import Ends
from hitmiss.stats.proportions import wilson


def largest(hits, rows, ratio):
    levels = 0.95, gaps.strict_confidence(0.95, len(hits))
    rates = gaps.GroupRates(*(Ends(hits / rows, *wilson(hits, rows, level)) for level in levels))
    return gaps.largest_gap(rates, rates, ratio)


@pytest.mark.parametrize(("groups", "gap"), [(2, 0), (2, 0.2), (50, 0), (50, 0.2)])
def test_the_interval_allows_for_the_largest_of_many(groups, gap):
    rng, rates = np.random.default_rng(groups), np.linspace(0.3, 0.3 + gap, groups)
    rows = np.geomspace(500, 5, groups).round()
    for ratio, truth in ((False, np.ptp(rates)), (True, -rates[0] / rates[-1])):
        found = [largest(rng.binomial(rows.astype(int), rates), rows, ratio) for _ in range(150)]
        assert np.mean([own.low <= truth <= own.high for own in found]) >= 0.92


def test_a_real_gap_among_many_groups_is_shown():
    hits = np.append(np.full(49, 120), 200)
    found = largest(hits, np.full(50, 400), ratio=False)
    assert 0 < found.low < found.value == pytest.approx(0.2)
    assert found.clearest[0] == found.extremes[0] == 49


@pytest.mark.parametrize("ratio", [False, True])
def test_pairing_only_the_extremes_never_narrows_the_interval(ratio, monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.integers(30, 900, 200)
    hits = rng.binomial(rows, rng.uniform(0.3, 0.5, 200))
    monkeypatch.setattr(gaps, "CANDIDATES", 2)
    few = largest(hits, rows, ratio)
    monkeypatch.setattr(gaps, "CANDIDATES", 200)
    every = largest(hits, rows, ratio)
    assert few.low <= every.low <= few.value == every.value <= every.high <= few.high


@pytest.mark.slow
def test_coverage_with_weights_and_clusters_that_pull_groups_apart():
    world = replace(SETTINGS["the same, opposed, with weights"], gap=True)
    assert np.mean([right for _, right in simulated(world, 40)]) >= 0.92
