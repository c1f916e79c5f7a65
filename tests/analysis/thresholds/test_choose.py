import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import fbeta_score, matthews_corrcoef

import hitmiss as hm


def sample(rows=600, separation=2.5, share=0.3, state=0):
    rng = np.random.default_rng(state)
    truth = rng.random(rows) < share
    logit = separation * (rng.normal(size=rows) + separation * (truth - 0.5)) - 0.85
    return truth.astype(int), 1 / (1 + np.exp(-logit))


def codes(result):
    return [finding.code for finding in result.findings]


def counts_of(report):
    return dict(report.classes[report.positive].counts)


ORACLES = {
    "f1": lambda y, p, w: fbeta_score(y, p, beta=1, sample_weight=w),
    "f2": lambda y, p, w: fbeta_score(y, p, beta=2, sample_weight=w),
    "mcc": lambda y, p, w: matthews_corrcoef(y, p, sample_weight=w),
    "accuracy": lambda y, p, w: np.average(y == p, weights=w),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ORACLES)
@settings(max_examples=8)
@given(st.integers(0, 999), st.booleans())
def test_no_threshold_beats_the_chosen_one(name, state, weighted):
    truth, score = sample(60, 1.5, state=state)
    score = score.round(1)
    weight = np.random.default_rng(state).uniform(0.2, 5, 60) if weighted else None
    choice = hm.choose_threshold(truth, score, maximize=name, sample_weight=weight)
    best = max(ORACLES[name](truth, score >= t, weight) for t in [*set(score), 2])
    assert choice.apparent[name].value == pytest.approx(best)
    assert ORACLES[name](truth, score >= choice.threshold, weight) == pytest.approx(best)


def test_the_best_of_more_scores_than_the_grid_holds_is_exact():
    truth, score = sample(200_000, 1)
    order = np.argsort(-score)
    caught = np.cumsum(truth[order])
    best = (2 * caught / (np.arange(1, len(truth) + 1) + truth.sum())).max()
    assert hm.choose_threshold(truth, score).apparent["f1"].value == pytest.approx(best, abs=1e-14)


def test_costs_worked_by_hand():
    truth, score = [0, 0, 1, 0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    dear_misses = hm.choose_threshold(truth, score, cost_fn=3)
    assert (dear_misses.threshold, dear_misses.apparent["cost"].value) == (0.25, 2 / 7)
    dear_alarms = hm.choose_threshold(truth, score, cost_fp=3, cost_fn=1)
    assert (dear_alarms.threshold, dear_alarms.apparent["cost"].value) == (0.55, 1 / 7)
    # At 1%, the two false alarms stand for half of all rows.
    assert hm.choose_threshold(truth, score, cost_fn=3, prevalence=0.01).threshold == 0.55


def test_the_trade_off_has_lift_gain_and_net_benefit_at_one_half():
    truth, score = [0, 0, 1, 0, 0, 1, 1, 0], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.05]
    rows = {row["role"]: row for row in hm.choose_threshold(truth, score).to_dict()["tradeoff"]}
    half = rows["default"]
    assert (half["threshold"], half["tp"], half["fp"]) == (0.5, 2, 1)
    assert [half[name] for name in ("flagged", "gain", "lift", "net_benefit")] == pytest.approx(
        [3 / 8, 2 / 3, (2 / 3) / (3 / 8), 1 / 8]
    )
    assert rows["chosen"]["threshold"] == 0.55


