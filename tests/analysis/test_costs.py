import json

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm
from hitmiss import InputError
from hitmiss.counting import budget

SMALL = pd.DataFrame(
    [[1, 0.9, 100], [1, 0.2, 1000], [0, 0.6, 50], [0, 0.1, 70]] * 25,
    columns=["label", "score", "amount"],
)
PRICES = {"cost_fn": "amount", "cost_fp": 5}
TRUTH = ["spam"] * 4 + ["ok"] * 4 + ["urgent"] * 2
SAID = ["spam", "spam", "spam", "ok", "ok", "ok", "ok", "urgent", "urgent", "spam"]
MATRIX = {
    "ok": {"ok": 0, "spam": 5, "urgent": 2},
    "spam": {"ok": 1, "spam": 0, "urgent": 2},
    "urgent": {"ok": 10, "spam": 1200.5, "urgent": 0},
}
BY_MATRIX = (1 + 2 + 1200.5) / 10


def payments(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.random(rows) < 0.15
    old, new = (1 / (1 + np.exp(2 - skill * label - rng.normal(size=rows))) for skill in (2, 3.5))
    return pd.DataFrame(
        {
            "label": label.astype(int),
            "old": old,
            "new": new,
            "amount": rng.lognormal(4, 1, rows).round(2),
            "fee": rng.uniform(1, 9, rows).round(2),
            "w": rng.integers(1, 4, rows),
            "shop": rng.integers(60, size=rows),
            "region": rng.choice(["north", "south"], rows),
        }
    )


def paid(frame, score="old", threshold=0.5, fee=5):
    flagged = frame[score] >= threshold
    return np.where(frame.label == 1, ~flagged * frame.amount, flagged * fee)


def ends(estimate):
    return pytest.approx([estimate.value, estimate.low, estimate.high], rel=1e-9)


def test_a_miss_costs_its_amount():
    report = hm.evaluate(data=SMALL, **PRICES)
    assert report["cost"].low < report["cost"].value == 251.25 < report["cost"].high
    assert {name: each.value for name, each in report.costs.baselines.items()} == {
        "flag_nothing": 275,
        "flag_everything": 2.5,
    }
    assert report.costs.saving.value == -248.75
    assert report.findings[0].code == "costs_more_than_no_model"
    assert report.to_dict()["costs"]["prices"] == {"fp": 5, "fn": "amount"}
    for text in (str(report), report.to_markdown(), report.to_html()):
        assert "flag everything" in text


def test_numbers_columns_and_values_agree():
    frame = SMALL.assign(five=5)
    wanted = ends(hm.evaluate(data=frame, **PRICES)["cost"])
    values = {"y_score": frame.score, "cost_fn": frame.amount.tolist(), "cost_fp": np.int64(5)}
    for report in (
        hm.evaluate(data=frame, cost_fn="amount", cost_fp="five"),
        hm.evaluate(data=frame, cost_fn=frame.amount, cost_fp="5"),
        hm.evaluate(frame.label, **values),
    ):
        assert [report["cost"].value, report["cost"].low, report["cost"].high] == wanted
    assert hm.evaluate(data=SMALL, cost_fn="1,200.50")["cost"].value == (1200.5 + 1) / 4


def test_amounts_as_people_save_them(tmp_path):
    (path := tmp_path / "p.csv").write_text('label,score,amount\n1,0.2,"1,200.50"\n0,0.1,3\n')
    assert hm.evaluate(data=path, cost_fn="amount")["cost"].value == 600.25
    path.write_text("label;score;amount\n1;0,2;1.200,50\n0;0,1;3\n")
    assert hm.evaluate(data=path, cost_fn="amount")["cost"].value == 600.25


def test_weights_counts_slices_and_gates():
    frame = payments()
    costs, options = paid(frame), {"data": frame, "y_score": "old", **PRICES}
    weighted = hm.evaluate(**options, sample_weight="w", cluster="shop")["cost"]
    assert weighted.value == pytest.approx(np.average(costs, weights=frame.w))
    assert weighted.method.endswith("weighted, clustered")
    counted = hm.evaluate(**options, sample_weight="w", frequency_weights=True)["cost"]
    repeated = hm.evaluate(**options | {"data": frame.loc[frame.index.repeat(frame.w)]})["cost"]
    assert [counted.value, counted.low, counted.high] == ends(repeated)
    north = hm.evaluate(**options | {"data": frame[frame.region == "north"]})["cost"]
    gates = [f"cost[region=north].high<={north.high + step}" for step in (0.01, -0.01)]
    report = hm.evaluate(**options, by="region", require=gates)
    own = report.slices["region"]["north"].metrics["cost"]
    assert [own.value, own.low, own.high] == ends(north)
    assert [check.met for check in report.checks] == [True, False]


def test_no_answer_pays_the_dearest_price():
    report = hm.evaluate([1, 1, 0, 0], [1, None, None, 0], missing="wrong", cost_fn=20, cost_fp=4)
    assert report["cost"].value == 6
    said = [*SAID[:-2], None, "spam"]
    report = hm.evaluate(TRUTH, said, missing="wrong", cost_matrix=MATRIX, require="cost<=241")
    assert report.checks[0].value == pytest.approx(BY_MATRIX + 120.05)


def test_projected_and_adjusted():
    report = hm.evaluate(data=SMALL, **PRICES, prevalence=0.01, require="projected.cost<=8")
    assert report.projected.metrics["cost"].value == pytest.approx(0.01 * 500 + 0.99 * 2.5)
    assert report.passed
    partly = SMALL.assign(label=SMALL.label.mask((SMALL.index >= 40) & (SMALL.score < 0.5)))
    assert hm.evaluate(data=partly, **PRICES, missing="adjust")["cost"].value == pytest.approx(
        251.25
    )


@pytest.mark.parametrize("most_rows", [10**6, 500])
def test_tallies_add_up_and_are_saved(tmp_path, monkeypatch, most_rows):
    frame = payments()
    options = {"y_score": "old", "sample_weight": "w", "cluster": "shop", **PRICES}
    whole = hm.evaluate(data=frame, **options)["cost"]
    monkeypatch.setattr(budget, "BUDGET", budget.Budget(rows=most_rows))
    total = sum(hm.Tally(data=frame[start::3], **options) for start in (2, 0, 1))
    total.save(path := tmp_path / "all.tally")
    own = hm.evaluate(data=path, require="cost<=300")["cost"]
    assert [own.value, own.low, own.high] == ends(whole)
    dearer = np.average(paid(frame, fee=50), weights=frame.w)
    assert hm.evaluate(data=path, cost_fp=50)["cost"].value == pytest.approx(dearer)


def test_a_tally_is_priced_or_cut_afterwards():
    frame = payments()
    report = hm.evaluate(hm.Tally(data=frame, y_score="old", **PRICES), threshold=0.1)
    assert report["cost"].value == pytest.approx(paid(frame, threshold=0.1).mean())
    assert hm.evaluate(hm.Tally(TRUTH, SAID), cost_matrix=MATRIX)["cost"].value == BY_MATRIX
    with pytest.raises(InputError, match="count the rows again"):
        hm.evaluate(hm.Tally(data=SMALL), cost_fn="amount")
    with pytest.raises(InputError, match="cannot be added"):
        hm.Tally(data=SMALL, cost_fn="amount") + hm.Tally(data=SMALL)


def test_a_saved_report_opens_again(tmp_path):
    for report in (hm.evaluate(data=SMALL, **PRICES), hm.evaluate(TRUTH, SAID, cost_matrix=MATRIX)):
        (path := tmp_path / "report.json").write_text(json.dumps(report.to_dict()))
        assert hm.load(path).costs == report.costs


def test_a_saved_cost_can_be_gated(tmp_path):
    hm.evaluate(data=SMALL, **PRICES).save(path := tmp_path / "priced.json")
    checks = hm.load(path, require=["cost<=252", "cost<=251"]).checks
    assert [(check.met, check.value) for check in checks] == [(True, 251.25), (False, 251.25)]


def test_models_are_compared_on_cost(monkeypatch):
    frame = payments()
    found = hm.compare(data=frame, y_score=["old", "new"], **PRICES, require="delta.cost.high<0")
    change = found.differences["new"]["cost"]
    assert change.value == pytest.approx((paid(frame, "new") - paid(frame)).mean())
    assert (change.verdict, found.standings.metric, found.passed) == ("better", "cost", True)
    assert change.p_value < 0.001
    # Only one file has the amounts, and rows of labels share cells.
    monkeypatch.setattr("hitmiss.analysis.comparison.joint.MOST_ROWS", 10)
    files = {
        name: frame[["label", *extra]].assign(prediction=(frame[name] >= 0.5).astype(int))
        for name, extra in (("old", []), ("new", ["amount"]))
    }
    own = hm.compare(files=files, **PRICES).differences["new"]["cost"]
    assert [own.value, own.low, own.high] == ends(change)
    files["old"]["amount"] = frame.amount + 1
    with pytest.raises(InputError, match="the cost differs"):
        hm.compare(files=files, **PRICES)


def test_every_form_of_a_matrix_gives_one_cost(tmp_path):
    frame = pd.DataFrame(MATRIX).T.rename_axis(index="true")
    pairs = {(true, pred): cost for true, row in MATRIX.items() for pred, cost in row.items()}
    tables = {
        "rows.csv": frame,
        "remarks.csv": frame.assign(remarks="agreed", **{"": None}),
        "turned.csv": frame.T.rename_axis(index="predicted\\actual"),
        "prefixed.csv": frame.rename_axis(index=None).add_prefix("pred_"),
        "pairs.csv": pd.Series(pairs, name="cost").rename_axis(["true", "predicted"]),
        "labels.csv": pd.Series(pairs, name="cost").rename_axis(["label", "prediction"]),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / name)
    tables["last.csv"] = frame.reset_index().iloc[:, ::-1]
    tables["last.csv"].to_csv(tmp_path / "last.csv", index=False)
    inline = "urgent as spam=1,200.50, urgent->ok=10; * as urgent=2,ok as spam=5, * as *=1"
    forms = [MATRIX, pairs, frame, frame.T, frame.to_numpy(), inline, tmp_path / "costs.json"]
    forms[-1].write_text(json.dumps(MATRIX))
    forms += [json.dumps(MATRIX), json.dumps(frame.to_numpy().tolist())]
    for form in (*forms, *(tmp_path / name for name in tables)):
        report = hm.evaluate(TRUTH, SAID, cost_matrix=form)
        assert (report["cost"].value, report.costs.matrix) == (BY_MATRIX, MATRIX)
    assert report.costs.baselines["urgent"].value == 1.6
    order = ["urgent", "ok", "spam"]
    listed = hm.evaluate(TRUTH, SAID, labels=order, cost_matrix=frame.loc[order, order].to_numpy())
    assert listed["cost"].value == BY_MATRIX
    assert (
        hm.evaluate([0, 1, 2], [1, 0, 0], cost_matrix="0 as 1=6,1 as 0=3,2->*=0,* as *=1")["cost"]
        == 3
    )


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (pd.DataFrame(MATRIX), "whether its rows are the true class"),
        ("ok as spam=5", "'ok' for 'urgent' is missing"),
        ("okk as spam=5, * as *=1", "Did you mean 'ok'"),
        ("ok as spam=-5", "negative"),
        ("ok as spam=dear", "not a number"),
        ("ok as spam=", "missing"),
        ("ok as spam=1, ok as spam=2", "twice"),
        ("ok as *=1, * as spam=2, * as *=1", "two entries"),
        ("ok:spam=5", "TRUE as PREDICTED"),
        ("0,1;9,0", "neither a file nor an entry"),
        ([[0, 1], [1, 0]], "has 2 rows"),
        ([[0, 1, 2], [1, 0, 2]], "square"),
        ({"ok": 1}, "no pair"),
        ('{"ok": {"spam": 1, "spam": 2}}', "a key twice"),
        ("[[0, 1], [9", "as JSON"),
    ],
)
def test_a_bad_matrix(matrix, message):
    with pytest.raises(InputError, match=message):
        hm.evaluate(TRUTH, SAID, cost_matrix=matrix)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"amount": SMALL.amount - 60}, PRICES, "25 rows .* negative cost in 'amount'"),
        ({"amount": SMALL.amount.mask(SMALL.index == 3)}, PRICES, "no value in 'amount'"),
        ({"amount": "much"}, PRICES, "'much' is not a number"),
        ({}, {"cost_fn": "amout"}, "Did you mean 'amount'"),
        ({}, {"cost_fn": -1}, "negative"),
        ({}, {"cost_fn": float("nan")}, "missing"),
        ({}, {"cost_fn": "1,200"}, "decimal mark"),
        ({}, {"cost_fn": 0, "cost_fp": 0}, "both costs are 0"),
        ({"7": 1.5}, {"cost_fn": "7"}, "column:7"),
        ({}, {"cost_fn": 2, "cost_matrix": "* as *=1"}, "both say"),
        (
            {"label": SMALL.amount, "pred": SMALL.amount, "score": None},
            {"cost_fn": 2},
            "cost_matrix",
        ),
    ],
)
def test_a_bad_cost(change, options, message):
    with pytest.raises(InputError, match=message):
        hm.evaluate(data=SMALL.assign(**change).dropna(axis=1, how="all"), **options)


def test_known_counts_are_priced():
    assert hm.from_counts(tp=8, fp=10, fn=2, tn=80, cost_fn=50)["cost"] == pytest.approx(1.1)
    assert hm.from_matrix([[5, 1], [2, 2]], cost_matrix=[[0, 10], [1, 0]])["cost"] == 1.2
    with pytest.raises(InputError, match="no column"):
        hm.from_counts(tp=8, fp=10, fn=2, tn=80, cost_fn="amount")
    with pytest.raises(InputError, match="four cells"):
        hm.from_counts(tp=8, fp=10, cost_fn=5)


@pytest.mark.slow
def test_the_interval_holds_for_heavy_tailed_amounts():
    rng, held = np.random.default_rng(1), 0
    for _ in range(80):
        truth, amount = rng.random(600) < 0.1, rng.lognormal(0, 1.8, 600)
        found = hm.evaluate(truth, truth & (rng.random(600) < 0.7), cost_fn=amount)["cost"]
        held += found.low <= 0.1 * 0.3 * np.exp(1.8**2 / 2) <= found.high
    assert held >= 74


def test_one_mistake_settles_nothing():
    assert hm.evaluate([1], [0], cost_fn=5)["cost"].low < 1
