import numpy as np
import pytest
from scipy.special import expit

import hitmiss as hm
from benchmarks.coverage import forecasts
from benchmarks.coverage.calibration import alarms
from benchmarks.coverage.forecasts import binary, multiclass, rounded, shifted, weighted


@pytest.fixture(autouse=True)
def small_pools(monkeypatch):
    monkeypatch.setattr(forecasts, "POOL", 100_000)


def message(truth, scores):
    findings = hm.evaluate(truth, y_score=scores).findings
    return next((f.message for f in findings if f.code == "miscalibrated"), None)


def two_groups(low, high, rows):
    """Probabilities of 0.2 and 0.8, of which these shares come true."""
    place = np.arange(rows) / rows
    return np.append(place < low, place < high), np.repeat([0.2, 0.8], rows)


def test_known_gaps():
    report = hm.evaluate((d := two_groups(0.3, 0.6, 10_000))[0], y_score=d[1])
    assert report["ece"].value == pytest.approx(0.15, abs=2e-4)
    curve = report.calibration.curve
    assert curve.x == pytest.approx((0.2, 0.8))
    assert curve.y == pytest.approx((0.3, 0.6))
    assert curve.low == pytest.approx((0.2911, 0.5904), abs=1e-4)
    parts = report.calibration.brier
    expected = {"reliability": 0.025, "resolution": 0.0225, "uncertainty": 0.2475}
    assert parts == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("boldness", [-1, 0.3, 1, 4])
def test_the_parts_add_up_to_the_brier_score(boldness):
    d = weighted(binary(0.3, 0.8, boldness=boldness), "random").take(np.arange(300))
    report = hm.evaluate(d.truth, y_score=d.scores, sample_weight=d.weight)
    reliability, resolution, uncertainty = report.calibration.brier.values()
    assert min(reliability, resolution) >= 0
    assert reliability - resolution + uncertainty == pytest.approx(report["brier"].value)


def test_bins_have_equal_mass():
    p = (np.arange(3000) / 3000) ** 4
    curve = hm.evaluate(np.arange(3000) % 2, y_score=p).calibration.curve
    assert curve.x == pytest.approx(p.reshape(15, -1).mean(axis=1), abs=0.01)


@pytest.mark.slow
def test_debiased_ece_is_near_zero_on_200_calibrated_rows():
    found = alarms(binary(0.5, 0.8), 200, 200, np.random.default_rng(0))
    assert found.debiased_ece < 0.025
    assert found.ece > 0.07


@pytest.mark.parametrize("kind", ["continuous", "votes", "float32 votes", "flipped", "weights"])
def test_ece_is_that_of_15_bins_of_equal_width(kind):
    rng = np.random.default_rng(0)
    p = rng.beta(0.5, 1, 5000) if "votes" not in kind else rng.integers(0, 11, 5000) / 10
    truth, weight = rng.random(5000) < p, rng.random(5000) if kind == "weights" else None
    bins = np.ceil(p * 15 - 1e-9).clip(1).astype(int)  # each holds its upper end
    own = np.ones(5000) if weight is None else weight
    expected = np.abs(np.bincount(bins, own * (truth - p))).sum() / own.sum()
    given = {"y_score": p.astype(np.float32) if "32" in kind else p}
    if kind == "flipped":
        given = {"y_score": 1 - p, "score_labels": [0], "positive": 1}
    found = hm.evaluate(1 * truth, sample_weight=weight, **given)["ece"]
    assert found.value == pytest.approx(expected, abs=1e-7)


def test_neither_ece_passes_a_plainly_overconfident_model():
    for seed in range(25):
        rng = np.random.default_rng(seed)
        logit = rng.normal(0, 4, 100)
        truth, gates = rng.random(100) < expit(logit), ["ece<=0.01", "debiased_ece<=0.01"]
        report = hm.evaluate(truth, y_score=expit(3 * logit), require=gates)
        assert not any(check.met for check in report.checks)


def test_recalibrating_is_shown_to_lower_ece():
    rng = np.random.default_rng(0)
    logit = rng.normal(0, 2, 2000)
    scores = {"raw": expit(3 * logit), "scaled": expit(logit), "same": expit(3 * logit)}
    found = hm.compare(rng.random(2000) < expit(logit), y_score=scores).differences
    assert found["scaled"]["ece"].verdict == "better"
    assert found["same"]["ece"].p_value == 1


@pytest.mark.parametrize(("events", "fires"), [(1300, True), (750, True), (1100, False)])
def test_rare_events_are_judged_on_a_relative_scale(events, fires):
    said = message(np.arange(100_000) < events, np.full(100_000, 0.01))
    assert (said is not None) == fires
    assert not fires or ("too low" if events > 1000 else "too high") in said


