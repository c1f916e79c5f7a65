"""Checks that every engine has to pass."""

import pandas as pd
import pytest

import hitmiss as hm
from tests.tally.cases import assert_same


def assert_filters_and_census(spread):
    rows = pd.DataFrame({"id": [*range(100, 140)] * 2, "split": ["train"] * 40 + ["test"] * 40})
    rows = rows.assign(label=rows.id % 2, prediction=1, user=range(80))
    with pytest.raises(hm.InputError, match="40 repeated ids"):
        hm.evaluate(data=spread(rows.drop(columns="split"), 4))
    frame = spread(rows, 4)
    with pytest.raises(hm.InputError, match="40 training rows"):
        hm.evaluate(data=frame)
    found = hm.evaluate(data=frame, filter="split==test").to_dict()
    assert (found["rows"], found["filtered"]) == (40, 40)


def assert_same_costs(frame, rows):
    """Of a report, and of the threshold and the rule that are chosen for a column of amounts."""
    options = {"y_score": "p_spam", "cost_fn": "weight", "cost_fp": 0.5}
    there, here = (hm.evaluate("label", data=data, **options) for data in (frame, rows))
    assert there["cost"].to_dict() == pytest.approx(here["cost"].to_dict())
    there, here = (hm.choose_threshold("label", data=data, **options) for data in (frame, rows))
    assert there.threshold == here.threshold
    assert there.amount_rule.saving.to_dict() == pytest.approx(here.amount_rule.saving.to_dict())


def assert_same_families(spread, rows, partitions):
    spam = rows["p_spam"]
    label = rows["label"].where(rows["label"] == "ham", "spam." + rows["site"])
    scores = {"p_ham": 1 - spam, "p_spam.a": 0.7 * spam, "p_spam.b": 0.3 * spam}
    rows = rows.drop(columns="p_spam").assign(label=label, **scores)
    options = {"y_score": "p_*", "label_map": "spam.*=spam"}
    there, here = (hm.evaluate(data=data, **options) for data in (spread(rows, partitions), rows))
    assert_same(there, here)
    assert there.families == here.families
    assert here.families.within.value > 0
