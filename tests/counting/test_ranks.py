import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitmiss.counting.blocks import BLOCK, THREADED_ROWS
from hitmiss.counting.ranks import rank, rank_rows, sweep
from hitmiss.formulas.ranking import average_precision, roc_auc

SCORES = {
    "distinct": lambda rng, rows: rng.normal(size=rows),
    "tied": lambda rng, rows: rng.normal(size=rows).round(1),
    "probabilities": lambda rng, rows: rng.random(rows),
    "a few ties": lambda rng, rows: np.r_[rng.random(rows - 99), np.full(99, 0.4)],
    "long ties": lambda rng, rows: rng.choice([-0.0, 0, 0.5, 3, np.inf], rows, p=[0.1] * 4 + [0.6]),
    "negative at the end": lambda rng, rows: np.r_[rng.random(rows - 1), -0.5],
    "float32": lambda rng, rows: rng.random(rows, np.float32),
    "float32 logits": lambda rng, rows: rng.normal(size=rows).astype(np.float32) * 1e30,
    "rising": lambda rng, rows: np.sort(rng.normal(size=rows)),
    "falling, with ties": lambda rng, rows: -np.sort(rng.normal(size=rows).round(2)),
    "rising but for one": lambda rng, rows: np.r_[np.arange(rows - 2), 0.5, rows],
    "huge and tiny": lambda rng, rows: rng.normal(size=rows) * rng.choice([1e-300, 1e300], rows),
    "whole numbers": lambda rng, rows: rng.integers(-100, 100, rows, np.int8),
    "last bits": lambda rng, rows: rng.choice([-1, 1], rows) * (1 + rng.random(rows) * 1e-12),
}


def check(score, hit, weight):
    distinct, step = np.unique(-score, return_inverse=True)
    mass = np.ones(len(score)) if weight is None else weight
    found, tied = (np.bincount(step, mass * side, len(distinct)) for side in (hit, ~hit))
    curve = np.r_[np.inf, -distinct], np.r_[0, tied.cumsum()], np.r_[0, found.cumsum()]
    for ours, expected in zip(sweep(score, hit, weight), curve, strict=True):
        assert np.array_equal(ours, expected)
    steps = np.unique(step[hit])
    ranking = rank(score, hit, weight)
    assert np.array_equal(ranking.found, found[steps])
    assert np.array_equal(ranking.tied, tied[steps])
    assert np.array_equal(ranking.above, (np.cumsum(tied) - tied)[steps])
    assert ranking.negatives == tied.sum()


@given(
    st.lists(
        st.tuples(
            st.sampled_from([-np.inf, -1, -0.0, 0.0, 5e-324, 0.5, np.inf]),
            st.booleans(),
            st.integers(0, 3),
        )
    ),
    st.booleans(),
)
@pytest.mark.parametrize("signed", [False, True])
def test_few_rows_with_awkward_scores(signed, rows, weighted):
    score, hit, weight = np.array(rows, float).reshape(-1, 3).T
    score = score if signed else np.where(score < 0, -score, score)
    check(score, hit == 1, weight if weighted else None)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", SCORES)
def test_rows_past_a_block(kind, weighted):
    rng, rows = np.random.default_rng(0), 3 * BLOCK + 1
    weight = rng.integers(0, 5, rows) / 4 if weighted else None
    check(SCORES[kind](rng, rows), rng.random(rows) < 0.4, weight)


@pytest.mark.parametrize("lowest", [0, -1])
def test_rows_shared_between_threads(lowest, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    rng, rows = np.random.default_rng(0), THREADED_ROWS * 9 // 8
    score = rng.uniform(lowest, 1, rows)
    check(score if lowest else score.round(4), rng.random(rows) < 0.9, None)


@pytest.mark.parametrize("formula", [roc_auc, average_precision])
def test_each_row_of_a_matrix_is_ranked_as_it_would_be_alone(formula):
    rng = np.random.default_rng(0)
    score, hit = rng.integers(0, 4, (50, 6)) / 4, rng.random((50, 6)) < 0.4
    expected = [formula(rank(*row)) for row in zip(score, hit, strict=True)]
    np.testing.assert_allclose(formula(rank_rows(score, hit)), expected, rtol=1e-14)
