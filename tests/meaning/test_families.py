"""A label map gives what a file of the families would give, in every command."""

import json

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from hitmiss.analysis import shortlist

CLASSES = np.array(["bill.late", "bill.refund", "ship", "tech.crash", "tech.login"])
MAP = ["bill.*=bill", "tech.*=tech"]
TWO = ["bill.*=bill", "*=other"]


def drawn(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 5, rows)
    logits = rng.normal(size=(rows, 5)) + 1.5 * np.eye(5)[truth]
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    frame = pd.DataFrame({"label": CLASSES[truth], "prediction": CLASSES[p.argmax(axis=1)]})
    frame[[f"p_{name}" for name in CLASSES]] = p
    frame["region"] = rng.choice(["north", "south"], rows)
    frame["day"] = pd.date_range("2026-01-05", periods=rows, freq="4h").astype(str)
    return frame, logits


def by_hand(frame, two=False):
    def family(label):
        return "other" if two and not label.startswith("bill") else label.partition(".")[0]

    merged = frame[["region", "day"]].join(frame[["label", "prediction"]].map(family))
    for name in sorted(set(map(family, CLASSES))):
        merged[f"p_{name}"] = frame[[f"p_{c}" for c in CLASSES if family(c) == name]].sum(axis=1)
    return merged


FINE, LOGITS = drawn()


def numbers(result):
    def walk(value, path):
        if isinstance(value, dict):
            for key in value.keys() - {"families", "findings", "verdict", "curves", "columns"}:
                yield from walk(value[key], f"{path}/{key}")
        elif isinstance(value, list):
            for at, item in enumerate(value):
                yield from walk(item, f"{path}/{at}")
        else:
            yield path, value

    return dict(walk(result.to_dict(), ""))


def assert_same(got, wanted):
    close = {
        k: pytest.approx(v, abs=1e-6) if isinstance(v, float) else v
        for k, v in numbers(wanted).items()
    }
    assert numbers(got) == close


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize(
    ("function", "options"),
    [
        (hm.evaluate, {"by": "region"}),
        (hm.evaluate, {"y_score": "p_*"}),
        (hm.evaluate, {"y_score": "p_*", "threshold": 0.3, "positive": "bill"}),
        (hm.choose_threshold, {"y_score": "p_*", "positive": "bill"}),
        (hm.find_errors, {"columns": "region"}),
        (hm.find_errors, {"y_score": "p_*", "columns": "region"}),
        (hm.find_slices, {"by": "region"}),
        (hm.monitor, {"time": "day", "every": "week"}),
        (hm.estimate_rate, {"y_true": "label", "y_pred": "prediction"}),
    ],
)
def test_a_map_gives_what_a_merged_file_gives(function, options, two):
    got = function(data=FINE, label_map=TWO if two else MAP, **options)
    assert_same(got, function(data=by_hand(FINE, two), **options))


def test_models_are_compared_by_family():
    other = FINE.assign(prediction=np.roll(FINE.prediction, 1))
    for options in ({"y_pred": "prediction"}, {"y_score": "p_*"}):
        got = hm.compare(files={"a": FINE, "b": other}, label_map=MAP, by="region", **options)
        files = {"a": by_hand(FINE), "b": by_hand(other)}
        assert_same(got, hm.compare(files=files, by="region", **options))


def test_a_model_of_families_is_compared_with_one_of_classes():
    merged = by_hand(FINE)
    guess = np.roll(merged.prediction, 1)
    got = hm.compare(FINE.label, {"a": FINE.prediction, "b": guess}, label_map=MAP)
    assert_same(got, hm.compare(merged.label, {"a": merged.prediction, "b": guess}))


def test_unlabelled_rows_are_allowed_for():
    partly = FINE.assign(label=FINE.label.where(np.arange(len(FINE)) % 2 == 0))
    report = hm.evaluate(data=partly, label_map=MAP, missing="adjust")
    assert report.families.across.value == pytest.approx(1 - report["accuracy"].value)


