"""A share has the same figures as a decimal and as a percentage."""

import numpy as np

import hitmiss as hm
from hitmiss.render.cells import Formatted, percent, show


def test_ties_round_alike_in_both_forms():
    for share in np.arange(3, 1998, 2) / 2000:
        wanted = f"{float(show(hm.Estimate(share), 3).text) * 100:.1f}"
        assert percent(share) == f"{wanted}%"
        shown = show(Formatted(share, share, share, percent=True), 3)
        assert (shown.text, shown.interval) == (f"{wanted}%", f"{wanted} to {wanted}")


def test_a_verdict_agrees_with_its_table():
    rate = hm.estimate_rate(y_pred=["pass"] * 1539 + ["fail"] * 461)
    assert rate.verdict.startswith("76.9%")
    assert "0.769 (" in str(rate)
    spans = hm.evaluate([["B-a"]] * 2000, [["B-a"]] * 1539 + [["O"]] * 461)
    assert "76.9%" in spans.verdict
