"""Gates against a reference group, and the ways to name crossed groups."""

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm

rng = np.random.default_rng(0)
ROWS = pd.DataFrame({"race": rng.choice([*"abc"], 600), "sex": rng.choice([*"FM"], 600)})
ROWS["label"] = rng.integers(2, size=600)
ROWS["pred"] = (rng.random(600) < ROWS.race.map({"a": 0.5, "b": 0.3, "c": 0.7})).astype(int)
FLAGGED = ROWS.groupby("race").pred.mean()


def gated(*gates, data=ROWS, **options):
    return hm.evaluate(data=data, require=gates, **{"by": "race", "versus": "a"} | options)


def test_ratios_and_differences_are_gated_as_reported():
    report = gated(
        "ratios.flagged[race=*]>=0.8",
        "ratio.flagged[race=c]>=1.1",
        "ratios.flagged<=2",
        "differences.fpr[race=c].high<=0.1",
        "differences.f2[race=b]<0",
    )
    slices = report.slices["race"]
    assert [check.met for check in report.checks] == [False, True, True, False, True]
    assert [check.value for check in report.checks] == pytest.approx(
        [
            *(FLAGGED[name] / FLAGGED["a"] for name in "bcc"),
            slices["c"].differences["fpr"].high,
            slices["b"].differences["f2"].value,
        ]
    )
    assert "where race is 'b'" in report.checks[0].message


def test_the_reference_is_not_among_every_group():
    assert gated("ratios.flagged[race=*]<0.95", versus="c").passed
    assert not gated("ratios.flagged>=0", data=ROWS[ROWS.race == "a"]).passed


def test_unanswered_rows_never_help():
    """Hiding the reference's flags raises every ratio to it."""
    hidden = (ROWS.race == "a") & (ROWS.pred == 1) & (ROWS.index % 2 == 0)
    data = ROWS.assign(pred=ROWS.pred.astype(str).mask(hidden, "unsure"))
    report = gated("ratios.flagged[race=b]>=0.8", "ratios.accuracy>=0", data=data)
    assert report.slices["race"]["b"].ratios["flagged"] > 0.8
    assert [check.met for check in report.checks] == [False, False]
    assert report.checks[0].value == pytest.approx(FLAGGED["b"] / FLAGGED["a"])


@pytest.mark.parametrize(
    ("gate", "options", "words"),
    [
        ("ratios.fpr<=1.2", {"versus": None}, "needs a reference group"),
        ("ratios.mcc>=0.8", {}, "only differences"),
        ("ratios.fpr[1]<=2", {}, "names no slice"),
        ("ratios.fpr[race=z]<=2", {}, "no slice 'z'"),
        ("ratios.fpr[sex=F]<=2", {"by": ["race", "sex"], "versus": "race=a"}, "no reference"),
        ("fpr<=1", {"by": "race*sex", "versus": "race=a"}, "gives no 'sex'"),
        ("flagged<=700", {}, "a number from 0 to 1"),
    ],
)
def test_refusals(gate, options, words):
    with pytest.raises(hm.InputError, match=words):
        gated(gate, **options)


@pytest.mark.parametrize(
    "versus", [["sex=M", "race=a"], {"race": "a", "sex": "M"}, {"race*sex": ("a", "M")}]
)
def test_a_crossed_reference_may_be_named_column_by_column(versus):
    whole = gated(by="race*sex", versus="race*sex=a*M")
    assert gated(by="race*sex", versus=versus).slices == whole.slices


@pytest.mark.parametrize(
    "values", [(ROWS.race, ROWS.sex), [[*ROWS.race], ROWS.sex.to_numpy()], ROWS[["sex", "race"]]]
)
def test_arrays_are_crossed_as_columns_are(values):
    named = hm.evaluate(data=ROWS, by=["race*sex", "sex"])
    given = hm.evaluate(ROWS.label, ROWS.pred, by={"race*sex": values, "sex": ROWS.sex})
    assert list(given.slices) == ["race*sex", "sex"]
    assert given.slices == named.slices


@pytest.mark.parametrize(
    ("by", "words"),
    [
        ({"race*sex": (ROWS.race, ROWS.sex[::-1])}, "index"),
        ({"race*sex": (ROWS.race, ROWS.sex), "sex": ROWS.race}, "two different columns"),
        ({"both": ROWS[["race", "sex"]]}, "holds 2 columns"),
    ],
)
def test_crossed_arrays_that_do_not_fit_are_refused(by, words):
    with pytest.raises(hm.InputError, match=words):
        hm.evaluate(ROWS.label, ROWS.pred, by=by)


def test_a_chart_breaks_a_crossed_name_between_its_values():
    names = {"race": ["African-American", "Caucasian"] * 300, "age": ["Greater_than_45"] * 600}
    report = hm.evaluate(data=ROWS.assign(**names), by="race*age")
    labels = [label.get_text() for label in report.plot("slices").get_yticklabels()]
    assert "African-American*\nGreater_than_45" in labels
