from unittest import mock

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.stats import proportions


def rows(classes, slices, size=600):
    rng = np.random.default_rng(classes)
    truth = rng.integers(classes, size=size)
    odds = np.exp(rng.normal(size=(size, classes)) + 2 * np.eye(classes)[truth])
    return {
        "y_true": truth,
        "y_score": odds / odds.sum(axis=1, keepdims=True),
        "sample_weight": rng.lognormal(size=size),
        "cluster": rng.integers(40, size=size),
        "by": rng.integers(slices, size=size),
    }


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("without", [(), ("cluster",), ("cluster", "sample_weight")])
def test_a_slice_has_the_estimates_that_its_rows_have_alone(classes, without):
    given = {name: own for name, own in rows(classes, 3).items() if name not in without}
    given["by"][:6] = 3  # too few clusters for an interval, beside slices that have one
    fixed = {"labels": range(classes), "positive": 1 if classes == 2 else None}
    (slices,) = hm.evaluate(**given, **fixed, metrics=["kappa"]).slices.values()
    by = given.pop("by")
    assert len(slices) == 4
    for value, part in slices.items():
        own = {name: column[by == int(value)] for name, column in given.items()}
        alone = hm.evaluate(**own, **fixed, metrics=["kappa"])
        for name, estimate in part.metrics.items():
            assert vars(estimate) == pytest.approx(vars(alone[name]), abs=1e-12), (value, name)


def test_more_slices_take_no_more_steps_for_their_intervals():
    def steps(slices):
        with mock.patch.object(proportions, "_lower", wraps=proportions._lower) as lower:
            hm.evaluate(**rows(2, slices))
        return lower.call_count

    assert 0 < steps(20) == steps(3)
