import csv
import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from benchmarks.doubtful_labels import Setting, covered, f1, sample
from hitmiss.analysis.doubtful import passes
from hitmiss.counting import budget


def doubtful(*arguments, **options):
    return hm.find_errors(*arguments, doubtful_labels=True, **options)


def table(classes=4, rows=1200, decimals=None, **setting):
    given, scores, wrong = sample(Setting(classes, **setting), rows, np.random.default_rng(0))
    scores = scores if decimals is None else scores.round(decimals)
    frame = pd.DataFrame(scores).add_prefix("p_")
    return frame.assign(label=given, id=[f"r{row}" for row in range(rows)]), wrong


def ids(result):
    return {row.columns["id"] for row in result.suspects}


def codes(result):
    return {finding.code for finding in result.findings}


def test_a_case_worked_by_hand():
    # The thresholds are 0.6 for class 0 and 0.8 for class 1. Of the 6 confident rows labelled 0,
    # 2 belong to 1, so 2/6 of all 9 are wrong: the third is the likelier of the unsure ones.
    scores = [0.05] * 4 + [0.95, 0.85, 0.7, 0.45, 0.45] + [0.8] * 3
    result = doubtful([0] * 9 + [1] * 3, y_score=scores)
    assert [c.threshold for c in result.classes.values()] == pytest.approx([0.6, 0.8])
    assert [(row.line, row.given, row.suggested) for row in result.suspects] == [
        (4, "0", "1"),
        (5, "0", "1"),
        (6, "0", "1"),
    ]
    assert result.to_dict()["doubtful"] == result.pairs[0].doubtful == 3
    assert result.doubtful_low < 3 < result.doubtful_high
    assert "too_few_rows" in codes(result)


@pytest.mark.parametrize("kind", ["uniform", "neighbour", "one-sided"])
@pytest.mark.parametrize("classes", [2, 6])
def test_injected_noise_is_found(kind, classes):
    frame, wrong = table(classes, kind=kind, rate=0.15, skill=3.8)
    result = doubtful(data=frame)
    assert f1([row.line for row in result.suspects], wrong) > 0.9
    assert result.doubtful == len(result.suspects) == pytest.approx(wrong.sum(), rel=0.15)
    assert sum(each.doubtful for each in result.classes.values()) == result.doubtful
    assert sum(each.doubtful for each in result.pairs) == result.doubtful
    assert codes(result) == {"suspicions_only", "needs_out_of_sample"}


@pytest.mark.parametrize("design", ["plain", "clusters"])
def test_the_interval_holds_the_mean_of_other_samples(design):
    held = covered(Setting(3, 0.15), 800, 40, np.random.default_rng(0), design)
    assert min(held[:4]) >= 0.85


def test_every_form_of_two_classes_scores_agrees():
    frame, _ = table(2)
    expected, label = ids(doubtful(data=frame)), frame[["id", "label"]]
    margin, said = np.log(frame.p_1 / frame.p_0), (frame.p_1 > 0.5).astype(int)
    assert len(expected) > 50
    for columns, options in [
        ({"p_1": frame.p_1}, {}),
        ({"p_0": frame.p_0}, {}),
        ({"p_1": frame.p_1}, {"positive": 0}),
        ({"p_1": frame.p_1}, {"threshold": 0.9}),
        ({"score": margin}, {"logits": True}),
        ({"prediction": said, "confidence": np.maximum(frame.p_0, frame.p_1)}, {}),
    ]:
        assert ids(doubtful(data=label.assign(**columns), **options)) == expected


def test_logits_are_declared():
    frame, _ = table()
    logits = frame.assign(**np.log(frame.filter(like="p_")) + 3)
    assert ids(doubtful(data=logits, logits=True)) == ids(doubtful(data=frame))
    with pytest.raises(hm.InputError, match=r"outside 0 to 1.\n.*logits=True"):
        doubtful(data=logits)


