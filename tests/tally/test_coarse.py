from unittest import mock

import numpy as np
import pytest
from sklearn import metrics

import hitmiss as hm
from hitmiss.analysis.counted import CountedModel
from hitmiss.counting import budget
from hitmiss.counting.budget import Budget
from hitmiss.counting.sketch import Sketch
from hitmiss.measures.rankings.error_bounds import error_bound
from hitmiss.measures.registry import lookup
from hitmiss.tally import saving
from hitmiss.tally.header import Summary
from tests.tally.cases import (
    KINDS,
    added_at_random,
    assert_same,
    case,
    flat,
    pieces,
    taken,
    tight,
)

CALIBRATION = ("calibration_slope", "calibration_intercept", "observed_expected")
RANKING = ("roc_auc", "average_precision")


def sketched(tally):
    return isinstance(tally.ledger.merged().parts[0].scores, Sketch)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_sketch_is_exact_or_within_its_bound_however_it_was_added(kind):
    columns, settings = case(kind)
    exact = flat(hm.evaluate(**columns, **settings).to_dict())
    with tight():
        total = added_at_random(pieces(kind, seed=3), seed=4)
        assert sketched(total)
        report = hm.evaluate(total)
        assert_same(report, hm.evaluate(**columns, **settings))
    found = flat(report.to_dict())
    assert "scores_coarsened" in [finding.code for finding in report.findings]
    assert found["/rows"] == exact["/rows"]
    values = [key.removesuffix("/value") for key in exact if key.endswith("/value")]
    compared = [key for key in values if "/metrics/" in key or key.startswith("/classes/")]
    assert compared
    for key in compared:
        value, truth = found[f"{key}/value"], exact[f"{key}/value"]
        if key.endswith(RANKING + CALIBRATION) and truth is not None:
            assert abs(value - truth) <= found[f"{key}/error_bound"] + 1e-12, key
        elif key.endswith("ece"):
            assert value == pytest.approx(truth, abs=0.03), key
        else:
            assert value == pytest.approx(truth, rel=1e-9), key


@pytest.mark.parametrize("kind", ["binary", "flipped", "confidence", "clusters", "multiclass"])
def test_few_distinct_scores_stay_exact_in_any_number_of_rows(kind):
    columns, settings = case(kind)
    columns["y_score"] = columns["y_score"][np.arange(1200) % 30]
    if kind in ("flipped", "confidence"):
        columns["y_pred"] = columns["y_pred"][np.arange(1200) % 30]
    exact = hm.evaluate(**columns, **settings)
    with tight(Budget(rows=300, distinct=200)):
        tally = hm.Tally(**columns, **settings)
        assert sketched(tally)
        report = hm.evaluate(tally)
    for name, estimate in exact.metrics.items():
        assert report[name].value == pytest.approx(estimate.value, abs=1e-12), name
        assert report[name].error_bound is None
    assert "scores_coarsened" not in [finding.code for finding in report.findings]


def test_an_interval_is_wider_by_the_bound():
    columns, settings = case("binary")
    exact = hm.evaluate(**columns, **settings)
    with tight(Budget(rows=300, distinct=200, bins=12)):
        report = hm.evaluate(**columns, **settings)
    for name in RANKING:
        coarse, width = report[name], exact[name].high - exact[name].low
        assert coarse.error_bound > 0.01
        assert coarse.high - coarse.low > 0.8 * width + 2 * coarse.error_bound
        assert coarse.low <= exact[name].value <= coarse.high
    assert {f.code: f.level for f in report.findings}["scores_coarsened"] == "warning"


SHAPES = {
    "uniform": lambda z: 1 / (1 + np.exp(-z)),
    "saturated": lambda z: 1 / (1 + np.exp(-12 * z)),
    "tiny": lambda z: np.exp(20 * z - 300),
    "narrow": lambda z: 0.731 + 1e-7 * z,
    "logits": lambda z: 4 * z,
    "a default for a third": lambda z: np.where(
        np.arange(len(z)) % 3, 1 / (1 + np.exp(-z)), 0.4321
    ),
    "far from 0": lambda z: 1e6 + z,
}


