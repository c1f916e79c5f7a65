"""The rules on classes, the positive class and whose score is whose."""

import numpy as np
import pytest

import hitmiss as hm

TRUTH = ["sick"] * 3 + ["well"] * 5
P_SICK = np.array([0.9, 0.7, 0.2, 0.6, 0.3, 0.1, 0.1, 0.05])
PRED = ["sick" if p >= 0.5 else "well" for p in P_SICK]
AUC = 13 / 15


def codes(report):
    return {finding.code for finding in report.findings}


def table(**columns):
    return {"label": TRUTH, **columns}


def test_the_positive_class_is_given_then_usual_then_the_scores_then_the_rarer():
    assert hm.evaluate(TRUTH, PRED, positive="WELL").positive == "well"
    assert hm.evaluate(["yes", "yes", "no"], ["yes", "no", "no"]).positive == "yes"
    assert hm.evaluate(data=table(p_well=1 - P_SICK)).positive == "well"
    assert hm.evaluate(TRUTH, PRED).positive == "sick"


@pytest.mark.parametrize(
    "columns",
    [
        {"p_sick": P_SICK},
        {"p_well": 1 - P_SICK},
        {"prediction": PRED, "score": P_SICK},
        {"prediction": PRED, "score": 1 - P_SICK},
        {"prediction": PRED, "score": np.maximum(P_SICK, 1 - P_SICK)},
        {"prediction": PRED, "confidence": np.maximum(P_SICK, 1 - P_SICK)},
        {"p_well": 1 - P_SICK, "p_sick": P_SICK},
    ],
)
def test_every_way_to_write_one_models_scores_gives_the_same_numbers(columns):
    report = hm.evaluate(data=table(**columns), positive="sick", threshold=0.2)
    assert report["roc_auc"].value == pytest.approx(AUC)
    assert report["brier"].value == pytest.approx(np.mean((P_SICK - (np.arange(8) < 3)) ** 2))
    assert report.confusion == {"sick": {"sick": 3}, "well": {"sick": 2, "well": 3}}


def test_flipping_does_not_tie_tiny_probabilities():
    report = hm.evaluate(data={"label": [1, 1, 0, 0], "p_0": [1e-40, 1e-30, 1e-20, 0.9]})
    assert report["roc_auc"].value == 1
    assert "score_flipped" in codes(report)


def test_agreement_with_the_truth_never_decides_whose_a_score_is():
    with pytest.raises(hm.InputError, match="positive="):
        hm.evaluate(TRUTH, y_score=P_SICK)
    report = hm.evaluate(TRUTH * 9, y_score=np.tile(P_SICK, 9), positive="well")
    assert report["roc_auc"].value == pytest.approx(1 - AUC)
    assert "scores_inverted" in codes(report)


def test_a_confidence_on_another_scale_is_left_unused():
    report = hm.evaluate(data=table(prediction=PRED, confidence=[5, 2, 4, 1, 3, 5, 2, 4]))
    assert "roc_auc" not in report
    assert "score_unused" in codes(report)


def test_scores_outside_0_to_1_only_rank():
    report = hm.evaluate(TRUTH, y_score=P_SICK * 10 - 2, positive="sick")
    assert set(report.metrics) == {"roc_auc", "average_precision"}
    assert (report.threshold, report.confusion) == (None, None)
    assert (
        hm.evaluate(TRUTH, y_score=P_SICK * 10, positive="sick", threshold=7)["recall"].value
        == 2 / 3
    )


def test_two_logits_rank_by_their_difference():
    shift = np.array([-9, 5, -7, 8, 3, 9, -2, 4.0])
    logits = np.log([P_SICK, 1 - P_SICK]).T + shift[:, None]
    report = hm.evaluate(TRUTH, y_score=logits)
    assert report["roc_auc"].value == pytest.approx(AUC)
    assert report.confusion == hm.evaluate(TRUTH, PRED).confusion


