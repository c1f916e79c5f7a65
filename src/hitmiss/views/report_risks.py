"""Whether a report's probabilities are right, and whether acting on them pays."""

from collections.abc import Sequence

from hitmiss.measures.registry import title_of
from hitmiss.render.cells import show
from hitmiss.render.document import Axis, LineChart, Series
from hitmiss.results.curves import Calibration, Curve
from hitmiss.results.report import Report
from hitmiss.views.common import guide, level

FITS = {
    "calibration_slope": "slope",
    "calibration_intercept": "intercept",
    "observed_expected": "observed/expected",
}


def calibration_fit(report: Report) -> str:
    """The slope, intercept and observed/expected in a sentence, if the report has any."""
    found = [
        f"{word} {show(report.metrics[name])}"
        for name, word in FITS.items()
        if name in report.metrics
    ]
    return f"Calibration: {', '.join(found)}." if found else ""


def banded(name: str, curve: Curve) -> Series:
    return Series(name, curve.x, curve.y, curve.low, curve.high)


def calibration_chart(report: Report, calibration: Calibration) -> LineChart:
    curve, smooth, p_value = calibration.curve, calibration.smooth, calibration.p_value
    words = (
        f"On the diagonal, the probabilities of {calibration.of} come true as often as they say."
    )
    if error := report.metrics.get("ece"):
        words += f" The {title_of('ece')} is {show(error)}."
    if p_value is not None:
        shown = p_value < 1 - report.provenance.confidence
        p_text = "p<0.001" if p_value < 0.001 else f"p={p_value:.3f}"
        words += f" The gap is {'more than' if shown else 'no more than'} chance allows ({p_text})."
    lines = [
        Series("groups" if smooth else "model", curve.x, curve.y, curve.low, curve.high, "dots")
    ]
    lines += [banded("smoothed", smooth)] if smooth else []
    return reliability_chart("Calibration", words, lines)


def reliability_chart(title: str, words: str, lines: Sequence[Series]) -> LineChart:
    # The risks of a rare event would all lie in one corner.
    most = max(value or 0 for line in lines for value in (*line.x, *line.y))
    span = (0, 1.5 * most if 0 < most < 0.3 else 1)
    return LineChart(
        Axis("predicted probability", span),
        Axis("share that came true", span),
        [*lines, guide("perfect")],
        kind="calibration",
        title=title,
        description=words,
    )


def decision_chart(report: Report, calibration: Calibration, curve: Curve) -> LineChart:
    share = calibration.prevalence
    everyone = [share - (1 - share) * risk / (1 - risk) for risk in curve.x if risk is not None]
    words = (
        f"Flagging a row once the probability of {calibration.of} reaches a risk: catches per row, "
        "less false alarms at that risk's odds. It is of use where it lies above both guides."
    )
    return LineChart(
        Axis("risk threshold", (0, curve.x[-1] or 1)),
        Axis("net benefit", (-share / 5, share * 1.25)),
        [
            banded("model", curve),
            Series("flag all", curve.x, everyone, style="guide"),
            Series("flag none", (0, 1), (0, 0), style="faint"),
        ],
        kind="decision",
        title="Decision curve",
        description=words
        + f" The band is a {level(report.provenance)} interval." * bool(curve.low),
    )
