import numpy as np
import pytest

from hitmiss.counting.ruler import edges_reached

RNG = np.random.default_rng(0)
SCORES = {
    "even": RNG.random(9000),
    "tiny": np.exp(RNG.normal(-300, 100, 9000)),
    "saturated": 1 - np.exp(RNG.normal(-30, 3, 9000)),
    "signed": RNG.normal(size=9000),
    "flipped": -RNG.random(9000),
    "tied": RNG.random(9000).round(2),
    "mostly zeros": RNG.random(9000) * (RNG.random(9000) < 0.1),
    "a few below zero": RNG.normal(2.5, 1, 9000),
    "huge": RNG.uniform(-1, 1, 9000) * 1.7e308,
    "subnormal": RNG.integers(-500, 500, 9000) * 5e-324,
}


@pytest.mark.parametrize("kind", SCORES)
def test_it_agrees_with_bisection(kind):
    marks = SCORES[kind][:300]
    edges = np.unique([marks, np.nextafter(marks, np.inf)])
    scores = np.concatenate([SCORES[kind], edges, [0.0, -0.0, np.inf, -np.inf]])
    assert (edges_reached(edges, scores) == edges.searchsorted(scores, "right")).all()
