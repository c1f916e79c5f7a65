"""Every metric by name, and the family that gives it its statistics."""

import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from pkgutil import iter_modules

from hitmiss import formulas
from hitmiss.advice import option
from hitmiss.counting.tables import Evidence
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.formulas.averages import SUMMARIES, averaged
from hitmiss.formulas.metric import DEFINED, NUMBERED, Metric
from hitmiss.measures import calibration, decisions, losses, rankings, risks
from hitmiss.measures.family import Estimates, Family, Metrics
from hitmiss.measures.names import plain_name, usual_name
from hitmiss.measures.parity import PARITIES, SPELLINGS
from hitmiss.stats.design import Level

for module in iter_modules(formulas.__path__):  # importing a formula registers it
    import_module(f"hitmiss.formulas.{module.name}")

FAMILIES = (decisions.FAMILY, rankings.FAMILY, losses.FAMILY, calibration.FAMILY, risks.FAMILY)


def registered() -> dict[str, Metric]:
    """Every metric that has a name of its own, and then their averages."""
    plain = sorted(DEFINED.values(), key=lambda metric: metric.reads.value)
    return {m.name: m for m in plain + [averaged(m, way) for m in plain for way in m.averages]}


def find(name: str) -> Metric | None:
    """The metric of that name, which may be a numbered one: `macro_f0.5`, `net_benefit_5`."""
    # As scikit-learn names its functions and scorers: f1_score, f1_macro.
    name = re.sub(r"(.+)_(macro|micro|weighted|samples)$", r"\2_\1", usual_name(name))
    if point := re.fullmatch(r"(\w+)(_at_[^_]+_)(\w+)", name):  # sensitivity_at_90_specificity
        name = usual_name(point[1]) + point[2] + usual_name(point[3])
    if name in DEFINED:
        return DEFINED[name]
    for pattern, variant in NUMBERED.items():
        if (match := re.fullmatch(pattern, name)) and float(match[1]) > 0:
            return variant(float(match[1]))
    prefix, _, rest = name.partition("_")
    if prefix in SUMMARIES and (base := find(rest)) and prefix in base.averages:
        return averaged(base, prefix)
    return None


def lookup(name: str) -> Metric:
    """Like `find`, for a name that the user gave."""
    if found := find(name):
        return found
    if parity := SPELLINGS.get(plain_name(name)):
        raise InputError(
            f"{quoted(name)} is no metric of its own. {parity.summary}\n"
            f"A report on rows or a tally has it, for the groups of {option('by')}."
        )
    fix = nearest(name, [*registered(), *PARITIES])
    if top := re.fullmatch(r"(precision|recall)_?(?:@|at_?|(?:at_|in_)?top_?)[\d.,_%k]+", name):
        fix = f"Give a whole number of rows, from 1 up, as in {top[1]}_at_top_700."
    elif find(re.sub(r"(?<=_)[\d.]+%?(?=_|$)", "10", name)) and not name.startswith("top"):
        fix = "Its number is a percentage, such as 10 or 7.5. Under 1%, write it like 0.5pct."
    raise InputError(f"there is no metric called {quoted(name)}.\n{fix}")


def title_of(name: str) -> str:
    """A metric's name as people write it. A user's own is not in the registry."""
    metric = find(name)
    return metric.title if metric else name.replace("_", " ")


def family_of(metric: Metric) -> Family:
    return next(family for family in FAMILIES if metric.reads in family.tables)


def by_family(metrics: Metrics) -> Iterator[tuple[Family, Metrics]]:
    for family in FAMILIES:
        if own := [metric for metric in metrics if metric.reads in family.tables]:
            yield family, own


def needs_scores(metric: Metric) -> bool:
    """Whether the metric reads scores. If not, it reads predictions."""
    return family_of(metric).needs_scores


def of_one_class(metric: Metric) -> bool:
    """Whether each class has its own value of the metric."""
    return metric.reads is family_of(metric).class_table and not metric.average


def estimate_metrics(evidence: Evidence, metrics: Metrics, level: Level) -> Estimates:
    """Estimates by name. A metric of one class is of the positive class."""
    return estimate_slices([evidence], metrics, level)[0]


def estimate_slices(slices: Sequence[Evidence], metrics: Metrics, level: Level) -> list[Estimates]:
    """The same for slices of one model, which agree in whether they were adjusted."""
    found: list[Estimates] = [{} for _ in slices]
    for family, own in by_family(metrics):
        for estimates, more in zip(found, family.estimate(slices, own, level), strict=True):
            estimates |= more
    return [{metric.name: each[metric.name] for metric in metrics} for each in found]


def estimate_classes(evidence: Evidence, metrics: Metrics, level: Level) -> list[Estimates]:
    """For each class against the rest, estimates by name."""
    found: list[Estimates] = [{} for _ in evidence.labels]
    for family, own in by_family(metrics):
        assert family.by_class is not None
        for index, estimates in family.by_class(evidence, own, level).items():
            found[index] |= estimates
    return found