def forms():
    truth, p = sample(300)
    logit, names = np.log(p / (1 - p)), np.array(["ham", "spam"])
    base, said = {"label": names[truth]}, names[(p > 0.5).astype(int)]
    gappy = np.where(np.arange(300) % 7, p, np.nan)
    yield "lone", base | {"p_spam": p}, {}
    yield "flipped", base | {"p_ham": 1 - p}, {}
    yield "flipped and tiny", base | {"p_ham": (1 - p) ** 40}, {}
    yield "flipped margin", base | {"score_ham": -logit}, {"y_score": "score_ham"}
    yield "two columns", base | {"p_ham": 1 - p, "p_spam": p}, {}
    two = base | {"logit_ham": 3 - logit, "logit_spam": logit}
    yield "two logits", two, {"y_score": "logit_*", "logits": True}
    yield "two margins", two, {"y_score": "logit_*", "logits": False}
    yield "confidence", base | {"prediction": said, "confidence": np.maximum(p, 1 - p)}, {}
    yield "grades", base | {"score": np.ceil(p * 10)}, {}
    yield "float32", base | {"p_spam": (1 - (1 - p) / 1e5).astype(np.float32)}, {}
    yield "unanswered", base | {"p_spam": gappy}, {"missing": "wrong"}
    yield (
        "weighted",
        base | {"p_spam": gappy, "w": p + 1},
        {"missing": "wrong", "sample_weight": "w"},
    )
    three = {"label": np.where(np.arange(300) % 5, names[truth], "other"), "p_spam": p}
    yield "multiclass", three | {"p_ham": (1 - p) * 0.7, "p_other": (1 - p) * 0.3}, {}


@pytest.mark.parametrize(("data", "options"), [pytest.param(d, o, id=n) for n, d, o in forms()])
def test_every_printed_threshold_gives_the_same_counts_when_passed_back(data, options):
    options = options | {"data": data, "positive": "spam"}
    choice = hm.choose_threshold("label", **options)
    assert len(choice.tradeoff) > 2
    for option in choice.tradeoff:
        report = hm.evaluate("label", threshold=option.threshold, **options)
        assert counts_of(report) == pytest.approx(option.counts)
        if option.role == "chosen":
            for name in ("f1", "recall", "specificity"):
                assert choice.apparent[name].value == pytest.approx(report[name].value)
                assert choice.apparent[name].low == pytest.approx(report[name].low, abs=1e-3)


def test_below_its_threshold_a_class_gives_way_to_the_highest_of_the_rest():
    scores = [[0.2, 0.5, 0.3], [0.5, 0.45, 0.05], [0.1, 0.7, 0.2], [0.3, 0.1, 0.6]]
    for threshold, predicted in {0.6: "cabc", 0.4: "bbbc"}.items():
        report = hm.evaluate(list("abcc"), y_score=scores, positive="b", threshold=threshold)
        assert report.confusion == hm.evaluate(list("abcc"), list(predicted)).confusion
        assert report.threshold == threshold


def test_one_label_of_many():
    truth, score = sample()
    sets, scores = np.c_[1 - truth, truth, truth], np.c_[1 - score, score, 1 - score]
    choice = hm.choose_threshold(sets, scores, labels=list("abc"), positive="b")
    assert choice.threshold == hm.choose_threshold(truth, score).threshold


def test_a_certified_threshold_is_stricter_than_the_point_estimate():
    truth, score = sample(2000)
    certified = hm.choose_threshold(truth, score, where="precision>=0.9")
    point = hm.choose_threshold(truth, score, where="precision>=0.9", point_estimate=True)
    assert (certified.certified, point.certified, certified.objective) == (True, False, "recall")
    assert certified.threshold > point.threshold
    assert 0.9 <= certified.constraints[0].bound < certified.apparent["precision"].value
    assert point.apparent["precision"].value >= 0.9
    assert (codes(certified), codes(point)) == ([], ["not_certified"])


@pytest.mark.parametrize(("positives", "feasible"), [(58, False), (59, True)])
def test_a_recall_of_95_percent_takes_59_positives(positives, feasible):
    # 0.95 ** 59 is the first power below 0.05.
    truth = [0] * 50 + [1] * positives
    choice = hm.choose_threshold(truth, np.arange(len(truth)), where="recall>=0.95")
    assert choice.feasible is choice.passed is feasible
    assert choice.threshold == (50 if feasible else None)


