"""Precision and recall among the rows with the highest scores."""

import numpy as np
import pytest

import hitmiss as hm
from benchmarks.decisions.capacity import error_rates
from tests.tally.cases import tight

TRUTH = [1, 0, 1, 1, 0, 0, 0, 1, 0, 0]
SCORE = [0.9, 0.8, 0.7, 0.5, 0.5, 0.5, 0.5, 0.2, 0.1, 0.1]


def names(top):
    return [f"precision_at_top_{top}", f"recall_at_top_{top}"]


def values(truth, score, top, **options):
    report = hm.evaluate(truth, y_score=score, metrics=names(top), **options)
    return [report[name].value for name in names(top)]


def drawn(rows=2000):
    rng = np.random.default_rng(0)
    truth = rng.random(rows) < 0.2
    return truth, 1 / (1 + np.exp(1 - 1.5 * truth - rng.normal(size=rows)))


@pytest.mark.parametrize(
    ("top", "caught", "rows"), [(1, 1, 1), (3, 2, 3), (5, 2.5, 5), (10, 4, 10), (2_000_000, 4, 10)]
)
def test_ties_at_the_cut_are_shared_out(top, caught, rows):
    for order in (slice(None), slice(None, None, -1)):
        assert values(TRUTH[order], SCORE[order], top) == pytest.approx([caught / rows, caught / 4])


def test_counts_are_rows_and_the_scale_of_weights_is_nothing():
    times = np.arange(1, 11)
    counted = values(TRUTH, SCORE, 11, sample_weight=times, frequency_weights=True)
    assert counted == pytest.approx(values(np.repeat(TRUTH, times), np.repeat(SCORE, times), 11))
    for scale in (1, 1e-3):  # 2 of 10 rows are a fifth of the weight, as 11 of 55 are
        assert values(TRUTH, SCORE, 2, sample_weight=times * scale) == pytest.approx(counted)


def test_rows_without_a_truth_take_up_room():
    truth, score = drawn()
    some = np.where(np.arange(len(truth)) % 2, truth.astype(int), None)
    found = values(some.tolist(), score, 200, missing="adjust")
    assert found == pytest.approx(values(truth, score, 200), abs=0.06)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sketch_bounds_its_error(weighted):
    truth, score = drawn()
    options = {"sample_weight": 5 + 10.0 * truth} if weighted else {}
    with tight():
        report = hm.evaluate(truth, y_score=score, metrics=names(150), **options)
    for name, exact in zip(names(150), values(truth, score, 150, **options), strict=True):
        assert abs(report[name].value - exact) <= (report[name].error_bound or 0) + 1e-12 < 0.1


def test_each_slice_has_its_own_top():
    truth, score = drawn()
    half, gate = np.arange(len(truth)) % 2, "precision_at_top_50[half=*].low>=0.5"
    report = hm.evaluate(truth, y_score=score, by={"half": half}, require=gate)
    own = report.slices["half"]["1"].metrics["precision_at_top_50"]
    assert own.value == truth[1::2][np.argsort(-score[1::2])[:50]].mean()
    assert report.passed


@pytest.mark.parametrize("truth", [[0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 1, 1]])
@pytest.mark.parametrize("top", [1, 4, 9])
def test_a_tiny_sample_has_an_interval_or_a_reason(truth, top):
    scores = {"old": [0.1, 0.2, 0.7, 0.9], "new": [0.3, 0.8, 0.7, 0.2]}
    found = hm.compare(truth, y_score=scores, labels=[0, 1], positive=1, metrics=names(top))
    for name in names(top):
        own = found.models["old"][name]
        assert own.reason if own.value is None else own.high - own.low > 0.1
        assert found[name].verdict not in ("better", "worse")


@pytest.mark.parametrize("name", ["precision_at_top_0", "recall_at_top_5%", "precision@700"])
def test_other_spellings_name_the_right_one(name):
    with pytest.raises(hm.InputError, match="_at_top_700"):
        hm.evaluate(TRUTH, y_score=SCORE, metrics=name)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["plain", "weights", "clusters"])
def test_error_rates(design):
    rates = error_rates((500, 0.2, 1.5, 80, design), 150, np.random.default_rng(0))
    assert rates[:2].min() >= 0.91
    assert rates[2:].max() <= 0.09
