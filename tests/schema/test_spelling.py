import pytest

import hitmiss as hm
from hitmiss.schema.spelling import in_order, match, other_half, usual_positive


@pytest.mark.parametrize(
    ("value", "label"),
    [
        ("Maybe!", "maybe"),
        ("OK.", "ok"),
        ("2.0", "2"),
        ("2,0", "2"),
        ("+2", "2"),
        ("-1.00", "-1"),
        ("1.000000000000000000e+00", "1"),
        ("0E+00", "0"),
        ("1E+01", "10"),
        ("\uff11", "1"),
        ("\uff2e\uff4f\uff01", "no"),
        ("FALSE", "0"),
        ("1", "True"),
        ("STRASSE", "straße"),
    ],
)
def test_another_spelling_is_the_class(value, label):
    assert match([value], ["other", label], exact=False) == {value: 1}
    assert match([value], ["other", label], exact=True) == {}


@pytest.mark.parametrize(
    ("value", "label"),
    [("09", "9"), ("2.50", "2.5"), ("1e3", "1000"), ("1,000", "1"), ("B-", "B"), ("yes", "1")],
)
def test_a_different_label_is_not(value, label):
    assert match([value], ["other", label], exact=False) == {}


def test_a_spelling_of_two_classes_is_neither():
    assert match(["x.", "X"], ["x", "X"], exact=False) == {"X": 1}


def test_numbers_sort_as_numbers_only_among_numbers():
    assert in_order(["10", "-1", "2", "2.5"]) == ["-1", "2", "2.5", "10"]
    assert in_order(["10", "2", "b", "C"]) == ["10", "2", "C", "b"]


def test_the_other_half_keeps_the_style():
    halves = [other_half(label, ["NO"]) for label in ("0", "1.0", "True", "FALSE", "yes", "cat")]
    assert halves == ["1", "0", "False", "TRUE", "NO", None]


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (["0", "1"], 1),
        (["1", "-1"], 0),
        (["1", "2"], None),
        (["Positive", "Negative"], 0),
        (["FALSE", "TRUE"], 1),
        (["yes", "true"], None),
        (["cat", "dog"], None),
    ],
)
def test_the_usual_positive(classes, positive):
    assert usual_positive(classes) == positive


def test_garbled_accents_make_no_second_class():
    other = "cafÃ©"
    assert hm.evaluate(["café", "thé"], [other, "thé"])["accuracy"].value == 1
    with pytest.raises(hm.InputError, match="one class or several"):
        hm.evaluate(["café", other], ["café", "café"])


@pytest.mark.parametrize("options", [{}, {"labels": [0, 1]}, {"positive": "1.0"}])
def test_forms_of_a_number_in_the_truth_are_one_class(options):
    truth, said = ["1.0", "1", "True", "0.0", "0"], ["1", "1.0", "0", "0", "0.0"]
    report = hm.evaluate(truth, said, y_score=[0.9, 0.8, 0.4, 0.1, 0.2], **options)
    assert report.confusion == {"0": {"0": 2}, "1": {"0": 1, "1": 2}}
    assert (report.positive, report["roc_auc"].value) == ("1", 1)
    (note,) = (each for each in report.findings if each.code == "labels_reconciled")
    assert "'1.0' as '1'" in note.message


def test_forms_of_a_number_stay_apart_when_asked():
    truth = ["1", "1.0", "2"]
    assert hm.evaluate(truth, truth, exact_labels=True).labels == ("1", "1.0", "2")
    assert hm.evaluate(truth, truth, labels=truth)["accuracy"].value == 1


def test_among_codes_with_decimals_the_forms_may_be_classes():
    codes = ["250.0", "250.00", "250.01"]
    with pytest.raises(hm.InputError, match="one class or several"):
        hm.evaluate(codes, codes)


def test_tallies_that_write_a_number_differently_add_up():
    total = hm.Tally(["1", "0"], ["1", "1"]) + hm.Tally(["1.0", "0.0"], ["1.0", "0.0"])
    assert hm.evaluate(total).confusion == {"0": {"0": 1, "1": 1}, "1": {"1": 2}}


def test_an_estimator_that_learned_two_forms_has_their_probabilities_added():
    from sklearn.dummy import DummyClassifier

    X, y = [[0]] * 4, ["1", "1.0", "0", "0"]
    report = hm.evaluate_model(DummyClassifier().fit(X, y), X, y)
    assert report["brier"].value == pytest.approx(0.25)
