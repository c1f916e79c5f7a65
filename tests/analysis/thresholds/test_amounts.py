import json

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from hitmiss import InputError
from hitmiss.counting import budget

PRICES = {"cost_fn": "amount", "cost_fp": 20}


def payments(rows=4000, spread=1.5, seed=0):
    rng = np.random.default_rng(seed)
    score = (1 / (1 + np.exp(-rng.normal(-2.5, 1.5, rows)))).round(4)
    return pd.DataFrame(
        {
            "label": (rng.random(rows) < score).astype(int),
            "score": score,
            "amount": rng.lognormal(4, spread, rows).round(2),
            "fee": rng.uniform(5, 35, rows).round(2),
            "w": rng.integers(1, 4, rows),
            "shop": rng.integers(60, size=rows),
            "region": rng.choice(["north", "south"], rows),
        }
    )


def cost_of(frame, flagged, fee=20, weights=None):
    paid = np.where(frame.label == 1, ~flagged * frame.amount, flagged * fee)
    return np.average(paid, weights=weights)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cost_fp": "fee"},
        {"sample_weight": "w", "cluster": "shop"},
        {"sample_weight": "w", "frequency_weights": True},
        {"prevalence": 0.05},
    ],
)
def test_no_threshold_costs_less(options):
    frame = payments(300)
    choice = hm.choose_threshold(data=frame, **PRICES | options)
    fee, weights = frame.get(options.get("cost_fp"), 20), frame.get(options.get("sample_weight"))
    if "prevalence" in options:
        share = frame.label.mean()
        weights = np.where(frame.label, 0.05 / share, 0.95 / (1 - share))
    least = min(cost_of(frame, frame.score >= at, fee, weights) for at in [*frame.score, 2])
    assert cost_of(frame, frame.score >= choice.threshold, fee, weights) == pytest.approx(least)
    assert choice.apparent["cost"].value == pytest.approx(least)
    assert min(choice.sweep.values["cost"]) == pytest.approx(least)
    assert choice.expected["cost"].value > least
    rule = choice.amount_rule
    flagged = rule.apply(frame.score, cost_fn=frame.amount, cost_fp=fee)
    assert rule.apparent["cost"].value == pytest.approx(cost_of(frame, flagged, fee, weights))
    assert rule.saving.value == pytest.approx(choice.expected["cost"] - rule.expected["cost"])
    nothing = cost_of(frame, frame.score > 1, fee, weights)
    assert choice.baselines["flag_nothing"].value == pytest.approx(nothing)


def test_the_rule_is_shipped_where_it_saves(tmp_path):
    choice = hm.choose_threshold(data=payments(), **PRICES)
    rule, later = choice.amount_rule, payments(200_000, seed=1)
    saved = cost_of(later, later.score >= choice.threshold) - cost_of(
        later, rule.apply(later.score, cost_fn=later.amount)
    )
    assert rule.ship
    assert 0 < rule.saving.low < saved < rule.saving.high
    assert choice.verdict.startswith("Ship the rule probability times amount")
    assert rule.text == f"p * amount >= {rule.factor} * (1 - p) * 20"
    for text in (str(choice), choice.to_markdown(), choice.to_html()):
        assert "flag everything" in text
    (path := tmp_path / "choice.json").write_text(json.dumps(choice.to_dict()))
    assert json.loads(path.read_text())["amount_rule"]["ship"] is True
    with pytest.raises(InputError, match="Pass cost_fn"):
        rule.apply([0.5])


def test_equal_amounts_keep_the_threshold():
    frame = payments(1000).assign(amount=60)
    choice = hm.choose_threshold(data=frame, **PRICES)
    assert choice.threshold == hm.choose_threshold(data=frame, cost_fn=60, cost_fp=20).threshold
    assert not choice.amount_rule.ship
    assert "Ship that" in choice.verdict


def test_scores_that_only_rank_get_no_rule():
    frame = payments(300)
    choice = hm.choose_threshold(
        data=frame.assign(score=frame.score * 1000), logits=False, **PRICES
    )
    assert choice.amount_rule is None
    assert "amount_rule_unavailable" in [finding.code for finding in choice.findings]


