import tracemalloc

import numpy as np

import hitmiss as hm


def test_two_columns_of_scores_take_little_memory_for_each_row():
    rng, rows = np.random.default_rng(0), 400_000
    truth = rng.random(rows) < 0.2
    scores = {name: 1 / (1 + np.exp(-rng.normal(2 * truth - 1))) for name in ("old", "new")}
    hm.compare(truth[:500], y_score={name: own[:500] for name, own in scores.items()})  # imports
    tracemalloc.start()
    try:
        hm.compare(truth, y_score=scores)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 130 * rows