def test_score_columns_bind_by_name_and_bare_ones_by_sorted_class():
    truth, scores = [10, 2, 1], np.eye(3)[::-1]
    assert hm.evaluate(truth, y_score=scores)["accuracy"].value == 1
    named = {"label": truth, "p_10": scores[:, 2], "p_1": scores[:, 0], "p_2": scores[:, 1]}
    assert hm.evaluate(data=named)["accuracy"].value == 1
    assert hm.evaluate(data=named, labels=[2, 1, 10])["accuracy"].value == 1
    assert hm.evaluate(truth, y_score=np.eye(3), labels=truth)["accuracy"].value == 1


def test_score_columns_that_name_no_class_need_labels():
    data = table(p_0=1 - P_SICK, p_1=P_SICK)
    with pytest.raises(hm.InputError, match="labels="):
        hm.evaluate(data=data)
    assert hm.evaluate(data=data, labels=["well", "sick"])["roc_auc"].value == pytest.approx(AUC)


def test_a_class_with_a_score_column_but_no_rows_counts_in_micro_averages_alone():
    data = {"label": ["x", "y", "y"], "p_x": [1, 0, 0], "p_y": [0, 1, 0], "p_z": [0, 0, 1]}
    report = hm.evaluate(data=data)
    assert report.labels == ("x", "y", "z")
    assert report["macro_f1"].value == pytest.approx((1 + 2 / 3) / 2)
    assert report["micro_precision"].value == pytest.approx(2 / 3)
    assert hm.evaluate(data=data | {"p_y": [0, 1, 1], "p_z": [0, 0, 0]})["macro_f1"].value == 1


def test_a_tie_for_the_highest_score_does_not_depend_on_column_order():
    columns = {"p_a": [0.4, 0, 0], "p_b": [0.4, 1, 0], "p_c": [0.2, 0, 1]}
    for order in (columns, dict(reversed(columns.items()))):
        assert hm.evaluate(data={"label": list("abc"), **order})["accuracy"].value == 1


def test_rounded_probabilities_are_probabilities_but_independent_ones_are_not():
    rounded = [[0.33, 0.33, 0.33], [0, 1.00001, 0], [0.1, 0.2, 0.71]]
    assert "log_loss" in hm.evaluate([0, 1, 2], y_score=rounded)
    assert "log_loss" not in hm.evaluate([0, 1, 2], y_score=np.eye(3) * 0.5 + 0.4)


def test_an_unknown_prediction_is_wrong_and_no_class():
    report = hm.evaluate(list("aabbc"), ["A.", "no idea", "b", "b", "c"])
    assert report.labels == ("a", "b", "c")
    assert (report.answered, report.no_answer) == (4, {"a": 1})
    assert report["macro_precision"].value == 1
    assert report["macro_recall"].value == pytest.approx(2.5 / 3)
    assert {"unknown_predictions", "labels_reconciled"} <= codes(report)


def test_an_unknown_label_in_a_set_makes_the_row_wrong():
    report = hm.evaluate([["a"], ["b"], ["a", "b"]], [["A", "huh"], ["b"], ["a", "b"]])
    assert report.labels == ("a", "b")
    assert report["subset_accuracy"].value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("truth", "pred", "options", "says"),
    [
        (["Cat", "cat", "dog"], ["cat", "cat", "dog"], {}, "exact_labels=True"),
        (["cat", "dog"], [0, 1], {}, "no class in common"),
        ([0, 1, 1], [0, 1, 0.5], {}, "y_score"),
        ([0, 1, 1], [-1, 1, 1], {}, "coded differently"),
        ([0, 1, 2], [0, 1, 2], {"labels": [0, 1]}, "truth holds '2'"),
        (["cat", "dog"], ["cat", "dog"], {"positive": "dgo"}, "Did you mean 'dog'"),
    ],
)
def test_an_ambiguous_coding_stops(truth, pred, options, says):
    with pytest.raises(hm.InputError, match=says):
        hm.evaluate(truth, pred, **options)


def test_half_of_a_usual_pair_implies_the_other():
    report = hm.evaluate(["No"] * 5, ["No"] * 4 + ["Yes"])
    assert (report.labels, report.positive, report["fpr"].value) == (("No", "Yes"), "Yes", 0.2)