@pytest.mark.parametrize(
    ("pool", "rows"),
    [
        (lambda: binary(0.4, 0.8), 60),
        (lambda: binary(0.3, 0.9999), 500),
        (lambda: rounded(binary(0.2, 0.99), 2), 2000),
        (lambda: multiclass([3, 2, 1], 2), 100),
        (lambda: weighted(binary(0.3, 0.9), "on errors"), 200),
        (lambda: binary(0.3, 0.85, size=10, correlation=0.5, kin=1), 300),
    ],
    ids=["plain", "saturated", "rounded", "multiclass", "weights", "clusters"],
)
@pytest.mark.slow
def test_a_calibrated_model_is_seldom_accused(pool, rows):
    assert alarms(pool(), rows, 200, np.random.default_rng(0)).rejected <= 0.08


@pytest.mark.parametrize(
    ("pool", "says"),
    [
        (lambda: binary(0.5, 0.85, boldness=3), "are overconfident"),
        (lambda: binary(0.5, 0.9, boldness=0.3), "are underconfident"),
        (lambda: shifted(binary(0.4, 0.8), 1.5), "run too high"),
        (lambda: shifted(binary(0.6, 0.8), -1.5), "run too low"),
        (lambda: multiclass([1] * 4, 1.5, boldness=3), "are overconfident"),
    ],
)
def test_the_finding_names_the_fault(pool, says):
    d = pool().take(np.arange(400))
    assert says in message(d.truth, d.scores)


def test_a_gap_that_is_real_but_slight_is_no_finding():
    truth, scores = two_groups(0.21, 0.79, 50_000)
    assert hm.evaluate(truth, y_score=scores).calibration.p_value < 1e-6
    assert message(truth, scores) is None


def test_hard_predictions_given_as_probabilities_are_overconfident():
    truth = np.arange(200) % 2
    assert "100% sure on average, and right 90%" in message(
        truth, 1.0 * (truth ^ (np.arange(200) < 20))
    )


def test_scores_that_only_rank_have_no_calibration():
    assert hm.evaluate([0, 1, 0, 1], y_score=[-3, 2, 0.5, 9]).calibration is None


def test_a_rare_outcome_is_not_said_never_to_come_true():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    score = 1 / (1 + np.exp(-rng.normal(3 * truth - 1.5)))
    report = hm.evaluate(truth, y_score=score, prevalence=0.003)
    assert any("and 0.3% came true" in finding.message for finding in report.findings)


def found(truth, scores, **options):
    return {f.code: f for f in hm.evaluate(truth, y_score=scores, **options).findings}


def test_a_small_gap_is_a_note_and_a_large_one_a_warning():
    slight, grave = (
        found(*two_groups(0.2 + gap, 0.8 - gap, 50_000))["miscalibrated"] for gap in (0.03, 0.1)
    )
    assert (slight.level, grave.level) == ("note", "warning")
    assert "are slightly overconfident" in slight.message
    assert "are overconfident" in grave.message
    assert grave.message.endswith("Try hm.calibrate for a correction.")


@pytest.mark.parametrize(
    ("stated", "true", "level"),
    [(0.01, 0.02, "warning"), (0.03, 0.02, "note")],
    ids=["twice the mistakes", "a little shy"],
)
def test_a_point_is_grave_where_it_doubles_the_mistakes(stated, true, level):
    truth = two_groups(true, 1 - true, 50_000)[0]
    assert found(truth, np.repeat([stated, 1 - stated], 50_000))["miscalibrated"].level == level


def test_probabilities_that_are_worse_than_a_constant():
    assert "worse_than_constant" not in found(*two_groups(0.3, 0.7, 1000))
    worse = found(*two_groups(0.4, 0.6, 1000))["worse_than_constant"]
    assert "Brier score is 0.280, against 0.250" in worse.message
    assert "hm.calibrate" in worse.message


def test_a_constant_can_win_by_log_loss_alone():
    truth = np.arange(200) % 2
    worse = found(truth, 1.0 * (truth ^ (np.arange(200) < 20)))["worse_than_constant"]
    assert "log loss is 3.604, against 0.693" in worse.message


def test_the_constant_is_the_stated_prevalence():
    truth, scores = two_groups(0.2, 0.8, 1000)
    assert "worse_than_constant" not in found(truth, scores)
    assert "against 0.090" in found(truth, scores, prevalence=0.1)["worse_than_constant"].message


def test_the_constant_of_several_classes_and_of_several_labels():
    truth = np.tile([0, 0, 1, 2], 100)
    scores = np.tile([0.1, 0.1, 0.8], (400, 1))
    assert "is 1.110, against 0.625" in found(truth, scores)["worse_than_constant"].message
    sets = found(np.eye(3, dtype=int)[truth], scores, multilabel=True)
    assert "is 0.370, against 0.208" in sets["worse_than_constant"].message