@pytest.mark.parametrize("share", [0.4, 0.002])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_auc_bound_falls_in_step_with_the_bins(shape, share):
    """With 1/256 of the real bins, so the real bound is under 1e-5 if this is under 256e-5."""
    rng = np.random.default_rng(0)
    truth = rng.random(100_000) < share
    score = SHAPES[shape](rng.normal(truth * 1.0))
    limits = Budget(rows=1000, distinct=1000, bins=Budget.bins // 256)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hitmiss.counting.budget.BUDGET", limits)
        (scored,) = (
            CountedModel.of(hm.Tally(truth, y_score={True: score}).ledger)
            .evidence()
            .scored.values()
        )
    assert 0 < error_bound(scored, lookup("roc_auc")) < 256e-5
    for name in RANKING:
        peer = getattr(metrics, f"{name}_score")
        assert (
            abs(scored.ordered.values[name] - peer(truth, score))
            <= error_bound(scored, lookup(name)) + 1e-12
        )


@pytest.mark.parametrize("kind", ["binary", "flipped", "confidence"])
def test_counts_at_any_score_of_a_coarse_table_are_exact(kind):
    columns, settings = case(kind)
    (exact,) = CountedModel.of(hm.Tally(**columns, **settings).ledger).evidence().scored.values()
    with tight():
        (coarse,) = (
            CountedModel.of(hm.Tally(**columns, **settings).ledger).evidence().scored.values()
        )
    for level in np.unique(coarse.score):
        for side in (True, False):
            flagged = coarse.mass.rows @ ((coarse.score >= level) & (coarse.hit == side))
            assert flagged == np.count_nonzero((exact.score >= level) & (exact.hit == side))


@pytest.mark.parametrize("kind", ["binary", "flipped", "confidence", "logits", "clusters"])
def test_a_threshold_chosen_from_a_sketch_gives_its_counts_on_the_rows(kind):
    columns, settings = case(kind)
    settings.pop("threshold", None)
    with tight():
        choice = hm.choose_threshold(hm.Tally(**columns, **settings)).to_dict()
    report = hm.evaluate(**columns, **settings, threshold=choice["threshold"])
    for name in ("precision", "recall"):
        assert choice["apparent"][name]["value"] == pytest.approx(report[name].value)


def test_columns_that_could_not_be_bound_in_time_are_refused_unless_labels_say():
    columns, _ = case("multiclass", 2400)
    columns = taken(columns, np.argsort(-columns["y_true"]))
    columns["y_true"] = np.array(list("abcd"))[columns["y_true"]]
    batches = [taken(columns, slice(at, at + 400)) for at in range(0, 2400, 400)]
    exact = hm.evaluate(**columns)
    with tight():
        with pytest.raises(hm.InputError, match="listed in labels="):
            hm.evaluate(sum(hm.Tally(**batch) for batch in batches))
        report = hm.evaluate(sum(hm.Tally(**batch, labels=list("abcd")) for batch in batches))
        with pytest.raises(hm.InputError, match="listed in labels="):
            hm.evaluate(hm.Tally(**columns), labels=list("dcba"))
    assert report["log_loss"].value == pytest.approx(exact["log_loss"].value)


def test_a_sketch_survives_the_folding_of_clusters_and_the_stepping_of_slices():
    columns, _ = case("binary", 4500)
    columns |= {"cluster": np.arange(4500) // 3, "by": {"age": np.arange(4500) / 7}}
    with tight():
        batches = [hm.Tally(**taken(columns, slice(at, at + 900))) for at in range(0, 4500, 900)]
        (part,) = sum(batches).ledger.merged().parts
        (whole,) = hm.Tally(**columns).ledger.merged().parts
    assert (part.folded, part.steps) == (True, {"age": 1.0})
    for ours, theirs in zip(part.scores.tracks[0][:2], whole.scores.tracks[0][:2], strict=True):
        assert ours.level == theirs.level
        assert ours.mass.rows.sum() == 4500
        assert (sorted(ours.low), sorted(ours.high)) == (sorted(theirs.low), sorted(theirs.high))


def sliced_and_clustered(size=6000):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=size)
    score = 1 / (1 + np.exp(-rng.normal(2 * truth - 1)))
    return {"y_true": truth, "y_score": score, "by": {"site": np.arange(size) % 3}} | {
        "cluster": rng.integers(300, size=size),
        "sample_weight": rng.lognormal(size=size),
    }


def test_clusters_cost_a_slice_none_of_its_resolution(tmp_path):
    columns = sliced_and_clustered()
    exact = hm.evaluate(**columns).slices["site"]
    with tight(Budget(rows=900, distinct=900, bins=8000, local_bins=12_000, fewest_bins=8)):
        total = sum(hm.Tally(**taken(columns, slice(at, at + 1000))) for at in range(0, 6000, 1000))
        total.save(tmp_path / "all.tally")
    found = hm.evaluate(hm.Tally.load(tmp_path / "all.tally")).slices["site"]
    for value, part in found.items():
        auc = part.metrics["roc_auc"]
        assert abs(auc - exact[value].metrics["roc_auc"]) <= auc.error_bound < 0.005


def test_a_sketch_saved_without_a_table_of_slices_opens_and_adds_up(tmp_path):
    columns = sliced_and_clustered()
    exact = hm.evaluate(**columns).slices["site"]
    with tight():
        first, second = (hm.Tally(**taken(columns, slice(at, at + 3000))) for at in (0, 3000))
        with mock.patch.object(saving, "Summary", lambda *fields: Summary(*fields[:-1])):
            first.save(tmp_path / "old.tally")
        found = hm.evaluate(hm.Tally.load(tmp_path / "old.tally") + second).slices["site"]
    for value, part in found.items():
        auc = part.metrics["roc_auc"]
        assert abs(auc - exact[value].metrics["roc_auc"]) <= auc.error_bound


@pytest.mark.parametrize(
    ("heavier", "exact"), [((), True), (("sample_weight", "cluster", "by"), False)]
)
def test_rows_that_take_more_memory_are_coarsened_sooner(heavier, exact):
    columns = sliced_and_clustered()
    columns = {name: columns[name] for name in ("y_true", "y_score", *heavier)}
    with tight(Budget(memory=500_000, bins=400)), mock.patch.object(budget, "FEW_ROWS", 0):
        assert (hm.evaluate(**columns)["roc_auc"].error_bound is None) == exact
