import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import hitmiss as hm

WEEKLY = {"time": "time", "every": "week", "reference_until": "2026-02-01"}


def log(recall, daily=300, prevalence=0.25, seed=0):
    """A week for each recall, from Monday 2026-01-05."""
    rng, day = np.random.default_rng(seed), np.repeat(np.arange(7 * len(recall)), daily)
    truth = rng.random(len(day)) < np.broadcast_to(prevalence, len(recall))[day // 7]
    pred = rng.random(len(day)) < np.where(truth, np.array(recall)[day // 7], 0.05)
    time = (np.datetime64("2026-01-05") + day).astype(str)
    return pd.DataFrame({"time": time, "label": truth * 1.0, "prediction": pred * 1})


def scored(spreads, slopes=1.0, labelled_weeks=4):
    rng, day = np.random.default_rng(0), np.repeat(np.arange(7 * len(spreads)), 600)
    line = rng.normal(0, np.array(spreads)[day // 7])
    truth = rng.random(len(day)) < expit(line * np.broadcast_to(slopes, len(spreads))[day // 7])
    time = (np.datetime64("2026-01-05") + day).astype(str)
    label = np.where(day // 7 < labelled_weeks, truth, np.nan)
    return pd.DataFrame({"time": time, "label": label, "score": expit(line)}), truth


def test_a_period_has_the_metrics_of_its_own_report():
    rows = log([0.8] * 6).assign(w=lambda rows: 1 + rows.index % 3)
    for options in ({}, {"sample_weight": "w"}):
        result = hm.monitor(data=rows.sample(frac=1, random_state=0), **WEEKLY, **options)
        report = hm.evaluate(data=rows[rows.time >= "2026-02-09"], **options)
        for name, found in result.periods[5].metrics.items():
            own = report.metrics[name]
            assert (found.value, found.low, found.high) == pytest.approx(
                (own.value, own.low, own.high)
            )
        assert (result.state, result.since, result.alarms) == ("steady", "2026-02-02", ())


def test_an_alarm_is_never_rewritten_and_clears():
    rows = log([0.8] * 5 + [0.6] * 2 + [0.8] * 3)
    early = hm.monitor(data=rows[rows.time < "2026-02-16"], require="alarms==0", **WEEKLY)
    late = hm.monitor(data=rows, require="open_alarms==0", **WEEKLY)
    assert early.first_alarm == late.first_alarm == "2026-02-09"
    assert early.alarms[0].value == late.alarms[0].value
    assert (early.state, early.passed, late.state, late.passed) == ("alarm", False, "steady", True)
    assert "In alarm since 2026-02-09" in str(early)
    assert "<svg" in early.to_html()


def test_a_margin_lets_a_trifle_pass():
    rows = log([0.8] * 4 + [0.77] * 2, daily=50).assign(n=200)
    options = {"data": rows, "sample_weight": "n", "frequency_weights": True, **WEEKLY}
    assert hm.monitor(**options).alarms
    assert not hm.monitor(**options, margin=0.15).alarms


def test_a_change_in_review_is_no_change_in_the_model():
    rows = log([0.8] * 7, daily=1000)
    skipped = (rows.time > "2026-02-01") & (rows.prediction == 1) & (rows.index % 10 > 0)
    result = hm.monitor(data=rows.assign(label=rows.label.mask(skipped)), **WEEKLY)
    assert not result.alarms
    assert result.periods[6].metrics["recall"].value == pytest.approx(0.8, abs=0.04)


def test_labels_on_flagged_rows_alone_leave_recall_unknown():
    rows = log([0.8] * 6)
    skipped = (rows.time > "2026-02-01") & (rows.prediction == 0)
    result = hm.monitor(data=rows.assign(label=rows.label.mask(skipped)), **WEEKLY)
    assert result.periods[5].metrics["recall"].value is None
    assert result.periods[5].metrics["precision"].value > 0.8
    assert "stratum_unlabelled" in {finding.code for finding in result.findings}
    assert (result.state, result.alarms) == ("steady", ())


def test_expected_metrics_correct_overconfident_scores():
    rows, truth = scored([4] * 5 + [1], slopes=0.5)
    result = hm.monitor(data=rows, **WEEKLY)
    last, real = result.periods[5], ((rows.score >= 0.5) == truth)[-4200:].mean()
    assert last.metrics["accuracy"].value is None
    assert last.expected["accuracy"].low < real < last.expected["accuracy"].high < real + 0.04
    assert (result.first_alarm, result.alarms[0].expected) == ("2026-02-09", True)
    assert result.periods[4].psi < 0.01 < 0.5 < last.psi


def test_labels_show_when_scores_change_their_meaning():
    result = hm.monitor(data=scored([2] * 6, [1] * 5 + [0.5], labelled_weeks=6)[0], **WEEKLY)
    assert [period.scores_hold for period in result.periods[4:]] == [True, False]
    assert "scores_changed" in {finding.code for finding in result.findings}
    causes = result.alarms[0].causes
    assert causes.errors_within < -0.05 < -0.02 < min(causes.class_mix, causes.score_mix)


def test_a_rarer_class_explains_a_fall_in_precision():
    (alarm,) = hm.monitor(data=log([0.8] * 5, 2000, [0.25] * 4 + [0.15]), **WEEKLY).alarms
    assert alarm.metric == "precision"
    assert alarm.causes.class_mix == pytest.approx(alarm.value - alarm.reference, abs=0.03)


def test_the_slice_that_moved_is_named():
    parts = [log([0.8] * 4 + [r], seed=s).assign(site=f"s{s}") for s, r in enumerate([0.8, 0.4])]
    result = hm.monitor(data=pd.concat(parts), by="site", **WEEKLY)
    alarms, found = result.alarms, result.periods[4].slices["site"]["s1"]["recall"]
    own = hm.evaluate(data=parts[1][parts[1].time >= "2026-02-02"]).metrics["recall"]
    assert (found.value, found.low, found.high) == pytest.approx((own.value, own.low, own.high))
    assert "By site" in str(result)
    assert alarms[0].moved_most == {"site": "s1"}
    assert {alarm.where.get("site") for alarm in alarms} == {None, "s1"}


def test_a_slice_without_labels_leaves_the_others_watched():
    seen, unseen = log([0.8] * 4 + [0.4]).assign(site="a"), log([0.8] * 5).assign(site="b")
    unseen["label"] = unseen.label.mask(unseen.time > "2026-02-01")
    alarms = hm.monitor(data=pd.concat([seen, unseen]), by="site", **WEEKLY).alarms
    assert {alarm.where["site"] for alarm in alarms} == {"a"}


def test_copies_of_a_row_in_one_cluster_add_no_evidence():
    rows = log([0.8] * 4 + [0.7] * 2, daily=20).rename_axis("user").reset_index()
    copies = pd.concat([rows] * 40)
    assert hm.monitor(data=copies, independent=True, **WEEKLY).alarms
    assert hm.monitor(data=copies, cluster="user", **WEEKLY).state == "steady"


def test_many_classes():
    rng, day = np.random.default_rng(0), np.repeat(np.arange(42), 400)
    chances = np.exp(rng.normal(0, np.where(day < 35, 3, 1)[:, None], (len(day), 3)))
    chances /= chances.sum(axis=1, keepdims=True)
    truth = (rng.random((len(day), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    time = np.datetime64("2026-01-05") + day
    result = hm.monitor(truth, y_score=chances, **WEEKLY | {"time": time})
    last = result.periods[5]
    assert last.expected["macro_f1"].value == pytest.approx(
        last.metrics["macro_f1"].value, abs=0.03
    )
    assert {alarm.label for alarm in result.alarms} == {None, "0", "1", "2"}
    causes = result.alarms[0].causes
    assert causes.score_mix < -0.15 < -0.03 < causes.errors_within


def test_tallies_and_a_file_give_what_the_rows_do(tmp_path):
    rows = scored([4] * 5 + [1])[0]
    old, new = rows[rows.time < "2026-02-11"], rows[rows.time >= "2026-02-11"]
    hm.Tally(data=old, time="time", every="week").save(tmp_path / "old.tally")
    new.to_csv(tmp_path / "new.csv", index=False)
    paths = [tmp_path / "old.tally", tmp_path / "new.csv"]
    whole = hm.monitor(data=rows, **WEEKLY)
    for options in (WEEKLY, {"reference_until": "2026-02-01"}):
        added = hm.monitor(data=paths, **options)
        assert (added.periods, added.alarms) == (whole.periods, whole.alarms)
    with pytest.raises(hm.InputError, match="counted by week"):
        hm.monitor(data=paths[0], every="day")


def test_a_reference_of_its_own_and_periods_that_are_empty_or_filling():
    rows = log([0.8, 0.8, 0.4, 0.8])
    rows = rows[~rows.time.between("2026-01-12", "2026-01-18") & (rows.time < "2026-01-29")]
    reference = log([0.8] * 2, seed=1).drop(columns="time")
    result = hm.monitor(data=rows, time="time", every="week", reference=reference)
    assert [p.status for p in result.periods] == ["complete", "empty", "complete", "filling"]
    assert (result.reference.rows, result.first_alarm) == (4200, "2026-01-19")


def test_a_gate_fails_where_nothing_could_be_judged():
    rows = log([0.8] * 5)
    rows["label"] = rows.label.mask(rows.time > "2026-02-01")
    result = hm.monitor(data=rows, require="alarms==0", **WEEKLY)
    assert (result.state, result.passed) == ("unknown", False)


def test_a_log_needs_no_column_for_labels_that_are_still_to_come():
    rows = scored([4] * 5 + [1])[0]
    later = rows[rows.time > "2026-02-01"]
    options = {"time": "time", "every": "week", "reference": rows.dropna()}
    bare = hm.monitor(data=later.drop(columns="label"), **options)
    assert bare.periods == hm.monitor(data=later, **options).periods
    with pytest.raises(hm.InputError, match="truth"):
        hm.monitor(data=later.drop(columns="label").assign(checked=later.index % 2), **options)


def test_an_expected_alarm_clears_after_labels_return():
    rows, truth = scored([4] * 4 + [1, 4])
    rows["label"] = rows.label.mask(rows.time >= "2026-02-09", truth * 1.0)
    result = hm.monitor(data=rows, **WEEKLY)
    assert {(alarm.expected, alarm.cleared) for alarm in result.alarms} == {(True, "2026-02-09")}


@pytest.mark.parametrize("names", [("no", "yes"), ("kept", "left")])
def test_a_later_class_takes_no_alarm_back(names):
    rows = log([0.8] * 6, 1000, [0.25] * 4 + [0.15] * 2)
    for column in ("label", "prediction"):
        rows[column] = np.array(names)[rows[column].astype(int)]
    rows.loc[len(rows) - 1, "label"] = "other"
    early, late = (hm.monitor(data=own, **WEEKLY) for own in (rows[:-7000], rows))
    assert early.positive == late.positive == names[1]
    for result in (early, late):
        assert [(a.period, a.metric) for a in result.alarms] == [("2026-02-02", "precision")]


def test_a_class_that_the_reference_lacks_is_class_mix():
    rows = log([0.8] * 5, 1000)
    rows["label"] = rows.label.mask((rows.time > "2026-02-01") & (rows.index % 8 == 0), 2)
    alarm = next(a for a in hm.monitor(data=rows, **WEEKLY).alarms if a.metric == "accuracy")
    assert alarm.causes.class_mix == pytest.approx(-alarm.reference / 8, abs=0.01)
    assert alarm.causes.errors_within == pytest.approx(0, abs=0.015)


def test_a_month_as_the_end_of_the_reference_is_all_of_it():
    result = hm.monitor(
        data=log([0.8] * 9, 20), time="time", every="month", reference_until="2026-02"
    )
    assert [period.status for period in result.periods] == ["reference", "reference", "filling"]


def test_the_usual_reference_counts_only_periods_with_rows():
    rows = log([0.8] * 5, 20)
    rows.loc[0, "time"] = "2025-06-01"
    assert hm.monitor(data=rows, time="time", every="week").reference.rows == 3 * 140


def test_a_margin_must_be_a_number():
    with pytest.raises(hm.InputError, match=r"margin= is '2%'.\nGive a share, such as 0.02.$"):
        hm.monitor(data=log([0.8], 20), margin="2%", **WEEKLY)


def test_a_steady_periods_top_is_as_rich_as_the_references():
    rows, _ = scored([1.5] * 6, labelled_weeks=6)
    names = ["precision_at_top_400", "recall_at_top_400"]
    result = hm.monitor(data=rows, metrics=names, **WEEKLY)
    four_weeks = hm.evaluate(data=rows[rows.time < "2026-02-02"], metrics="recall_at_top_1600")
    assert result.reference.metrics[names[1]].value == four_weeks["recall_at_top_1600"].value
    for name in names:
        assert abs(result.reference.metrics[name] - result.periods[-1].metrics[name]) < 0.03