@pytest.mark.parametrize("route", ["held", "read again", "sketched"])
def test_order_and_batches_decide_nothing_even_with_ties(route, monkeypatch):
    frame, _ = table(decimals=2, skill=2.5)
    expected = doubtful(data=frame)
    if route != "held":
        monkeypatch.setattr(passes, "HELD_BYTES", 0)
    if route == "sketched":
        monkeypatch.setattr(budget, "BUDGET", replace(budget.BUDGET, rows=300))
    shuffled = frame.sample(frac=1, random_state=0)
    found = doubtful(data=(shuffled[at : at + 250] for at in range(0, len(frame), 250)))
    assert ids(found) == ids(expected)
    assert found.pairs == expected.pairs
    assert {shuffled.id.iloc[row.line] for row in found.suspects} == ids(found)


def test_counts_are_repeated_rows():
    frame, _ = table(rows=400)
    frame["n"] = np.arange(400) % 4
    counted = doubtful(data=frame, sample_weight="n", frequency_weights=True)
    repeated = doubtful(data=frame.loc[frame.index.repeat(frame.n)], independent=True)
    assert (counted.pairs, counted.share) == (repeated.pairs, repeated.share)
    assert counted.to_frame()["count"].sum() == counted.doubtful == repeated.doubtful
    assert ids(counted) == ids(repeated)


def test_sampling_weights_set_the_share_and_their_scale_nothing():
    frame, wrong = table(skill=4)
    plain, alike = doubtful(data=frame), doubtful(data=frame.assign(w=0.1), sample_weight="w")
    assert ids(alike) == ids(plain)
    heavy = doubtful(data=frame.assign(w=1 + 2 * wrong), sample_weight="w")
    assert heavy.share.value == pytest.approx(3 * wrong.sum() / (1200 + 2 * wrong.sum()), rel=0.1)
    assert heavy.doubtful == len(heavy.suspects) == pytest.approx(wrong.sum(), rel=0.1)


def test_few_clusters_get_no_interval():
    result = doubtful(data=table()[0].assign(site=np.arange(1200) % 3), cluster="site")
    assert (result.doubtful_low, result.share.low) == (None, None)
    assert "3 clusters" in result.share.reason
    assert "interval_withheld" in codes(result)
    assert "interval" not in result.verdict


def test_a_class_without_rows_is_never_suggested():
    frame, _ = table()
    result = doubtful(data=frame[frame.label != 3], labels=range(4))
    assert (result.classes["3"].threshold, result.classes["3"].share.value) == (None, None)
    assert {row.suggested for row in result.suspects} == {"0", "1", "2"}
    assert "class_without_rows" in codes(result)
    assert "never suggested" in str(result)


def test_a_rare_class_that_the_model_has_not_learned_draws_no_doubts():
    frame, _ = table()
    expected = doubtful(data=frame).doubtful
    frame = frame.assign(p_4=1e-4, label=frame.label.where(frame.index > 2, 4))
    result = doubtful(data=frame)
    assert result.doubtful <= expected + 3
    assert "too_few_rows" in codes(result)


def test_rows_without_scores_are_left_unchecked():
    frame, _ = table()
    frame.loc[:9, "p_2"] = np.nan
    result = doubtful(data=frame, missing="wrong")
    assert result.rows == 1190
    assert result.suspects == doubtful(data=frame, missing="drop").suspects
    assert "labels_unchecked" in codes(result)


def test_scores_that_cannot_tell_are_warned_of():
    assert "weak_scores" in codes(doubtful(data=table(skill=0.5)[0]))
    assert "weak_scores" in codes(doubtful(data=table(2, decimals=0)[0]))