def test_the_rows_that_are_asked_for_are_enough():
    truth, score = sample(150, 4)
    choice = hm.choose_threshold(truth, score, where="precision>=0.99")
    assert (choice.feasible, codes(choice), choice.expected) == (False, ["cannot_certify"], {})

    def with_copies(copies):
        repeated = {"sample_weight": [copies] * 150, "frequency_weights": True}
        return hm.choose_threshold(truth, score, where="precision>=0.99", **repeated).feasible

    assert with_copies(int(np.ceil(choice.rows_needed / 150)))
    assert not with_copies(int(choice.rows_needed / 150 * 0.7))


def test_a_limit_that_nothing_meets_asks_for_no_more_rows():
    choice = hm.choose_threshold(*sample(300, 1), where=["precision>=0.9", "recall>=0.9"])
    assert (choice.feasible, choice.rows_needed) == (False, None)
    assert codes(choice) == ["constraint_unreachable"]


def test_few_clusters_certify_nothing():
    truth, score = sample(2000, 4)
    choice = hm.choose_threshold(truth, score, where="recall>=0.5", cluster=np.arange(2000) % 5)
    assert not choice.feasible
    assert "only 5 clusters" in choice.findings[0].message


def test_copies_of_rows_in_one_cluster_certify_no_more_than_the_rows_do():
    truth, score = sample(300)
    once = hm.choose_threshold(truth, score, where="recall>=0.9")
    copies = np.repeat(truth, 10), np.repeat(score, 10)
    clustered = hm.choose_threshold(*copies, where="recall>=0.9", cluster=np.arange(3000) // 10)
    unaware = hm.choose_threshold(*copies, where="recall>=0.9")
    assert clustered.threshold <= once.threshold < unaware.threshold


def test_the_scale_of_weights_and_the_order_of_rows_change_nothing():
    truth, score = sample()
    weight = np.random.default_rng(1).uniform(0.5, 3, len(truth))
    one = hm.choose_threshold(truth, score, where="precision>=0.8", sample_weight=weight)
    other = hm.choose_threshold(
        truth[::-1], score[::-1], where="precision>=0.8", sample_weight=1000 * weight[::-1]
    )
    assert one.threshold == other.threshold
    assert one.expected["recall"].low == pytest.approx(other.expected["recall"].low)


def test_a_tally_gives_the_same_choice():
    truth, score = sample()
    tally = hm.Tally(truth[:99], y_score=score[:99]) + hm.Tally(truth[99:], y_score=score[99:])
    assert hm.choose_threshold(tally).expected == hm.choose_threshold(truth, score).expected


def test_noise_is_not_expected_to_look_as_good_again():
    rng = np.random.default_rng(0)
    choices = [
        hm.choose_threshold(rng.integers(2, size=100), rng.random(100), maximize="accuracy")
        for _ in range(20)
    ]
    assert np.mean([choice.apparent["accuracy"].value for choice in choices]) > 0.56
    assert np.mean([choice.expected["accuracy"].value for choice in choices]) < 0.53


def test_goals_that_mislead_are_named():
    truth, score = sample()
    assert "one_sided_goal" in codes(hm.choose_threshold(truth, score, maximize="recall"))
    backwards = hm.choose_threshold(truth, 1 - score, maximize="accuracy")
    assert {"trivial_threshold", "scores_inverted"} <= set(codes(backwards))


@pytest.mark.parametrize(
    "score",
    [[0.5] * 4, [-1e308, 0, 1, 1e308], [3, 2, 1, 0], [0, 0, 5e-324, 1e308]],
)
def test_odd_scores_still_give_a_threshold(score):
    choice = hm.choose_threshold([0, 0, 1, 1], score)
    report = hm.evaluate([0, 0, 1, 1], y_score=score, threshold=choice.threshold)
    assert counts_of(report) == choice.counts
    json.dumps(choice.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"maximize": "roc_auc"}, "does not depend on the threshold"),
        ({"maximize": "fpr"}, "Minimize it"),
        ({"maximize": "recal"}, "Did you mean 'recall'"),
        ({"maximize": "f1", "cost_fp": 2}, "two objectives"),
        ({"cost_fn": -1}, "negative: -1.\nGive a cost of 0 or more"),
        ({"cost_fn": 0, "cost_fp": 0}, "both costs are 0"),
        ({"where": "recall.low>=0.9"}, "cannot be a constraint"),
        ({"where": "precision>=99"}, "0.99"),
        ({"prevalence": 5}, "between 0 and 1"),
        ({"threshold": 0.3}, "takes no threshold"),
    ],
)
def test_bad_goals(options, says):
    with pytest.raises(hm.InputError, match=says):
        hm.choose_threshold(*sample(50), **options)


