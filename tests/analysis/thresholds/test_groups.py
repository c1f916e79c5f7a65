"""A limit on the number flagged, and a threshold for each group."""

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from benchmarks.decisions import groups as simulation
from tests.tally.cases import tight

SHIFTS = {"east": -1.5, "north": 0, "west": 1.5}


def drawn(rows=1500, seed=0):
    """The same model in each region, but for a shift in its scores."""
    rng = np.random.default_rng(seed)
    region, label = rng.choice(list(SHIFTS), rows), 1 * (rng.random(rows) < 0.3)
    logit = 2.5 * label - 1.5 + rng.normal(size=rows) + np.vectorize(SHIFTS.get, "f")(region)
    columns = {"label": label, "score": 1 / (1 + np.exp(-logit)), "region": region}
    return pd.DataFrame(
        columns | {"age": rng.integers(18, 80, rows), "app": rng.random(rows) < 0.5}
    )


ROWS = drawn()


def choose(data=ROWS, **options):
    return hm.choose_threshold("label", "score", data=data, **options)


def with_south(labels, scores):
    south = pd.DataFrame({"label": labels, "score": scores, "region": "south"})
    return pd.concat([ROWS[list(south)], south], ignore_index=True)


def assert_applies(choice, data, groups):
    flagged = choice.apply(data.score, groups)
    caught, alarms = (sum(own.counts[c] for own in choice.groups.values()) for c in ("tp", "fp"))
    assert (data.label[flagged].sum(), flagged.sum()) == (caught, caught + alarms)
    assert choice.apparent["precision"].value == pytest.approx(data.label[flagged].mean())


@pytest.mark.parametrize("limit", ["flagged<=200", "Flagged <= 200.0", "flagged_rows<201"])
def test_a_limit_on_the_number_flagged(limit):
    choice = choose(where=limit, point_estimate=True)
    top = ROWS.nlargest(200, "score").label
    assert choice.counts["tp"] == top.sum()
    assert choice.constraints[0].value == choice.counts["tp"] + choice.counts["fp"] <= 200


def test_a_number_is_certified_as_its_share_is():
    choice = choose(where="flagged<=150", require=["flagged<=150", "flagged_rows<=10"])
    assert choice.threshold == choose(where="flagged<=10%").threshold
    assert choice.constraints[0].value < choice.constraints[0].bound <= 150
    assert [check.met for check in choice.checks] == [True, False]
    assert choose(where="flagged<=5000").apparent["recall"].value == 1


def test_each_group_gets_what_it_would_alone():
    choice = choose(by="region", cost_fn=4)
    for name, own in ROWS.groupby("region"):
        alone = choose(own, cost_fn=4)
        assert choice.threshold[name] == alone.threshold
        assert choice.groups[name].expected["cost"] == alone.expected["cost"]
    mean = sum(own.rows * own.expected["cost"] for own in choice.groups.values()) / len(ROWS)
    assert choice.expected["cost"].value == pytest.approx(mean)
    assert choice.shared.threshold == choose(cost_fn=4).threshold
    assert choice.shared.difference.high < 0
    assert choice.verdict.endswith("which is worse.")
    assert_applies(choice, ROWS, ROWS.region)


def test_groups_that_are_alike_gain_nothing():
    choice = choose(by="app")
    assert choice.shared.difference.low < 0 < choice.shared.difference.high
    assert_applies(choice, ROWS, ROWS.app.to_numpy())


def test_the_groups_share_the_error_rate():
    gates = ["recall[region=*]>=0.85", "rows[region=east]>=1000", "recall>=0.85"]
    choice = choose(by="region", where="recall>=0.85", require=gates)
    east = choose(ROWS[ROWS.region == "east"], where="recall>=0.85", confidence=1 - 0.05 / 3)
    assert choice.certified
    assert choice.threshold["east"] == east.threshold
    assert choice.shared.breaks == ("east",)
    assert [check.met for check in choice.checks] == [True, False, True]


def test_a_number_flagged_is_for_all_the_groups_together():
    choice = choose(by="region", where="flagged<=150", point_estimate=True)
    for own in choice.groups.values():
        room = 150 * own.rows / len(ROWS)
        assert own.constraints[0].limit == pytest.approx(room)
        assert room - 5 < own.counts["tp"] + own.counts["fp"] <= room
    flagged = choice.apply(ROWS.score, ROWS.region).sum()
    assert 140 < choice.apparent["flagged_rows"].value == pytest.approx(flagged)
    assert flagged <= 150
    assert 140 < choice.shared.expected["flagged_rows"].value < 160
    assert not choice.shared.breaks
    assert "flagged_rows<=150 in all" in choice.verdict
    assert "limit_per_group" in [finding.code for finding in choice.findings]