def test_logits_are_summed_after_their_softmax():
    merged = by_hand(FINE)
    wanted = hm.evaluate(merged.label, y_score=merged.filter(like="p_").to_numpy())
    got = hm.evaluate(FINE.label, y_score=LOGITS, logits=True, label_map=MAP)
    assert got.confusion == wanted.confusion
    assert got["log_loss"].value == pytest.approx(wanted["log_loss"].value)


def test_the_likeliest_family_is_predicted_and_not_that_of_the_likeliest_class():
    scores = [[0.3, 0.3, 0.4], [0.1, 0.6, 0.3], [0.1, 0.2, 0.7]]
    report = hm.evaluate(["a1", "a2", "b"], y_score=scores, label_map="a?=a")
    assert report["accuracy"].value == 1
    assert report.families.within.value == pytest.approx(1 / 3)


def test_scores_that_are_no_probabilities_give_a_family_its_highest():
    report = hm.evaluate(FINE.label, y_score=LOGITS, label_map=MAP)
    assert report.confusion == hm.evaluate(data=by_hand(FINE)).confusion


def test_a_sum_reaches_a_threshold_that_it_equals():
    scores = [[0.7, 0.1, 0.2], [0.1, 0.7, 0.2], [0.1, 0.1, 0.8]]
    options = {"label_map": "a?=a", "positive": "a", "threshold": 0.8}
    assert hm.evaluate(["a1", "a2", "b"], y_score=scores, **options)["recall"].value == 1


def test_columns_in_another_order_stop_the_run():
    with pytest.raises(hm.InputError, match="order"):
        hm.evaluate(FINE.label, y_score=LOGITS[:, ::-1], logits=True, label_map=MAP)


def test_either_side_may_hold_the_families_already():
    merged, wanted = by_hand(FINE), hm.evaluate(data=by_hand(FINE))
    coarse_model = hm.evaluate(
        data=merged.assign(label=FINE.label), y_score="p_*", y_pred="prediction", label_map=MAP
    )
    coarse_truth = hm.evaluate(
        data=FINE.assign(label=merged.label), y_score="p_*", y_pred="prediction", label_map=MAP
    )
    for report in (coarse_model, coarse_truth):
        assert report.confusion == wanted.confusion
        assert report["log_loss"].value == pytest.approx(wanted["log_loss"].value)
        assert report.families is None


def test_mistakes_within_and_across_add_up_to_those_of_the_classes():
    weight = np.random.default_rng(1).random(len(FINE))
    options = {
        "sample_weight": weight,
        "cluster": np.arange(len(FINE)) // 5,
        "metrics": "error_rate",
    }
    report = hm.evaluate(FINE.label, FINE.prediction, label_map=MAP, **options)
    errors, plain = report.families, hm.evaluate(FINE.label, FINE.prediction, **options)
    assert errors.within.value + errors.across.value == pytest.approx(plain["error_rate"].value)
    assert errors.share_within.value == pytest.approx(
        errors.within.value / plain["error_rate"].value
    )
    for end in ("value", "low", "high"):
        assert getattr(errors.across, end) == pytest.approx(
            getattr(report["error_rate"], end), abs=1e-3
        )
    assert errors.by_family["bill"].across.value == pytest.approx(
        1 - report.classes["bill"]["recall"].value
    )


def test_the_split_is_in_every_output(tmp_path):
    report = hm.evaluate(
        ["a1", "a1", "a2", "b"] * 10, ["a1", "a2", "b", "b"] * 10, label_map="a?=a"
    )
    assert "50.0% (29.9% to 70.1%) of mistakes stay within a family" in report.verdict
    assert report.to_dict()["families"]["by_family"]["a"]["classes"] == ["a1", "a2"]
    for name in ("r.md", "r.html", "r.json"):
        report.save(tmp_path / name)
    for text in (str(report), *((tmp_path / name).read_text() for name in ("r.md", "r.html"))):
        assert "within and across families" in text
    assert json.loads((tmp_path / "r.json").read_text())["families"]["within"]["value"] == 0.25
    assert hm.load(tmp_path / "r.json").families == report.families


