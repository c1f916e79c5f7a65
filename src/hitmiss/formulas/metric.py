"""A metric: its formula, the table that the formula takes, and what is known of its values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from typing import Any, Literal

from hitmiss.formulas.arrays import Floats, Ratio

Average = Literal["macro", "micro", "weighted", "samples"]
OVER_CLASSES: tuple[Average, ...] = ("macro", "micro", "weighted")
Formula = Callable[..., Ratio | Floats]


class Reads(Enum):
    """The table that a formula takes. Leading axes are resamples or thresholds, and broadcast."""

    CLASS = auto()  # Counts of one class against the rest, entry by entry
    CLASSES = auto()  # Counts whose last axis is the classes
    LABEL_SETS = auto()  # RowCounts: each row's labels, right and wrong
    GRADES = auto()  # Grades: pairs of places on an ordered scale
    RANKING = auto()  # Ranking of one class above the rest
    RANKINGS = auto()  # Rankings, one a class, which can be iterated once
    FORECASTS = auto()  # Forecasts; the formula scores each row, and the metric is their mean
    STANDING = auto()  # Standing of each row's true class; the metric is a mean too
    RELIABILITY = auto()  # Reliability: probabilities, and how often they came true
    RISKS = auto()  # Risks: one class's probabilities, with what came true


@dataclass(frozen=True, eq=False)
class Metric:
    """A formula with its name and properties. Calling it gives the value."""

    name: str
    title: str
    formula: Formula
    summary: str
    reads: Reads
    undefined: str = "no row has any weight"  # why the value can be 0/0
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    ideal: float | None = None  # the best value, where that is at neither end
    proportion: bool = False  # it is successes over trials, each of them a sum over the rows
    symmetric: bool = False  # of two classes, it does not matter which is the positive one
    averages: tuple[Average, ...] = ()  # those that it has
    unpaired: str = ""  # why two models cannot be compared on it, and what to use instead
    base: "Metric | None" = None  # what an average is the average of
    average: Average | None = None
    parameter: float | None = None  # the beta of F-beta, the k of top-k
    variant_of: "Metric | None" = None  # the registered metric that this is, with another number

    @property
    def first(self) -> "Metric":
        """The registered metric whose methods it shares: `f1` for `f2`, and else itself."""
        return self.variant_of or self

    def __call__(self, table: Any, **options: Any) -> Floats:
        result = self.formula(table, **options)
        return result.value if isinstance(result, Ratio) else result

    def ratio(self, table: Any) -> Ratio:
        result = self.formula(table)
        if not isinstance(result, Ratio):
            raise TypeError(f"{self.name} is not a ratio")
        return result


DEFINED: dict[str, Metric] = {}
NUMBERED: dict[str, Callable[[float], Metric]] = {}  # by a pattern of names that hold a number


def metric(reads: Reads, *, title: str = "", **properties: Any) -> Callable[[Formula], Metric]:
    """Register a formula under its function's name, with its docstring as the summary."""

    def register(formula: Formula) -> Metric:
        name, summary = formula.__name__, (formula.__doc__ or "").partition("\n")[0]
        shown = title or name.replace("_", " ")
        DEFINED[name] = Metric(name, shown, formula, summary, reads, **properties)
        return DEFINED[name]

    return register


def numbered(base: Metric, name: str, title: str, summary: str, digits: str = r"\d{1,6}") -> None:
    """Register `base` for any number in place of `{}`. It is the formula's second argument."""

    @cache
    def variant(number: float) -> Metric:
        if number == base.parameter:
            return base
        own, shown, said = (text.format(f"{number:.12g}") for text in (name, title, summary))
        return replace(_with_number(base, number), name=own, title=shown, summary=said)

    NUMBERED[name.format(f"({digits})")] = variant


def _with_number(base: Metric, number: float) -> Metric:
    own = replace(base, parameter=number, variant_of=base)
    return replace(own, formula=lambda table: base.formula(table, number))


def in_percent(
    base: Metric,
    decimals: int = 4,
    whole: bool = True,
    span: Callable[[float], tuple[float, float]] | None = None,
) -> None:
    """Register `base`, whose name holds a percentage, for any other; for 100 only if `whole`.

    A bare 0.1 could be meant as a share, so under 1% a name has to say `0.1pct`.
    """
    usual = f"{base.parameter:g}"

    @cache
    def variant(number: float) -> Metric:
        if number == base.parameter:
            return base
        return replace(
            _with_number(base, number),
            name=base.name.replace(usual, f"{number:g}" + "pct" * (number < 1)),
            title=base.title.replace(usual, f"{number:g}"),
            summary=base.summary.replace(f"{usual}%", f"{number:g}%"),
            range=span(number) if span else base.range,
        )

    fraction = rf"\.\d{{1,{decimals}}}"
    digits = rf"[1-9]\d?(?:{fraction})?|0{fraction}(?=pct)" + "|100" * whole
    NUMBERED[base.name.replace(usual, f"({digits})(?:pct)?")] = variant