@pytest.mark.parametrize(
    ("labels", "scores"), [([0, 1, 1], [0.1, 0.9, 0.2]), ([0, 0], [0.1, 0.9]), ([1], [None])]
)
def test_a_small_group_gets_the_shared_threshold_but_no_certificate(labels, scores):
    data = with_south(labels, np.array(scores, float))
    choice = choose(data, by="region", missing="wrong")
    assert choice.threshold["south"] == choice.shared.threshold
    assert not choice.groups["south"].tuned
    assert choice.groups["south"].rows == len(labels)
    assert "The shared one stands in for 'south'" in " ".join(str(choice).split())
    limited = choose(data, by="region", where="recall>=0.8", missing="wrong")
    assert not limited
    assert limited.threshold["south"] is None
    assert "'south'" in limited.verdict
    assert limited.to_html()


@pytest.mark.parametrize("by", ["age", "age*app"])
def test_ranges_and_crossed_columns_apply_also_when_saved(by, tmp_path):
    choose(by=by).save(tmp_path / "choice.json")
    choice = hm.load(tmp_path / "choice.json")
    assert len(choice.groups) == (10 if "*" in by else 5)
    assert_applies(choice, ROWS, ROWS)


def test_the_other_class_s_scores_apply_as_they_were_read():
    data = ROWS.assign(p_0=1 - ROWS.score)
    choice = hm.choose_threshold("label", "p_0", data=data, by="region", positive=1)
    assert_applies(choice, data.assign(score=data.p_0), data.region)


def test_tallies_sketches_weights_and_clusters():
    exact = choose(by="region")
    tally = hm.Tally("label", y_score="score", data=ROWS, by="region")
    assert hm.choose_threshold(tally, by="region").threshold == exact.threshold
    assert hm.choose_threshold(tally).threshold == exact.shared.threshold
    with tight():
        assert_applies(choose(by="region"), ROWS, ROWS.region)
    data = ROWS.assign(w=1 + 3.0 * ROWS.label)
    choice = choose(data, by="region", sample_weight="w", cluster="age")
    flagged = choice.apply(data.score, data.region)
    precision = np.average(data.label[flagged], weights=data.w[flagged])
    assert choice.apparent["precision"].value == pytest.approx(precision)
    assert choice.expected["f1"].method.endswith("weighted, clustered")


def test_applying_refuses_what_it_cannot_decide():
    choice = choose(by="region")
    assert choice.apply([0.4, 0.6], ["south", None], default=0.5).tolist() == [False, True]
    for scores, groups, message in [
        ([0.4], ["south"], "no threshold for 'south'"),
        ([0.4, 0.5], ["east"], "2 scores"),
        ([np.nan], ["east"], "no score"),
        ([3.0], ["east"], "from 0 to 1"),
        (np.eye(2), ["east", "west"], "several columns"),
    ]:
        with pytest.raises(hm.InputError, match=message):
            choice.apply(scores, groups)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": ["region", "app"]}, r"region\*app"),
        ({"by": "region", "prevalence": 0.1}, "each group has its own"),
        ({"by": "region", "abstain": True}, "does not apply when abstaining"),
        ({"by": "region", "require": "f1[region=sud]>=0.5"}, "no slice 'sud'"),
        ({"by": "region", "require": "f1[1]>=0.5"}, "names a class"),
        ({"by": [f"g{n % 150}" for n in range(len(ROWS))]}, "none of the 150 groups"),
        ({"where": "rows<=700"}, "flagged<=700"),
        ({"where": "flagged_rows<=10%"}, "a share for a number"),
        ({"where": "flagged<=12.5"}, "12.5%"),
    ],
)
def test_errors(options, message):
    with pytest.raises(hm.InputError, match=message):
        choose(**options)


@pytest.mark.slow
def test_the_limits_hold_in_all_the_groups_together():
    found, broken = simulation.promise(simulation.CERTIFIED[0], 25, np.random.default_rng(0))
    assert found == 1
    assert broken <= 0.12


def test_a_threshold_that_flags_nothing_says_why():
    tied = ROWS.assign(score=ROWS.score.mask(ROWS.score.rank(ascending=False) <= 300, 1.0))
    verdict = choose(tied, where="flagged<=0.1").verdict
    assert verdict.startswith("Flag nothing")
    assert "the 20% that have the highest score, and those already break flagged<=0.1" in verdict
    dear = choose(ROWS.assign(score=1 - ROWS.score), cost_fp=1000, positive=1).verdict
    assert "no threshold that flags a row does better for the lowest cost" in dear
