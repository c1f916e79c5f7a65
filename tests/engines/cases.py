"""Checks that every engine has to pass."""

import pandas as pd
import pytest

import hitmiss as hm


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
