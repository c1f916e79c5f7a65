import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from statsmodels.stats.proportion import confint_proportions_2indep

import hitmiss as hm
from hitmiss.counting import budget

DP = "demographic_parity_difference"


def table(**groups):
    """Each group's tp, fp, fn and tn."""
    cells = [(1, 1), (0, 1), (1, 0), (0, 0)]
    rows = [
        (*cell, name)
        for name, counts in groups.items()
        for cell, count in zip(cells, counts, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["label", "prediction", "g"])


def drawn(seed=0, rows=1500, groups=4):
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    risk = rng.beta(2, 3, rows)
    return pd.DataFrame(
        {
            "label": (rng.random(rows) < risk).astype(int),
            "score": np.clip(risk + 0.06 * group, 0, 1),
            "g": np.array(list("abcdefgh"))[group],
            "s": rng.choice(["f", "m"], rows),
            "w": rng.lognormal(0, 0.5, rows),
        }
    )


def against_a(rows, **options):
    return hm.evaluate(data=rows, by="g", versus="g=a", **options)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("by", ["g", "g*s"])
def test_summaries_agree_with_fairlearn(by, weighted):
    rows = drawn(seed=weighted)
    report = hm.evaluate(data=rows, by=by, metrics=DP, sample_weight="w" if weighted else None)
    given = {"sensitive_features": rows[by.split("*")], "sample_weight": rows.w**weighted}
    for criterion in ("demographic_parity", "equal_opportunity", "equalized_odds"):
        for name in (f"{criterion}_difference", f"{criterion}_ratio"):
            theirs = getattr(fairlearn, name)(rows.label, 1 * (rows.score >= 0.5), **given)
            assert report[name].value == pytest.approx(theirs, abs=1e-12)
            assert report[name].low <= theirs <= report[name].high


def test_calibration_and_predictive_parity_are_gaps_between_groups():
    rows = drawn()
    found = against_a(rows).fairness["g"]
    surprise = (rows.label - rows.score).groupby(rows.g).mean()
    precision = rows[rows.score >= 0.5].groupby("g").label.mean()
    assert {g: own.value for g, own in found.calibration.items()} == pytest.approx(dict(surprise))
    assert found.metrics["calibration_difference"].value == pytest.approx(np.ptp(surprise))
    assert found.metrics["predictive_parity_difference"].value == pytest.approx(np.ptp(precision))
    assert found.extremes["calibration_difference"].lowest == surprise.idxmin()


def test_a_difference_is_newcombes_and_a_ratio_near_the_score_interval():
    part = against_a(table(a=(30, 20, 40, 110), b=(60, 45, 20, 75))).slices["g"]["b"]
    difference, ratio = part.differences["flagged"], part.ratios["flagged"]
    assert (difference.value, ratio.value) == pytest.approx((0.275, 2.1))
    counts = 105, 200, 50, 200
    newcombe = confint_proportions_2indep(*counts, method="newcomb")
    score = confint_proportions_2indep(*counts, method="score", compare="ratio")
    assert (difference.low, difference.high) == pytest.approx(newcombe)
    assert (ratio.low, ratio.high) == pytest.approx(score, rel=0.01)


def test_zero_cells():
    rows = table(a=(10, 0, 10, 50), b=(0, 9, 20, 41), c=(0, 0, 0, 30))
    report = against_a(rows)
    _, b, c = report.slices["g"].values()
    assert b.ratios["fpr"].infinite
    assert b.ratios["fpr"].low > 1
    assert b.ratios["recall"].value == b.ratios["recall"].low == 0 < b.ratios["recall"].high < 1
    assert c.ratios["fpr"].reason == "it is 0 in the reference group too"
    assert c.differences["fpr"].low < 0 < c.differences["fpr"].high
    assert c.differences["recall"].reason == "no row is truly positive"
    json.dumps(report.to_dict(), allow_nan=False)


def test_frequency_weights_are_rows():
    rows = table(a=(30, 20, 40, 110), b=(60, 45, 20, 75))
    counted = rows.value_counts().reset_index()
    found = against_a(counted, sample_weight="count", frequency_weights=True).to_dict()
    assert found["fairness"] == against_a(rows).to_dict()["fairness"]


def test_clusters_that_span_groups_count_with_their_sign():
    """Twins that are flagged together make a gap surer; rivals for one place, less sure."""
    rng = np.random.default_rng(0)
    label, first = rng.integers(2, size=(2, 400))
    first_two = {"label": np.tile(label, 2), "g": np.repeat(["a", "b"], 400)}

    def width(second, **options):
        rows = first_two | {"prediction": np.append(first, second), "c": np.tile(np.arange(400), 2)}
        gap = against_a(rows, **options).slices["g"]["b"].differences["flagged"]
        return gap.high - gap.low

    assert 0.01 < width(first, cluster="c") < width(first) / 3
    assert width(1 - first, cluster="c") == pytest.approx(width(1 - first) * 2**0.5, rel=0.02)


def test_a_tally_gives_the_same(tmp_path):
    rows = drawn().assign(c=np.arange(1500) % 60)
    options = {"by": "g*s", "cluster": "c", "sample_weight": "w"}
    total = hm.Tally(data=rows[:700], **options) + hm.Tally(data=rows[700:], **options)
    total.save(path := tmp_path / "a.tally")
    found = hm.evaluate(data=path, versus="g*s=a*m")
    expected = hm.evaluate(data=rows, versus={"g*s": "a*m"}, **options)
    for name, own in expected.fairness["g*s"].metrics.items():
        assert (found[name].low, found[name].high) == pytest.approx((own.low, own.high))


@pytest.mark.parametrize("versus", ["g=a", "g == a", "a", "g=A", {"g": "a"}, ["g=a", "g=a"]])
def test_ways_to_name_the_reference(versus):
    rows = table(b=(6, 4, 2, 7), a=(3, 2, 4, 11))
    assert hm.evaluate(data=rows, by="g", versus=versus).fairness["g"].versus == "a"


def test_the_reference_names_its_column_and_may_be_empty():
    rows = table(a=(3, 2, 4, 11), b=(6, 4, 2, 7)).replace("a", None)
    assert hm.evaluate(data=rows, versus="g=").fairness["g"].versus == ""


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"versus": "g=z"}, "there is no 'g' group 'z'"),
        ({"versus": "s=f"}, "names none of the slicings"),
        ({"versus": "g=a", "by": "g*s"}, r"like versus='g\*s=a\*f'"),
        ({"versus": ["g=a", "g=b"]}, "two groups"),
        ({"metrics": DP, "by": None}, "the rows are in none"),
        ({"require": f"{DP}[s]<=0.1"}, "not sliced by 's'"),
        ({"require": f"{DP}[g=a]<=0.1"}, "of all the groups"),
        ({"require": f"{DP}<=10"}, "above 1"),
        ({"metrics": "equalized_ods_difference"}, "Did you mean 'equalized_odds_difference'"),
    ],
)
def test_bad_requests(options, said):
    with pytest.raises(hm.InputError, match=said):
        hm.evaluate(**{"data": drawn(rows=80), "by": "g"} | options)