@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize(
    ("free", "paid", "spotless"),
    [("cost_fp", "cost_fn", "recall"), ("cost_fn", "cost_fp", "specificity")],
)
def test_one_kind_of_mistake_may_be_free(free, paid, spotless, amounts):
    truth, score = sample(200)
    costs = {free: 0, paid: 1.0 + np.arange(200) % 7 if amounts else 3}
    choice = hm.choose_threshold(truth, score, **costs)
    assert (choice.apparent["cost"].value, choice.apparent[spotless].value) == (0, 1)
    # Of the thresholds that cost nothing, it takes the one with the fewest free mistakes.
    edge = (
        score >= score[truth == 1].min() if free == "cost_fp" else score > score[truth == 0].max()
    )
    assert ((score >= choice.threshold) == edge).all()
    assert "nan" not in str(choice)


def test_one_class_has_no_threshold():
    with pytest.raises(hm.InputError, match="both sides"):
        hm.choose_threshold([1, 1], [0.2, 0.9])


def test_gates_read_the_expected_result():
    truth, score = sample(100, 1)
    choice = hm.choose_threshold(truth, score)
    between = (choice.apparent["f1"].value + choice.expected["f1"].value) / 2
    assert not hm.choose_threshold(truth, score, require=f"f1>={between}").passed
    assert hm.choose_threshold(truth, score, require=["rows==100", "lift>1"]).passed


def test_every_form_of_the_result():
    choice = hm.choose_threshold(*sample(), where="precision>=0.8")
    assert max(map(len, str(choice).splitlines())) <= 80
    assert f"{choice.threshold} chosen" in str(choice)
    assert choice.to_flat()["expected/recall"] == choice.expected["recall"].value
    assert pickle.loads(pickle.dumps(choice)).to_dict() == choice.to_dict()
    assert choice.plot("gain").get_xlabel() == "share of rows flagged"
    assert "The chosen threshold" in choice.to_html()


def test_the_table_has_the_trade_off_even_when_nothing_is_feasible():
    choice = hm.choose_threshold([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], where="recall>=0.99")
    assert not choice.feasible
    assert "tradeoff,0.5,default,recall,0.5," in choice.to_csv()


def test_a_limit_that_holds_only_between_the_starts_is_found():
    rng = np.random.default_rng(0)
    truth = rng.random(50_000) < 0.1
    # The very highest scores are negatives, so precision peaks at 0.69 on the way down.
    score = np.where(truth, rng.normal(3, 0.5, 50_000), rng.standard_t(3, 50_000))
    choice = hm.choose_threshold(truth, score, where="precision>=0.62")
    assert choice.certified
    assert 0.62 <= choice.constraints[0].bound < choice.apparent["precision"].value
    assert not hm.choose_threshold(truth, score, where="precision>=0.68").feasible


@pytest.mark.parametrize("where", ["precision>=0.8", "npv>=0.97"])
def test_a_limit_counts_rows_without_a_score_as_mistakes(where):
    truth, score = sample(3000, 3.5)
    answered = np.arange(3000) % 50 > 0
    blanked = np.where(answered, score, np.nan)
    choice = hm.choose_threshold(truth, blanked, where=where, missing="wrong")
    wrong = np.where(answered, score, np.where(truth, score.min(), score.max()))
    (limit,), report = choice.constraints, hm.evaluate(truth, wrong >= choice.threshold)
    assert choice.certified
    assert limit.value == pytest.approx(report[limit.metric].value)
    assert limit.limit <= limit.bound < limit.value
