"""A choice of threshold in sentences."""

from collections.abc import Iterator, Mapping, Sequence

from hitmiss.advice import option
from hitmiss.analysis.thresholds.attainable import Blame
from hitmiss.analysis.thresholds.goal import HIGH_THRESHOLD, LOW_THRESHOLD, Goal, shortfall
from hitmiss.errors import joined
from hitmiss.estimate import Estimate
from hitmiss.formulas.counts import Counts
from hitmiss.results.parts import Finding


def _limits(goal: Goal) -> str:
    return joined([constraint.text for constraint in goal.constraints])


def _there(goal: Goal) -> str:
    return f" with {goal.prevalence * 100:.6g}% positives" if goal.prevalence else ""


def chosen(
    goal: Goal, threshold: float, expected: Mapping[str, Estimate], confidence: float | None
) -> str:
    """`confidence` is that at which the constraints were certified, if they were."""
    number, title = repr(threshold).removesuffix(".0"), goal.objective.title
    if not goal.constraints:
        words = f"Use the threshold {number} for the {goal}."
    elif confidence is None:
        words = f"The threshold {number} meets {_limits(goal)} on these rows, but is not certified."
    else:
        words = f"Use the threshold {number}: {_limits(goal)} holds with "
        words += f"{confidence * 100:g}% confidence."
    estimate = expected[goal.objective.name]
    if estimate.value is None:
        return words
    return f"{words} On new rows{_there(goal)}, expect {title} of {estimate}."


def flags_nothing(goal: Goal, threshold: float, top: Counts, certified: bool) -> str:
    """`top` are the counts if the rows with the highest score were flagged."""
    words = f"Flag nothing, as the threshold {threshold:.12g} does"
    if not (goal.constraints and shortfall(goal.floors, top).item()):
        way = "that flags a row" + " and can be certified" * certified
        return f"{words}: no threshold {way} does better for the {goal}."
    share = float((top.flagged / top.total).item())
    return (
        f"{words}. The fewest rows that a threshold can flag are the {share * 100:.3g}% that have "
        f"the highest score, and those already break {_limits(goal)}."
    )


def refused(goal: Goal, reachable: bool) -> str:
    """`goal` has only the limits at fault, and is `reachable` if these rows meet them."""
    limits = _limits(goal) + _there(goal)
    if reachable:
        return f"These rows cannot show that any threshold meets {limits}."
    return f"No threshold meets {limits}, even on these rows."


def attainable(goal: Goal, blamed: Sequence[Blame], certified: bool) -> str:
    """The sentences that follow: what could be asked in place of the limits at fault."""
    clash = bool(blamed) and all(each.alone for each in blamed)
    instead = [
        f"{limit.name}{limit.sign}{each.attainable:.12g}"
        for limit, each in zip(goal.constraints, blamed, strict=False)
        if each.at_fault and each.attainable is not None
    ]
    words = " Each can be met alone, but they clash." * (clash and len(blamed) > 1)
    if not instead:
        return words
    which = joined(instead, "or") if clash or not instead[1:] else f"{joined(instead)}, each alone"
    kept = len(blamed) > 1 and any(each.alone for each in blamed)
    lead = "Keeping the rest, the" if kept else "The"
    return f"{words} {lead} most that can be {'certified' if certified else 'met'} is {which}."


def remedy(rows: int, needed: int | None, reachable: bool, withheld: str | None) -> Finding:
    """What it would take to meet the limits as they are."""
    if not reachable:
        message = "Unless these rows were unlucky, it takes a better model or a looser limit."
        return Finding("constraint_unreachable", message)
    if withheld:
        why = f"Nothing can be certified, because {withheld}"
    elif needed:
        why = f"If the results held up, it would take about {needed:,} rows, not {rows:,}"
    else:
        why = "The limit is met with nothing to spare, so no number of rows would certify it"
    message = (
        f"{why}; {option('point_estimate', True)} gives a threshold that meets it on these rows "
        "alone."
    )
    return Finding("cannot_certify", message)


def cautions(goal: Goal, counts: Counts, certified: bool) -> Iterator[Finding]:
    """`counts` are those at the chosen threshold."""
    if goal.constraints and not certified:
        yield Finding(
            "not_certified",
            "This is a point estimate: a limit that is only just met here fails on new rows about "
            "as often as it holds.",
        )
    flagged, cleared = counts.flagged.item(), (counts.fn + counts.tn).item()
    if not flagged or not cleared:
        yield Finding(
            "trivial_threshold",
            f"The threshold flags {'every' if flagged else 'no'} row, so for this goal the scores "
            "add nothing.",
        )
    elif not goal.constraints and goal.objective.name in LOW_THRESHOLD | HIGH_THRESHOLD:
        other = "precision>=0.9" if goal.objective.name in LOW_THRESHOLD else "recall>=0.9"
        yield Finding(
            "one_sided_goal",
            f"The {goal} ignores one kind of mistake; limit that with a constraint such as "
            f"{option('where', other)}.",
        )
