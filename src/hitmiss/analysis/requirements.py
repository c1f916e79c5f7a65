"""Gates such as `f1>=0.9`, `recall.low>=0.8`, `fpr[race=*]<=0.4` and `rows==5000`."""

import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hitmiss.errors import InputError, counted, first_few, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.averages import averaged
from hitmiss.formulas.custom import check_scale_free, custom_metric
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import find, lookup
from hitmiss.results.parts import Check
from hitmiss.schema.checks import has_many
from hitmiss.schema.transforms.filters import ORDERS

SIZES = ("rows", "answered")
EVERY = "*"  # class, or slice
TOLD = 5  # failures that a message spells out
COMPARISONS = {**ORDERS, "==": operator.eq, "!=": operator.ne}
SYNTAX = re.compile(
    r"\s*(?P<name>[\w.+'/-]+?(?: [\w.+'/-]+?)*?)"
    r"(?:\[(?P<label>.+)\])?(?:\.(?P<bound>low|high|value))?\s*"
    r"(?P<sign>[<>=!]=|[<>])\s*(?P<limit>[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(?P<percent>%?)\s*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Requirement:
    """A metric, one end of its interval or a number of rows, compared with a limit."""

    text: str
    name: str
    metric: Metric | None  # None for a number of rows
    label: str | None  # the class, if one is named
    bound: str  # value, low or high
    sign: str
    limit: float
    where: tuple[str, str] | None = None  # the column and value of a slice, if one is named

    def check(self, estimate: Estimate) -> Check:
        """An undefined value or a withheld interval meets no requirement."""
        value = getattr(estimate, self.bound)
        subject = self.name + ("" if self.label is None else f" of {quoted(self.label)}")
        if self.where is not None:
            subject += (
                f" where {self.where[0]} is {quoted(self.where[1]) if self.where[1] else 'empty'}"
            )
        if self.bound != "value":
            subject = f"the {'lower' if self.bound == 'low' else 'upper'} bound of {subject}"
        subject = f"{self.text}, since {subject}"
        if value is None and estimate.infinite:
            met = COMPARISONS[self.sign](math.inf, self.limit)
            return Check(self.text, None, met, f"{subject} is infinite: {estimate.reason}")
        if value is None:
            return Check(self.text, None, False, f"{subject} is undefined: {estimate.reason}")
        # A mean that is 0.8 on paper can be one step of floating point below it.
        on_limit = self.metric is not None and math.isclose(value, self.limit, rel_tol=1e-13)
        met = COMPARISONS[self.sign](self.limit if on_limit else value, self.limit)
        shown = f"{value:,.0f}" if self.metric is None else f"{value:.4g}"
        if self.metric is not None and not on_limit and float(shown) == self.limit:
            shown = f"{value:.12g}"
        return Check(self.text, value, bool(met), f"{subject} is {shown}")


def all_of(requirement: Requirement, checks: Sequence[Check]) -> Check:
    """One outcome for a requirement on several classes or slices. Its value is the worst."""
    if len(checks) == 1:
        return checks[0]
    sign = -1 if requirement.sign.startswith("<") else 1
    ranked = sorted(checks, key=lambda c: (c.met, c.value is not None, sign * (c.value or 0)))
    opening = f"{requirement.text}, since "
    failed = [check.message.removeprefix(opening) for check in ranked if not check.met]
    if not failed:
        return replace(ranked[0], message=f"{ranked[0].message}, the closest of {len(checks):,}")
    share = f"{len(failed):,} of {len(checks):,} fail{'s' * (len(failed) == 1)}"
    return replace(ranked[0], message=f"{opening}{share}: {'; '.join(first_few(failed, TOLD))}")


def with_refusals(check: Check, rows: int) -> Check:
    """The check, saying that it read these rows as answered wrongly."""
    note = f", with wrong answers for {counted(rows, 'unanswered row')}"
    note = note if rows else ", counting the classes that have no rows"
    return check if check.value is None else replace(check, message=check.message + note)


def check_both(requirement: Requirement, reported: Estimate, worst: Estimate, rows: int) -> Check:
    """`worst` has wrong answers for the `rows` that got none. Both have to meet the requirement."""
    plain, strict = requirement.check(reported), requirement.check(worst)
    if plain.message == strict.message or (strict.met and not plain.met):
        return plain
    return with_refusals(strict, rows)


def parse(text: str, own: Mapping[str, Metric] | None = None) -> Requirement:
    """`own` are further metrics that the command at hand has, by name."""
    found = SYNTAX.fullmatch(text)
    if found is None:
        raise InputError(
            f"cannot read the requirement {quoted(text)}.\nWrite it like 'f1>=0.9', "
            "'recall.low>=0.8' or 'rows==5000', in quotes, so that the shell leaves > alone."
        )
    name, bound = found["name"].lower(), (found["bound"] or "value").lower()
    metric = None if name in SIZES else (own or {}).get(name) or lookup(name)
    if metric is None and ("=" not in (found["label"] or "=") or bound != "value"):
        raise InputError(f"{name} is a plain count.\nWrite it like '{name}>=1000'.")
    limit = float(found["limit"]) / (100 if found["percent"] else 1)
    if metric is not None and limit > 1 == metric.range[1]:
        share = f"{limit / 100:g} or {limit:g}%" if limit <= 100 else "a number from 0 to 1"
        raise InputError(
            f"the limit in {quoted(text)} is above 1, which {metric.name} never is.\n"
            f"Write a share as {share}."
        )
    name = metric.name if metric else name
    return Requirement(text.strip(), name, metric, found["label"], bound, found["sign"], limit)


def several(texts: str | Iterable[str] | None) -> list[str]:
    """An option that takes one text or many."""
    given = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    for text in given:
        if texts is not None and not isinstance(text, str):
            raise InputError(
                f"a metric or a requirement was given as a {type(text).__name__}.\n"
                "Write it as text, such as 'f1' or 'f1>=0.9'."
            )
    return [text for text in given if text is not None]


def asked_metrics(given: Any) -> tuple[list[str], dict[str, Metric]]:
    """The names in `metrics=`, and those that are the user's own, with their averages."""
    names, own = [], dict[str, Metric]()
    for item in given if has_many(given) else [given]:
        if not callable(item):
            names += [name for text in several(item) for name in text.split(",")]
            continue
        check_scale_free(metric := custom_metric(item))
        if metric.name in (*own, *SIZES) or find(metric.name):
            raise InputError(
                f"there is already a metric called {quoted(metric.name)}.\n"
                "Give your function a name of its own."
            )
        names.append(metric.name)
        own |= {m.name: m for m in (metric, *(averaged(metric, way) for way in metric.averages))}
    return names, own


def parse_all(
    texts: str | Iterable[str] | None, own: Mapping[str, Metric] | None = None
) -> tuple[Requirement, ...]:
    return tuple(parse(text, own) for text in several(texts))
