"""What a monitor says: of each alarm, of the state now, and of what it could not do."""

from collections.abc import Iterator, Sequence

from hitmiss.advice import option
from hitmiss.errors import counted, first_few, joined, quoted
from hitmiss.results.monitor import Alarm, Period
from hitmiss.results.parts import Finding

CAUSES = {"class_mix": "class mix", "score_mix": "score mix", "errors_within": "errors within them"}


def _slice(where: dict[str, str]) -> str:
    return "".join(f" where {c} is {quoted(v) if v else 'empty'}" for c, v in where.items())


def fallen(alarm: Alarm) -> str:
    subject = "expected " * alarm.expected + alarm.metric
    subject += "" if alarm.label is None else f" of {quoted(alarm.label)}"
    digits = next((n for n in range(3, 6) if alarm.reference - alarm.value >= 10 ** (1 - n)), 6)
    values = f"from {alarm.reference:.{digits}f} to {alarm.value:.{digits}f}"
    return f"{subject}{_slice(dict(alarm.where))} fell {values}"


def alarm_message(alarm: Alarm) -> str:
    text = fallen(alarm)
    text = f"{text[0].upper()}{text[1:]}"
    text += "." if alarm.since == alarm.period else f", over the periods from {alarm.since}."
    if alarm.expected:
        text += " That is all score mix: there are too few labels to show more."
    elif alarm.causes:
        parts = [(name, getattr(alarm.causes, key)) for key, name in CAUSES.items()]
        text += f" Parts: {', '.join(f'{n} {p:+z.3f}' for n, p in parts if p is not None)}."
    if alarm.moved_most:
        text += f" The fall is clearest{_slice(dict(alarm.moved_most))}."
    return text + (f" It cleared in the period of {alarm.cleared}." if alarm.cleared else "")


def verdict(state: str, since: str | None, alarms: Sequence[Alarm], every: str, lag: int) -> str:
    """`lag` is the number of periods at the end that could not be judged."""
    if state == "unknown":
        why = "none after the reference has the labels, clusters or probabilities for it"
        return f"No {every} can be judged yet: {why if lag else 'all are in the reference'}."
    late = f" The last {counted(lag, every).removeprefix('1 ')} could not be judged." * (lag > 0)
    if state == "alarm":
        first, *others = (alarm for alarm in alarms if not alarm.cleared)
        more = f", with {counted(len(others), 'other alarm')}" if others else ""
        return f"In alarm since {since}: {fallen(first)}{more}.{late}"
    if alarms:
        return f"Steady again since {since}, after {counted(len(alarms), 'alarm')}.{late}"
    return f"Steady since {since}: no fall from the reference has been shown.{late}"


def findings(periods: Sequence[Period], every: str, chosen: bool) -> Iterator[Finding]:
    """The reference was `chosen` by the user, or else by default."""
    if not chosen:
        first = counted(sum(period.status == "reference" for period in periods), every)
        message = f"The reference is the first {first}. Set it with {option('reference_until')}."
        yield Finding("reference_assumed", message, "note")
    if any(0 < period.labelled < period.rows for period in periods):
        yield Finding(
            "adjusted_for_unlabelled",
            f"Each {every}'s labelled rows are weighted to stand for all of its rows. This assumes "
            "that only the prediction, the score and the slices decided which were labelled.",
            "note",
        )
    blind = [
        period.start
        for period in periods
        if period.labelled and "no label among" in (period.metrics["accuracy"].reason or "")
    ]
    if blind:
        yield Finding(
            "stratum_unlabelled",
            f"In {counted(len(blind), every)}, last on {blind[-1]}, some kind of row has no label "
            "at all, so a fall in recall or accuracy could not be measured. Label a random sample.",
        )
    checked = [period for period in periods if period.scores_hold is not None]
    if failed := [period.start for period in checked if not period.scores_hold]:
        shown = joined(first_few(failed, 3))
        yield Finding(
            "scores_changed",
            f"The labels of {shown} do not fit what the scores meant on the reference, so "
            "expected metrics may mislead.",
        )
    if any(period.expected for period in periods):
        held = f"That held in {len(checked) - len(failed):,} of {counted(len(checked), every)}"
        yield Finding(
            "expected_assumes_calibration",
            "Expected metrics assume that the scores still mean what they did on the reference. "
            + (f"{held} with labels." if checked else "No later labels can check that yet."),
            "note",
        )
    if periods[-1].status == "filling":
        message = f"The last {every} is still filling, so only a gross fall in it gives an alarm."
        yield Finding("period_filling", message, "note")