def test_a_summary_says_what_it_needs():
    rows = table(a=(3, 2, 4, 11), b=(6, 4, 2, 7))
    with pytest.raises(hm.InputError, match="it needs scores"):
        hm.evaluate(data=rows, by="g", metrics="calibration_by_group")
    with pytest.raises(hm.InputError, match="of one class"):
        hm.evaluate([0, 1, 2] * 4, [0, 1, 1] * 4, by=[0, 1] * 6, metrics=DP)
    with pytest.raises(hm.InputError, match="A report on rows"):
        hm.compare("label", ["prediction", "again"], data=rows.assign(again=1), by="g", metrics=DP)


def checked(rows, gate, **options):
    return hm.evaluate(**{"data": rows, "by": "g", "require": gate} | options).checks[0]


def test_gates_read_the_value_and_both_ends():
    rows = table(a=(300, 100, 100, 500), b=(320, 150, 80, 450))
    gap = against_a(rows)["equalised_odds"]
    for end in ("value", "low", "high"):
        own = getattr(gap, end)
        assert checked(rows, f"equalised_odds.{end}<={own + 1e-6}").value == own
        assert checked(rows, f"equalized_odds_difference[g].{end}<={own + 1e-6}").met
        assert not checked(rows, f"equalized_odds.{end}<={own - 1e-6}").met
    assert checked(rows, "demographic_parity_ratio>=0.8").met
    assert not checked(rows, "demographic_parity_ratio.low>=0.8").met