def test_an_invented_prediction_stays_wrong_whatever_it_matches():
    truth, said = (
        ["bill.late", "bill.refund", "ship"] * 10,
        ["bill.magic", "BILL.LATE", "ship"] * 10,
    )
    report = hm.evaluate(truth, said, label_map="bill.*=bill")
    assert report["accuracy"].value == pytest.approx(2 / 3)
    assert "predictions_not_merged" in [finding.code for finding in report.findings]
    assert hm.evaluate(truth, said, label_map=["bill.*=bill", "*=other"])["accuracy"].value < 0.7
    listed = ["bill.late", "bill.refund", "bill.magic", "ship"]
    assert hm.evaluate(truth, said, label_map="bill.*=bill", labels=listed)["accuracy"].value == 1
    named = ["bill.*=bill", "bill.magic=bill"]
    assert hm.evaluate(truth, said, label_map=named)["accuracy"].value == 1


def test_spellings_that_the_map_joins_are_one_class():
    report = hm.evaluate(["Spam", "spam", "ham"], ["SPAM", "spam", "ham"], label_map="Spam=spam")
    assert report.labels == ("ham", "spam")
    assert report["accuracy"].value == 1


def test_answers_in_text_are_read_as_classes_first():
    said = ["It is late.", "A refund, I think", "lost", "no idea"]
    options = {
        "extract": "last",
        "pred_map": "lost=ship",
        "label_map": {"bill": ["late", "refund"]},
    }
    assert (
        hm.evaluate(["refund", "late", "ship", "ship"], said, **options)["accuracy"].value == 0.75
    )


def test_options_name_classes_or_families():
    def run(**options):
        return hm.evaluate(FINE.label, FINE.prediction, label_map=[*MAP, "ship=post"], **options)

    assert run(labels=["tech", "post", "bill"]).labels == ("tech", "post", "bill")
    assert run(labels=CLASSES[::-1]).labels == ("tech", "post", "bill")
    assert run(positive="ship").positive == run(positive="POST").positive == "post"
    with pytest.raises(hm.InputError, match="Name their family, 'bill'"):
        run(positive="bill.late")


def test_numbered_classes_are_merged_by_name_or_number():
    truth = np.searchsorted(CLASSES, FINE.label)
    options = {"y_score": LOGITS, "logits": True, "class_names": list(CLASSES)}
    wanted = hm.evaluate(data=by_hand(FINE), y_score="p_*").confusion
    assert hm.evaluate(truth, label_map=MAP, **options).confusion == wanted
    assert (
        hm.evaluate(truth, label_map={"bill": [0, 1], "tech": [3, 4]}, **options).confusion
        == wanted
    )


def test_a_lone_score():
    score = [0.1, 0.6, 0.7, 0.9]
    grades = hm.evaluate([0, 1, 2, 3], y_score=score, label_map={0: [0, 1], 1: [2, 3]})
    renamed = hm.evaluate([0, 1, 1, 1], y_score=score, label_map={0: "ok", 1: "fraud"})
    assert (grades["roc_auc"].value, renamed["roc_auc"].value, renamed.positive) == (1, 1, "fraud")
    frame = pd.DataFrame({"label": ["a1", "a2", "b", "b"], "p_a1": score})
    with pytest.raises(hm.InputError, match="'a1' alone"):
        hm.evaluate(data=frame, y_score="p_a1", label_map="a?=a", positive="a")


def test_confidence_in_a_class_is_not_that_in_its_family():
    frame = FINE[["label", "prediction"]].assign(confidence=0.5 + FINE["p_ship"] / 2)
    assert "roc_auc" not in hm.evaluate(data=frame, label_map=TWO)


def test_sets_of_labels():
    truth, said = [["a1", "a2"], ["a1", "b"], ["b"]], [["a2"], ["a1", "b", "a9"], ["b"]]
    report = hm.evaluate(truth, said, multilabel=True, label_map="a?=a")
    wanted = hm.evaluate(
        [["a"], ["a", "b"], ["b"]], [["a"], ["a", "b", "x"], ["b"]], multilabel=True
    )
    assert_same(report, wanted)
    assert report.families.within.value == report.families.across.value == pytest.approx(1 / 3)


