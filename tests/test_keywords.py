import inspect
import pickle

import pytest

import hitmiss as hm
from hitmiss.cli.main import COMMANDS
from hitmiss.options.declaration import declared
from hitmiss.options.style import Style
from hitmiss.schema.request import Request

FUNCTIONS = {
    "report": hm.evaluate,
    "compare": hm.compare,
    "threshold": hm.choose_threshold,
    "calibrate": hm.calibrate,
    "slices": hm.find_slices,
    "errors": hm.find_errors,
    "rate": hm.estimate_rate,
    "baseline": hm.baseline,
    "tally": hm.Tally.__init__,
}
PUBLIC = [*FUNCTIONS.values(), hm.evaluate_model, hm.compare_models, hm.from_counts, hm.from_matrix]


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__qualname__)
def test_a_function_shows_and_describes_its_keywords(function):
    parameters = inspect.signature(function).parameters.values()
    assert not [p for p in parameters if p.kind is p.VAR_KEYWORD]
    named = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is not p.empty}
    assert len(named) >= 6
    assert [name for name in named if function.__doc__.count(f"\n    {name}: ") != 1] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_flag_is_a_keyword_unless_it_only_suits_a_shell(name):
    flags = COMMANDS[name].options.keys() - inspect.signature(FUNCTIONS[name]).parameters.keys()
    flags -= set(declared(Style))  # keywords of `Result.styled`
    assert flags <= {"config", "json", "output", "plots", "name", "save_predictions"}


def test_a_signature_has_the_defaults():
    parameters = inspect.signature(hm.find_slices).parameters
    defaults = [parameters[name].default for name in ("top", "header", "multilabel", "missing")]
    assert defaults == [10, True, False, "error"]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("confidnce", "confidence"),
        ("pos_label", "positive"),
        ("y_proba", "y_score"),
        ("groups", "cluster"),
        ("random_state", "seed"),
        ("scoring", "metrics"),
        ("weight", "sample_weight"),
        ("metric", "metrics"),
    ],
)
def test_a_wrong_keyword_names_the_right_one(wrong, right):
    with pytest.raises(TypeError, match=f"{wrong}'.\nDid you mean '{right}'"):
        hm.evaluate([0, 1], [0, 1], **{wrong: 1})


def test_a_keyword_of_another_function_is_not_taken_for_a_slip():
    with pytest.raises(hm.InputError, match=r"Tally takes no confidence.\nLeave it out"):
        hm.Tally([0, 1], [0, 1], confidence=0.9)


def test_advice_names_only_keywords_that_the_function_takes():
    data = {"label": [0, 1] * 20, "score": [0.2, 0.7] * 20, "split": ["train", "test"] * 20}
    with pytest.raises(hm.InputError, match="by='split'"):
        hm.evaluate(data=data)
    with pytest.raises(hm.InputError, match="filter=") as caught:
        hm.plan(data=data, width=0.1)
    assert "by=" not in str(caught.value)
    with pytest.raises(hm.InputError, match="y_score") as caught:
        hm.choose_threshold(data={"label": [0, 1, 1], "town": ["a", "b", "c"]})
    assert "y_pred" not in str(caught.value)


def test_a_request_reaches_a_worker():
    request = Request(true="y", sheet="Results")
    assert pickle.loads(pickle.dumps(request)).file.sheet == "Results"


def test_the_package_has_its_metrics_and_differences():
    assert hm.metrics.f1_score([1, 0], [1, 0]) == 1
    assert issubclass(hm.Difference, hm.Estimate)