def test_a_confidence_without_predictions_is_no_class_s_score():
    data = {"label": [1, 0] * 10, "score": np.linspace(0.5, 0.99, 20)}
    with pytest.raises(hm.InputError, match=r"never below 0\.5"):
        hm.evaluate(data=data)
    assert hm.evaluate(data=data, y_score="score")["recall"].value == 1
    assert hm.evaluate(data={"label": data["label"], "p_1": data["score"]})["recall"].value == 1


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        (range(60), [0, 1] * 30, "looks like ids"),
        ([0.2, 0.7, 0.9], [0, 1, 1], "truth holds fractions"),
        (["a", "b", "a|b"], ["a", "b", "b|a"], "multilabel="),
    ],
)
def test_a_truth_that_is_not_single_classes_stops(truth, pred, message):
    with pytest.raises(hm.InputError, match=message):
        hm.evaluate(truth, pred)


def test_classes_may_be_all_different_or_hold_a_separator():
    assert hm.evaluate(range(60), [*range(59), 0])["accuracy"].value == 59 / 60
    for truth, exact in ((["a", "b", "a|b"], True), (["1", "5", "1,5"], False)):
        assert len(hm.evaluate(truth, truth, exact_labels=exact).labels) == 3


@pytest.mark.parametrize("form", ["tensor({})", "tensor([{}.], device='cuda:0')", "[{}]"])
def test_a_prediction_printed_as_the_model_returned_it(form):
    report = hm.evaluate(data={"label": [0, 1, 1], "pred": [form.format(n) for n in (0, 1, 0)]})
    assert (report["recall"].value, report["precision"].value) == (0.5, 1)
    assert "labels_reconciled" in codes(report)


@pytest.mark.parametrize(("yes", "no"), [("Y", "N"), ("T", "F"), ("Pos", "Neg"), ("+", "-")])
def test_a_short_form_of_yes_is_positive_though_it_is_the_commoner(yes, no):
    assert hm.evaluate([yes, yes, no], [yes, no, no]).positive == yes


@pytest.mark.parametrize(
    "truth",
    [["0", "1", "NA"], ["1.0", "2.0", "nan"], ["TRUE", "FALSE", "NA"], ["no", "yes", "#N/A"]],
)
def test_a_mark_for_no_value_beside_plain_codes_stops(truth):
    with pytest.raises(hm.InputError, match="a class or a missing label"):
        hm.evaluate(truth, truth)
    assert len(hm.evaluate(truth, truth, exact_labels=True).labels) == 3


@pytest.mark.parametrize("mark", ["NA", "nan", "#N/A", "NULL"])
def test_a_mark_that_the_labels_leave_out_is_a_missing_label(mark):
    truth, pred = ["1", mark, "0", "", "1", mark], ["1", "1", "0", "0", "0", mark]
    with pytest.raises(hm.InputError, match="3 rows"):
        hm.evaluate(truth, pred, labels=[0, 1])
    options = {"labels": [0, 1], "missing": "drop"}
    tallies = [hm.Tally([t], [p], **options) for t, p in zip(truth, pred, strict=True)]
    for report in hm.evaluate(truth, pred, **options), hm.evaluate(sum(tallies)):
        assert report.classes["1"].counts == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}
        assert "rows_dropped" in codes(report)


def test_a_mark_that_the_labels_list_is_never_dropped():
    truth = ["0", "1", "NA"]
    assert hm.evaluate(truth, truth, labels=[0, 1, "na"], missing="drop").rows == 3


@pytest.mark.parametrize("truth", [["EU", "NA", "SA"], ["N/A", "no", "yes"], ["007", "1", "NA"]])
def test_na_beside_words_is_a_class(truth):
    assert hm.evaluate(truth, truth).labels == tuple(truth)


def test_an_array_of_confidences_is_no_class_s_score():
    truth, scores = [1, 0] * 10, np.linspace(0.5, 0.99, 20)
    with pytest.raises(hm.InputError, match=r"(?s)never below 0\.5.*score_labels='1'"):
        hm.evaluate(truth, y_score=scores)
    assert hm.evaluate(truth, y_score=scores, score_labels=[1])["recall"].value == 1
    assert hm.evaluate(truth, y_score=scores, score_labels=[0])["recall"].value == 0.1