def test_a_family_of_labels_has_the_highest_of_their_scores():
    scores = pd.DataFrame(
        [[0.4, 0.4, 0.9], [0.2, 0.7, 0.1], [0.6, 0.6, 0.3]], columns=["a1", "a2", "b"]
    )
    options = {"y_score": scores, "multilabel": True, "label_map": "a?=a"}
    truth = [["b"], ["a1"], ["a2"]]
    assert hm.evaluate(truth, **options)["subset_accuracy"].value == 1
    report = hm.evaluate(truth, threshold={"a": 0.65, "b": 0.2}, **options)
    assert report.threshold == {"a": 0.65, "b": 0.2}
    assert report["subset_accuracy"].value == pytest.approx(2 / 3)


def test_types_of_spans():
    truth = [["B-CITY", "O", "B-LAND", "B-PER"], ["B-CITY", "I-CITY", "B-LAND", "B-CITY"]]
    said = [["B-LAND", "O", "B-LAND", "B-CITY"], ["B-LAND", "O", "B-LAKE", "O"]]
    rules = ["CITY=PLACE", "LA*=PLACE"]
    report = hm.evaluate(truth, said, label_map=rules)
    assert report.labels == ("LAKE", "PER", "PLACE")
    assert report.span_errors == {"wrong_type": 2, "wrong_boundary": 1, "missed": 1, "spurious": 0}
    assert (report.families.within.value, report.families.across.value) == (0.25, 0.5)
    assert len(hm.find_errors(truth, said, label_map=rules).mistakes) == 4


def test_tallies_add_up_and_take_a_map_later(tmp_path):
    wanted = hm.evaluate(data=FINE, y_score="p_*", label_map=MAP)
    shards = [FINE[FINE.label == "ship"], FINE[FINE.label != "ship"]]
    for early, late in ((MAP, None), (None, MAP), (MAP, MAP[::-1])):
        for at, shard in enumerate(shards):
            hm.Tally(data=shard, y_score="p_*", label_map=early).save(tmp_path / f"{at}.tally")
        report = hm.evaluate(data=str(tmp_path / "*.tally"), label_map=late)
        assert (report.confusion, report.families) == (wanted.confusion, wanted.families)
    with pytest.raises(hm.InputError, match="cannot be applied"):
        hm.evaluate(data=str(tmp_path / "0.tally"), label_map=TWO)


def test_a_short_list_of_mistakes_is_the_same_after_rows_were_dropped(monkeypatch):
    batches = [FINE[at : at + 100] for at in range(0, len(FINE), 100)]
    wanted = hm.find_errors(data=iter(batches), label_map=MAP, top=5).mistakes
    monkeypatch.setattr(shortlist, "HELD_BYTES", 1)
    got = hm.find_errors(data=iter(batches), label_map=MAP, top=5).mistakes
    assert [m.to_dict() for m in got] == [m.to_dict() for m in wanted]


def test_raters_agree_on_families():
    ratings, merged = FINE[["label", "prediction"]], by_hand(FINE)[["label", "prediction"]]
    got = hm.agreement(ratings, raters="label,prediction", label_map=MAP)
    assert_same(got, hm.agreement(merged, raters="label,prediction"))


def test_grades_are_merged_into_a_pass_rate():
    grades = ["great", "fine", "poor", "fine"] * 10
    result = hm.estimate_rate(grades, label_map={"pass": ["great", "fine"], "fail": ["poor"]})
    assert result.to_dict()["rates"]["pass"]["value"] == 0.75


def test_a_family_applies_if_one_label_does_and_another_is_unknown():
    truth = np.array([[1, -1, 0], [0, -1, 1], [0, 1, 1], [0, 0, 1]])
    said = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 1], [0, 0, 1]])
    options = {"labels": ["a1", "a2", "b"], "multilabel": True, "ignore_label": -1}
    report = hm.evaluate(truth, said, label_map="a?=a", **options)
    assert report.classes["a"].counts == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}


