import numpy as np
import pytest

import hitmiss as hm
from hitmiss.counting import blocks
from hitmiss.counting.cells import number_cells


@pytest.fixture
def on_threads(monkeypatch):
    """A function that puts even small jobs on so many threads."""

    def use(count):
        monkeypatch.setattr(blocks, "THREADED_ROWS", 100)
        monkeypatch.setattr(blocks, "SMALL_BLOCK", 300)
        monkeypatch.setattr(blocks, "BLOCK", 400)
        monkeypatch.setattr(blocks, "threads", lambda: count)

    return use


def test_a_job_keeps_its_callers_handling_of_float_errors(on_threads):
    on_threads(2)
    with np.errstate(divide="ignore"):
        assert blocks.each(lambda _: np.geterr()["divide"], [0, 1], 100) == ["ignore"] * 2


@pytest.mark.parametrize("weighted", [False, True])
def test_a_comparison_does_not_depend_on_the_threads(on_threads, weighted):
    rng = np.random.default_rng(0)
    truth = rng.random(3001) < 0.3
    scores = {name: 1 / (1 + np.exp(1 - 2 * truth + rng.normal(size=3001))) for name in "ab"}
    weight = rng.random(3001) if weighted else None

    def differences():
        found = hm.compare(truth, y_score=scores, sample_weight=weight).differences["b"]
        return np.array([(one.value, one.low, one.high) for one in found.values()])

    usual = differences()
    on_threads(1)
    alone = differences()
    on_threads(3)
    assert np.array_equal(differences(), alone)
    assert alone == pytest.approx(usual, rel=1e-9)


@pytest.mark.parametrize("bounds", [(127,), (1, 128), (16, 8), (2, 2**15), (2**31, 2**31, 3)])
def test_cells_are_in_order_up_to_the_limit_of_each_type(bounds):
    rng = np.random.default_rng(0)
    codes = np.array([rng.choice([0, bound // 2, bound - 1], 200) for bound in bounds])
    cell, sample = number_cells(list(zip(codes, bounds, strict=True)))
    distinct, expected = np.unique(codes, axis=1, return_inverse=True)
    assert np.array_equal(cell, expected.ravel())
    assert np.array_equal(codes[:, sample], distinct)