def test_an_answer_beside_a_target_is_the_prediction():
    data = {"target": [*"abca"], "answer": [*"abcb"]}
    assert hm.evaluate(data=data)["accuracy"].value == 0.75
    with pytest.raises(hm.InputError, match="'target' or 'answer'"):
        hm.evaluate(data=data | {"prediction": [*"abcc"]})


def test_a_long_tail_of_numbers_is_told_from_another_coding():
    truth = np.repeat(np.arange(40), 10)
    report = hm.evaluate([*truth, 44], [*truth, 47])
    assert report["accuracy"].value == 400 / 401
    for pred in (truth + 1, np.where(truth == 39, 99, truth)):
        with pytest.raises(hm.InputError, match="coded differently"):
            hm.evaluate(truth, pred)


def test_a_long_tail_of_numbered_labels_is_told_from_another_coding():
    truth = (np.arange(400)[:, None] + [0, 1, 2]) % 40
    report = hm.evaluate([*truth.tolist(), [44]], [*truth.tolist(), [47]], multilabel=True)
    assert report["subset_accuracy"].value == 400 / 401
    for pred in (truth + 1, np.where(truth == 39, 99, truth)):
        with pytest.raises(hm.InputError, match="coded differently"):
            hm.evaluate(truth.tolist(), pred.tolist(), multilabel=True)


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_a_threshold_means_the_same_for_arrays_and_tallies(kind, tmp_path):
    truth, scores = [1, 0] * 5, np.array([0.3, 0.1] * 5, kind)
    tally = hm.Tally(truth, y_score=scores)
    tally.save(path := tmp_path / "p.tally")
    for level in (0.3, float(scores[0])):
        for rows in ({"y_true": truth, "y_score": scores}, {"data": tally}, {"data": path}):
            assert hm.evaluate(**rows, threshold=level)["recall"].value == 1


def test_an_ordered_categorical_orders_the_grades_but_not_the_scores():
    import pandas as pd

    order = ["cold", "mild", "warm", "hot"]
    truth, pred = (
        pd.Series(pd.Categorical.from_codes(codes * 10, order, ordered=True))
        for codes in ([0, 0, 1, 1, 3, 3], [0, 1, 1, 2, 3, 3])
    )
    wanted = hm.evaluate(list(truth), list(pred), labels=order, ordinal=True)["linear_kappa"].value
    scores = pred.to_numpy(str)[:, None] == np.array(sorted(order))
    for rows in (
        {"y_true": truth, "y_pred": pred},
        {"y_true": truth, "y_pred": pred, "y_score": scores * 1.0},
        {"data": pd.DataFrame({"label": truth, "pred": pred})},
        {"data": hm.Tally(truth[:9], pred[:9]) + hm.Tally(truth[9:], pred[9:])},
    ):
        assert hm.evaluate(**rows, ordinal=True)["linear_kappa"].value == pytest.approx(wanted)


@pytest.mark.parametrize("blanks", [150, 1200])
def test_lists_are_seen_after_many_blank_cells(blanks):
    sets = [None] * blanks + ["['a', 'b']", "['a']"] * 10
    assert hm.evaluate(data={"label": sets, "pred": sets}, missing="drop").task == "multilabel"
    truth = [0, 1] * (blanks // 2 + 10)
    for lists in ([[0.8, 0.2], [0.4, 0.6]], ["[0.8, 0.2]", "[0.4, 0.6]"]):
        scores = [None] * blanks + lists * 10
        named = {"y_true": "t", "y_score": "s", "data": {"t": truth, "s": scores}}
        for rows in ({"y_true": truth, "y_score": scores}, named):
            assert hm.evaluate(**rows, missing="drop")["roc_auc"].value == 1


def test_a_late_list_of_two_labels_is_no_class():
    cells = ["[0]", "[1]"] * 600 + ["[0, 1]"]
    with pytest.raises(hm.InputError, match="multilabel=True"):
        hm.evaluate(data={"label": cells, "pred": cells})
