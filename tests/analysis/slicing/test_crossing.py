import numpy as np
import pandas as pd
import pytest

import hitmiss as hm


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=600)
    frame = pd.DataFrame(
        {
            "label": label,
            "prediction": label ^ (rng.random(600) < 0.2),
            "other": label ^ (rng.random(600) < 0.3),
            "race": rng.choice(["a", "b"], 600),
            "sex": rng.choice(["f", "m"], 600),
            "age": rng.integers(18, 80, 600),
            "day": np.repeat([f"2024-01-0{day}" for day in (1, 2, 3)], 200),
        }
    )
    return frame.assign(both=frame.race + "*" + frame.sex)


def slices(**options):
    return hm.evaluate(**options).to_dict()["slices"]


def test_crossing_equals_a_column_of_the_combinations(rows):
    assert slices(data=rows, by="race * sex") == {"race*sex": slices(data=rows, by="both")["both"]}


def test_crossings_mix_with_plain_columns_and_gates(rows):
    gate = "rows[race*sex=a*f]>=1"
    report = hm.evaluate(data=rows, by=["race*sex,age", "sex"], require=gate)
    assert list(report.slices) == ["race*sex", "age", "sex"]
    assert report.checks[0].value == (rows.both == "a*f").sum()


def test_numbers_keep_the_ranges_of_their_column(rows):
    found = slices(data=rows, by=["age", "sex*age"])
    assert list(found["sex*age"]) == [f"{sex}*{age}" for sex in "fm" for age in found["age"]]


def test_stars_and_empty_cells_never_merge_two_groups():
    a, b = ["x*y", "x", None, "(empty)", None], ["z", "y*z", "z", "z", None]
    frame = pd.DataFrame({"label": [0, 1, 0, 1, 0], "prediction": 1, "a": a, "b": b})
    names = {'"x*y"*z', 'x*"y*z"', "(empty)*z", '"(empty)"*z', "(empty)*(empty)"}
    assert set(slices(data=frame, by="a*b")["a*b"]) == names


def test_a_real_column_wins_and_patterns_still_work(rows):
    frame = rows.assign(**{"race*sex": "real"})
    assert list(slices(data=frame, by="race*sex")["race*sex"]) == ["real"]
    assert list(slices(data=rows, by="ra*e")) == ["race"]
    starred = rows.rename(columns={"race": "r*"})
    assert list(slices(data=starred, by="r**sex")["r**sex"]) == ["a*f", "a*m", "b*f", "b*m"]
    with pytest.raises(hm.InputError, match="may cross"):
        hm.evaluate(data=frame, by="race*sex*age")


@pytest.mark.parametrize(("by", "said"), [("race*sx", "crosses 'sx'"), ("sex*sex", "with itself")])
def test_a_wrong_crossing_is_named(rows, by, said):
    with pytest.raises(hm.InputError, match=said):
        hm.evaluate(data=rows, by=by)


def test_too_many_combinations_are_refused():
    ids = np.arange(2500)
    frame = {"label": ids % 2, "prediction": ids % 2, "a": [f"a{n % 50}" for n in ids]}
    with pytest.raises(hm.InputError, match="2,500 combinations"):
        hm.evaluate(data=frame | {"b": [f"b{n // 50}" for n in ids]}, by="a*b")


def test_tallies_keep_a_crossing_and_take_one_later(rows, tmp_path):
    halves = [hm.Tally(data=half, by="race*sex") for half in (rows[:250], rows[250:])]
    (halves[0] + halves[1]).save(crossed := tmp_path / "crossed.tally")
    hm.Tally(data=rows, by=["race", "sex"]).save(apart := tmp_path / "apart.tally")
    expected = slices(data=rows, by="race*sex")
    assert slices(data=crossed) == slices(data=apart, by="race*sex") == expected
    assert slices(data=crossed, by="race,sex") == slices(data=apart)
    with pytest.raises(hm.InputError, match="cannot be applied"):
        hm.evaluate(data=apart, by="race*age")


def _compared(rows, by):
    return hm.compare("label", ["prediction", "other"], data=rows, by=by)


def _of_files(rows, by):
    files = {"old": rows[["label", "prediction"]], "new": rows}
    return hm.compare(files=files, by=by)


def _agreed(rows, by):
    return hm.agreement(rows, raters=["label", "prediction"], by=by)


def _rated(rows, by):
    return hm.estimate_rate(data=rows.assign(label=rows.label.where(rows.index % 3 > 0)), by=by)


def _watched(rows, by):
    return hm.monitor(data=rows, time="day", every="day", by=by, reference=rows)


def _learned(rows, by):
    return hm.baseline(rows, target="label", by=by, drop=["day"], test_size=0.5)


@pytest.mark.parametrize("run", [_compared, _of_files, _agreed, _rated, _watched, _learned])
def test_every_function_crosses(rows, run):
    crossed, plain = (repr(run(rows, by).to_dict()) for by in ("race*sex", "both"))
    assert "'a*f'" in crossed
    assert crossed.replace("race*sex", "both") == plain


def test_a_search_takes_the_columns_of_a_crossing(rows):
    assert hm.find_slices(data=rows, by="race*sex").searched == ("race", "sex")