def test_a_score_follows_its_class_when_names_are_exchanged():
    assert (
        hm.evaluate([0, 1, 1], y_score=[0.1, 0.9, 0.8], label_map="0=1,1=0")["roc_auc"].value == 1
    )


def test_a_saved_tally_of_answers_in_text(tmp_path):
    said = ["It is late.", "A refund, I think", "about the bill", "ship it now"]
    options = {"extract": "last", "label_map": "refund=bill,late=bill"}
    hm.Tally(["refund", "late", "late", "ship"], said, **options).save(tmp_path / "t.tally")
    assert hm.evaluate(data=tmp_path / "t.tally")["accuracy"].value == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore_label": "bill"}, "Name each of its classes"),
        ({"accept_any": True}, "settles each"),
    ],
)
def test_options_that_come_before_the_map_refuse_it(options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.evaluate(FINE.label, FINE.prediction, label_map=MAP, **options)


def test_an_estimator_learns_the_classes_and_is_judged_by_family():
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RepeatedStratifiedKFold

    model = LogisticRegression().fit(LOGITS, FINE.label)
    options = {"label_map": MAP, "labels": ["tech", "bill", "ship"]}
    scores = pd.DataFrame(model.predict_proba(LOGITS), columns=model.classes_)
    wanted = hm.evaluate(FINE.label, model.predict(LOGITS), y_score=scores, **options)
    report = hm.evaluate_model(model, LOGITS, FINE.label, train=(LOGITS, FINE.label), **options)
    assert (report.labels, report.families) == (wanted.labels, wanted.families)
    assert report["log_loss"].value == pytest.approx(wanted["log_loss"].value)
    assert (
        hm.scorer("accuracy", label_map=MAP)(model, LOGITS, FINE.label) == wanted["accuracy"].value
    )
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)
    options = {"label_map": TWO, "positive": "bill", "threshold": 0.3}
    report = hm.evaluate_model(model, LOGITS, FINE.label, cv=cv, **options)
    assert (report.rows, report.labels, report.positive) == (len(FINE), ("bill", "other"), "bill")


def test_a_baseline_is_judged_by_family():
    table = pd.DataFrame(LOGITS, columns=list("abcde")).assign(label=FINE.label)
    report = hm.baseline(table, "label", label_map=MAP, folds=2)
    assert report.labels == ("bill", "ship", "tech")
    assert report.families.within.value > 0


@pytest.mark.slow
def test_the_interval_of_the_share_within_covers():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        truth, draw = rng.integers(0, 4, 100), rng.random(100)
        said = truth ^ np.select([draw < 0.2, draw < 0.3], [1, 2], 0)
        report = hm.evaluate(truth, said, label_map={"a": [0, 1], "b": [2, 3]})
        covered += report.families.share_within.low <= 2 / 3 <= report.families.share_within.high
    assert covered >= 90


@pytest.mark.parametrize(("mark", "message"), [("-100", "padding"), ("NA", "missing label")])
def test_a_mark_for_no_label_joins_a_family_only_by_name(mark, message):
    truth, said = ["0", "1", "2", mark], ["0", "1", "2", "0"]
    with pytest.raises(hm.InputError, match=message):
        hm.evaluate(truth, said, label_map="1=one,*=rest")
    assert hm.evaluate(truth, said, label_map=f"1=one,{mark}=rest,*=rest")["accuracy"].value == 1


def test_learners_are_compared_by_family():
    from sklearn.dummy import DummyClassifier
    from sklearn.linear_model import LogisticRegression

    models = {"guess": DummyClassifier(), "fitted": LogisticRegression()}
    got = hm.compare_models(models, LOGITS, FINE.label, cv=3, label_map=MAP).to_dict()
    alone = hm.evaluate_model(models["fitted"], LOGITS, FINE.label, cv=3, label_map=MAP)
    assert got["leaders"] == ["fitted"]
    for name in ("accuracy", "log_loss"):
        assert got["models"]["fitted"][name]["value"] == pytest.approx(alone[name].value)