def test_limits_hold_for_both():
    frame = payments()
    choice = hm.choose_threshold(data=frame, **PRICES, where="flagged<=0.1", point_estimate=True)
    allowed = [at for at in frame.score[frame.label == 1] if (frame.score >= at).mean() <= 0.1]
    least = min(cost_of(frame, frame.score >= at) for at in allowed)
    assert choice.apparent["cost"].value == pytest.approx(least)
    certified = hm.choose_threshold(data=frame, **PRICES, where="flagged<=0.1")
    assert certified.certified
    assert 0.07 < certified.amount_rule.apparent["flagged"] < 0.1
    assert 0.07 < certified.apparent["flagged"] < 0.1


def test_rows_without_a_score_pay_at_every_threshold():
    frame = payments(300)
    frame.loc[:30, "score"] = None
    choice = hm.choose_threshold(data=frame, **PRICES, missing="wrong", require="cost<=1000")
    flagged = (frame.score >= choice.threshold) | (frame.score.isna() & (frame.label == 0))
    assert choice.apparent["cost"].value == pytest.approx(cost_of(frame, flagged))
    assert min(choice.sweep.values["cost"]) == pytest.approx(cost_of(frame, flagged))
    assert choice.passed


def test_a_tally_in_any_order_gives_the_same(tmp_path):
    frame = payments(600)
    whole = hm.choose_threshold(data=frame, **PRICES)
    sum(hm.Tally(data=frame[at::2], **PRICES) for at in (1, 0)).save(path := tmp_path / "a.tally")
    own = hm.choose_threshold(data=path)
    assert (own.threshold, own.costs) == (whole.threshold, {"fp": 20, "fn": "amount"})
    assert own.amount_rule.saving.low == pytest.approx(whole.amount_rule.saving.low)
    for options in ({"maximize": "f1"}, {"cost_fn": 9, "cost_fp": 2}):
        plain = hm.choose_threshold(data=frame, **options)
        assert hm.choose_threshold(data=path, **options).apparent == plain.apparent


def test_each_group_pays_its_own_amounts():
    frame = payments(1000)
    choice = hm.choose_threshold(data=frame, **PRICES, by="region")
    north = hm.choose_threshold(data=frame[frame.region == "north"], **PRICES)
    assert choice.threshold["north"] == north.threshold
    flagged = frame.score >= frame.region.map(dict(choice.threshold))
    assert choice.apparent["cost"].value == pytest.approx(cost_of(frame, flagged))
    assert "'amount' a miss" in str(choice)


def test_refusals(monkeypatch):
    frame = payments(300)
    with pytest.raises(InputError, match="cannot be certified"):
        hm.choose_threshold(data=frame, **PRICES, maximize="recall", where="cost<=9")
    monkeypatch.setattr(budget, "BUDGET", budget.Budget(rows=100))
    with pytest.raises(InputError, match="at most 100 rows"):
        hm.choose_threshold(data=frame, **PRICES)


def test_too_many_rows_are_refused_before_the_rest_is_read(monkeypatch, tmp_path):
    for part in range(3):
        payments(300, seed=part).to_csv(tmp_path / f"{part}.csv", index=False)
    payments(300).assign(amount="much").to_csv(tmp_path / "3.csv", index=False)
    monkeypatch.setattr(budget, "BUDGET", budget.Budget(rows=400))
    with pytest.raises(InputError, match="at most 400 rows"):
        hm.choose_threshold(data=tmp_path / "*.csv", **PRICES)


@pytest.mark.parametrize(("spread", "ships"), [(1.5, True), (0.01, False)])
def test_gates_read_what_is_to_be_shipped(spread, ships):
    gates = ["cost<=1000", "recall>=0.1"]
    choice = hm.choose_threshold(data=payments(spread=spread), **PRICES, require=gates)
    assert choice.amount_rule.ship == ships
    shipped = choice.amount_rule if ships else choice
    assert [check.value for check in choice.checks] == [
        shipped.expected[name].value for name in ("cost", "recall")
    ]
    assert ("under the rule" in choice.checks[0].message) == ships