def test_a_gate_covers_every_slicing():
    rows = drawn()
    assert checked(rows, f"{DP}[s]<=0.1", by=["g", "s"]).met
    assert not checked(rows, f"{DP}<=0.1", by=["g", "s"]).met


def test_an_undefined_or_tiny_group_passes_no_gate():
    alike = {"a": (300, 100, 100, 500), "b": (300, 100, 100, 500)}
    assert checked(table(**alike), "equal_opportunity<=0.1").met
    for third, why in [((0, 5, 0, 25), "undefined: for 'c'"), ((3, 1, 1, 5), "under 10 rows")]:
        for gate in ("equal_opportunity<=0.1", "equal_opportunity.low<=0.1"):
            found = checked(table(**alike, c=third), gate)
            assert not found.met
            assert why in found.message
    assert "only one group" in checked(table(a=alike["a"]), f"{DP}<=0.1").message


def test_declining_to_answer_cannot_close_a_gap():
    rows = table(a=(300, 100, 100, 500), b=(400, 200, 0, 400)).astype(object)
    rows.loc[rows.index[(rows.g == "b") & (rows.prediction == 1)][:200], "prediction"] = None
    report = hm.evaluate(data=rows, by="g", missing="wrong", require=f"{DP}<=0.1")
    assert report[DP].value == 0
    assert not report.passed
    assert report.checks[0].value == pytest.approx(0.2)


def test_the_verdict_allows_for_testing_several_summaries():
    report = against_a(table(a=(60, 40, 40, 360), b=(75, 40, 25, 360)))
    assert report["equal_opportunity_difference"].low > 0
    assert "no gap is shown" in report.verdict
    assert "a gap in equal opportunity or equalised odds may be chance" in report.verdict
    report = against_a(table(a=(60, 40, 40, 360), b=(80, 40, 20, 360)))
    assert "gaps are shown in equal opportunity and equalised odds" in report.verdict


def test_verdict_text_page_and_saved_result(tmp_path):
    report = against_a(table(a=(30, 20, 40, 110), **{"<b>": (60, 45, 20, 75)}))
    assert "The clearest is in the share flagged: 0.525 for '<b>' against 0.250" in report.verdict
    assert "2.100" in str(report)
    report.save(page := tmp_path / "a.html")
    assert "Largest gaps by g" in page.read_text()
    assert "<b><" not in page.read_text()
    report.save(saved := tmp_path / "a.json")
    assert str(hm.load(saved)).count("2.100") == str(report).count("2.100")
    assert "2.100" in str(report.styled(percent=True))


def test_every_metric_that_was_asked_for_is_in_the_slice_table():
    report = hm.evaluate(data=drawn(), by="s", metrics="f1,recall,mcc,roc_auc,npv")
    headings = [line for line in str(report).splitlines() if line.split()[:2] == ["s", "rows"]]
    assert all(title in " ".join(headings) for title in ("F1", "recall", "MCC", "ROC AUC", "NPV"))


def test_coarsened_scores_give_nearly_the_same_calibration(monkeypatch):
    rows = drawn().assign(c=np.arange(1500) % 60)
    exact = against_a(rows, cluster="c")["calibration_by_group"]
    monkeypatch.setattr(budget, "BUDGET", replace(budget.BUDGET, rows=100, distinct=100))
    coarse = against_a(rows, cluster="c")["calibration_by_group"]
    assert coarse.value == pytest.approx(exact.value, abs=0.002)
    assert coarse.low < exact.low < exact.high < coarse.high < exact.high + 0.05


def test_the_verdict_says_why_there_is_no_summary():
    rows = drawn(rows=200)
    assert "since it needs predictions" in against_a(rows.assign(score=rows.score * 9)).verdict


def test_a_summary_is_explained(cli):
    assert "largest gap in recall or FPR" in cli("explain equalised odds").out


def test_a_comparison_tables_every_asked_metric_by_slice():
    rows = drawn(rows=200).assign(other=lambda frame: frame.score**2)
    found = hm.compare("label", y_score=["score", "other"], data=rows, by="s", metrics="npv,f2")
    assert "\n  F2\n" in str(found).partition("NPV by s")[2]