def test_nothing_doubtful():
    result = doubtful([0, 1] * 30, y_score=[0.1, 0.8] * 30)
    assert (result.doubtful, result.doubtful_low, result.pairs) == (0, 0, ())
    assert str(result).startswith("None of the 60 labels")
    assert result.to_csv().startswith("where,line,given,suggested")
    assert result.to_frame().empty


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"y_true": [0, 1], "y_pred": [1, 1]}, "no scores"),
        ({"y_true": [0, 1, 2], "y_pred": [0, 1, 1], "y_score": [0.5] * 3}, "cannot be used"),
        ({"y_true": [0, 1, 2], "y_score": np.eye(3) / 2}, "do not add up to 1"),
        ({"y_true": [1, 1], "y_score": [0.2, 0.9], "labels": [0, 1]}, "only '1' has"),
        ({"y_true": np.eye(3), "y_score": np.eye(3), "multilabel": True}, "a label at a time"),
        ({"y_true": [0, 1, None], "y_score": [0.1] * 3, "missing": "adjust"}, "missing='drop'"),
        ({"y_true": [0, 1], "y_score": [0.2, 0.9], "top": 0}, "from 1 to"),
        ({"y_true": hm.Tally([0, 1], [0, 1])}, "needs the rows"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(hm.InputError, match=message):
        doubtful(**given)


def test_the_file_to_review_has_every_row_and_its_id(cli, tmp_path):
    frame, _ = table()
    frame["text"] = np.where(frame.index % 7, "=SUM(A1) <b>", "two\nlines")
    frame.to_csv(tmp_path / "p.csv", index=False)
    files = " ".join(f"-o review.{kind}" for kind in ("csv", "json", "html", "md", "xlsx"))
    done = cli(f"errors p.csv --doubtful-labels --columns text --top 2 {files}")
    with open(tmp_path / "review.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    saved = json.loads((tmp_path / "review.json").read_text())
    assert len(rows) == saved["doubtful"] == len(saved["suspects"]) > 100
    assert len(pd.read_excel(tmp_path / "review.xlsx", "Data", engine="openpyxl")) == len(rows)
    assert f"This is 2 of {len(rows)} rows" in " ".join(done.out.split())
    lines = (tmp_path / "p.csv").read_text().splitlines()
    assert all(f",{row['given']},{row['id']}," in lines[int(row["line"]) - 1] for row in rows)
    assert "'=SUM(A1) <b>" in {row["text"] for row in rows}
    assert "(A1) <b>" not in (tmp_path / "review.html").read_text()
    reopened = hm.load(tmp_path / "review.json")
    assert reopened.to_csv() == (tmp_path / "review.csv").read_text()
    assert "This is 2 of" in " ".join(str(reopened).split())


def test_the_frame_keeps_a_pandas_index():
    frame = table()[0].set_index("id")
    result = pickle.loads(pickle.dumps(doubtful(data=frame)))
    review = result.to_frame().join(frame.label)
    assert (review.given == review.label.astype(str)).all()
    assert review.given_probability.is_monotonic_increasing


def test_merged_classes_are_judged_as_one():
    frame, _ = table()
    mapped = doubtful(data=frame, label_map={"0": "a", "1": "a", "2": "b", "3": "c"})
    merged = {"p_a": frame.p_0 + frame.p_1, "p_b": frame.p_2, "p_c": frame.p_3, "id": frame.id}
    expected = doubtful(data=merged | {"label": np.array([*"aabc"])[frame.label]})
    assert (ids(mapped), mapped.pairs) == (ids(expected), expected.pairs)


def test_gates_read_the_count_or_the_share(tmp_path):
    frame, _ = table()
    plain = doubtful(data=frame)
    gates = [f"doubtful<={plain.doubtful}", "doubtful.high<=0", "doubtful<=0.1%", "share[*]<=0.9"]
    result = doubtful(data=frame, require=gates)
    worst = max(own.share.value for own in plain.classes.values())
    assert [(check.met, check.value) for check in result.checks] == [
        (True, plain.doubtful),
        (False, plain.doubtful_high),
        (False, plain.share.value),
        (True, worst),
    ]
    assert not result
    assert "not met: doubtful.high<=0" in str(result)
    result.save(tmp_path / "saved.json")
    assert hm.load(tmp_path / "saved.json").checks == result.checks


def test_rows_without_scores_do_not_help_a_gate():
    frame, _ = table()
    frame.loc[:5, "p_0":"p_3"] = np.nan
    for missing in ("drop", "wrong"):
        assert not doubtful(data=frame, missing=missing, require="doubtful<=1200")
    assert doubtful(data=frame, missing="drop", require=["doubtful<=1200", "rows>=1190"])


def test_other_gates_are_refused():
    frame, _ = table()
    with pytest.raises(hm.InputError, match="cannot check 'f1>=0"):
        doubtful(data=frame, require="f1>=0")
    with pytest.raises(hm.InputError, match="nothing for require"):
        hm.find_errors(data=frame, require="doubtful<=5")
