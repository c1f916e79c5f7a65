"""From the tests of several challengers to differences with verdicts."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist

from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Evidence
from hitmiss.estimate import Difference
from hitmiss.formulas.metric import Metric
from hitmiss.measures.family import Contrasts
from hitmiss.measures.registry import by_family
from hitmiss.measures.risks.paired import AboutIdeal
from hitmiss.stats import design
from hitmiss.stats.contrasts import Contrast
from hitmiss.stats.design import Level
from hitmiss.stats.multiplicity import holm, holm_alphas
from hitmiss.stats.runs import AcrossRuns

POWER = 0.8
MOST_NEEDED = 10**12  # past this, a number of rows says no more than "never"

Challenge = tuple[Evidence, Sequence[Metric]]


def _largest_error(gap: float, critical: float, margin: float) -> float:
    """By bisection: the standard error at which a true `gap` gets a verdict with `POWER`."""

    def decides(error: float) -> bool:
        seen = NormalDist(gap, error).cdf
        # Between these sizes, of either sign, a difference is neither within the margin nor shown.
        near, far = max(margin - critical * error, 0), critical * error
        return seen(far) - seen(near) + seen(-near) - seen(-far) < 1 - POWER

    return design.last_true(decides, 0, max(gap, margin) / critical, 60)


def rows_needed(contrast: Contrast, rows: float, alpha: float, margin: float | None) -> int | None:
    """How many rows in all would likely give a verdict, if the difference is what it seems."""
    if not (contrast.value or margin):
        return None
    critical = design.normal_critical(1 - alpha)
    if not (allowed := _largest_error(abs(contrast.value), critical, margin or 0) ** 2):
        return None
    # With k times the rows, the variance is seen / k + unseen / k^2.
    seen, unseen = contrast.variance, 2 * contrast.step**2
    times = (seen + math.sqrt(seen**2 + 4 * allowed * unseen)) / (2 * allowed)
    needed = math.ceil(min(rows * max(times, 1.5), MOST_NEEDED))
    return design.rounded_up(needed) if needed < MOST_NEEDED else None


def _judged(
    metric: Metric, contrast: Contrast, p: float, alpha: float, margin: float | None, rows: float
) -> Difference:
    value, span = contrast.value, metric.range[1] - metric.range[0]
    low, high = contrast.bounds(alpha)
    low, high = max(min(low, value), -span), min(max(high, value), span)
    verdict, needed = "inconclusive", None
    if margin is not None and -margin <= low and high <= margin:
        verdict = "equivalent"
    elif low > 0 or high < 0:
        rise = metric.higher_is_better if metric.ideal is None else None
        rise = contrast.rise_is_better(alpha) if isinstance(contrast, AboutIdeal) else rise
        verdict = "different" if rise is None else "better" if (low > 0) == rise else "worse"
    elif not isinstance(contrast, AcrossRuns):  # which more rows alone might never settle
        needed = rows_needed(contrast, rows, alpha, margin)
    return Difference(value, low, high, contrast.method, None, p, verdict, needed)


def paired_tests(old: Evidence, challenge: Challenge, mass: Mass, level: Level) -> Contrasts:
    """The challenger minus `old`, by metric."""
    new, metrics = challenge
    tests = (family.contrasts(old, new, own, level.seed) for family, own in by_family(metrics))
    found = {name: test for own in tests for name, test in own.items()}
    if not level.textbook(mass):
        return found
    return {
        name: test and test.published(level.intervals == "exact") for name, test in found.items()
    }


def differences(
    reference: Evidence,
    challengers: Mapping[str, Challenge],
    mass: Mass,
    level: Level,
    margin: float | None = None,
) -> dict[str, dict[str, Difference]]:
    """Each challenger minus the reference, by metric, with Holm's correction across challengers.

    Every table has one cell for each row of `mass`, or for each of those that have scores.
    """
    tests = {name: paired_tests(reference, each, mass, level) for name, each in challengers.items()}
    return verdicts(
        tests, {name: own for name, (_, own) in challengers.items()}, mass, level, margin
    )


def verdicts(
    tests: Mapping[str, Contrasts],
    metrics: Mapping[str, Sequence[Metric]],
    mass: Mass,
    level: Level,
    margin: float | None,
) -> dict[str, dict[str, Difference]]:
    """The differences that these tests show, by challenger and metric."""
    reason, rows = design.withheld(mass), float(mass.rows.sum())
    found = {
        name: {metric.name: Difference(None, reason=metric.undefined) for metric in own}
        for name, own in metrics.items()
    }
    for metric in {m.name: m for own in metrics.values() for m in own}.values():
        made = {name: test for name, own in tests.items() if (test := own.get(metric.name))}
        raw = [test.p_value for test in made.values()]
        levels = zip(
            holm(raw).tolist(), holm_alphas(raw, 1 - level.confidence).tolist(), strict=True
        )
        for (name, test), (p, alpha) in zip(made.items(), levels, strict=True):
            found[name][metric.name] = (
                Difference(test.value, reason=reason)
                if reason
                else _judged(metric, test, p, alpha, margin, rows)
            )
    return found
