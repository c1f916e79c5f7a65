"""Metrics as their formulas, with a result's own counts in them."""

import ast
import math
import operator
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from hitmiss.estimate import Estimate
from hitmiss.measures.glossary import entry
from hitmiss.measures.registry import find, title_of
from hitmiss.results.base import Result
from hitmiss.results.report import Report

if TYPE_CHECKING:
    from hitmiss.results.abstention import Abstention
    from hitmiss.results.label_thresholds import LabelThresholds
    from hitmiss.results.partial import PartialReport
    from hitmiss.results.threshold import ThresholdChoice

Terms = Mapping[str, float | list[float]]  # a list is written out as a sum, or a product

MOST_TERMS = 12
_SIGNS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_BLANKS = {"FN": "unanswered positives", "FP": "unanswered negatives"}
_MANY_CLASS_MCC = (
    "(right * rows - sum of true * predicted) / "
    "sqrt((rows^2 - sum of true^2) * (rows^2 - sum of predicted^2))"
)
BAYES = {
    "precision": "recall * prevalence / (recall * prevalence + FPR * (1 - prevalence))",
    "npv": "specificity * (1 - prevalence) / (specificity * (1 - prevalence) + FNR * prevalence)",
}
ABSTAINING = {
    "coverage": "answered / rows",
    "accuracy": "right / answered",
    "error_rate": "wrong / answered",
}
# Where no cell is known.
BY_RATES = {
    "f1": "2 * precision * recall / (precision + recall)",
    "precision": BAYES["precision"],
    "npv": BAYES["npv"],
    "accuracy": "recall * prevalence + specificity * (1 - prevalence)",
    "balanced_accuracy": "(recall + specificity) / 2",
    "specificity": "1 - FPR",
    "fpr": "1 - specificity",
    "fnr": "1 - recall",
    "fdr": "1 - precision",
    "youden": "recall + specificity - 1",
    "positive_likelihood_ratio": "recall / (1 - specificity)",
    "negative_likelihood_ratio": "(1 - recall) / specificity",
}


class Working(NamedTuple):
    """How one number came about: `title` = each of `steps` = `estimate`."""

    title: str
    steps: list[str]
    estimate: Estimate
    headline: bool


def _value(node: ast.expr) -> float:
    """Of arithmetic on numbers. A name that is left in it is a ValueError."""
    match node:
        case ast.BinOp(left, sign, right):
            return float(_SIGNS[type(sign)](_value(left), _value(right)))
        case ast.Call(ast.Name("sqrt"), [inner]):
            return math.sqrt(_value(inner))
    return float(ast.literal_eval(node))


def _figure(number: float) -> str:
    if float(number).is_integer():
        return f"{number:,.0f}"
    return f"{number:,.1f}" if abs(number) >= 1000 else f"{number:.4g}"


def _filled(formula: str, terms: Terms, write: Any) -> str:
    def term(found: re.Match[str]) -> str:
        value, product = terms[found[0]], found[0].startswith("product")
        if not isinstance(value, list):
            return str(write(value))
        if len(value) > MOST_TERMS:
            return str(write(math.prod(value) if product else sum(value)))
        return " * ".join(map(write, value)) if product else f"({' + '.join(map(write, value))})"

    names = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    return re.sub(names, term, formula) if names else formula


def steps(formula: str, terms: Terms, estimate: Estimate) -> list[str]:
    """The formula, and then the same in numbers, but only if those come to the estimate."""
    cells = {k: f"({k} + {blank})" if terms.get(blank) else k for k, blank in _BLANKS.items()}
    formula = formula.format(**cells)
    try:
        exact = _filled(formula, terms, lambda number: repr(float(number))).replace("^", "**")
        agrees = math.isclose(_value(ast.parse(exact, mode="eval").body), estimate, abs_tol=1e-9)
    except ZeroDivisionError:
        agrees = estimate.value is None
    except (SyntaxError, ValueError, KeyError):
        agrees = False
    return [formula, _filled(formula, terms, _figure)] if agrees else [formula]


def _of_cells(counts: Mapping[str, float]) -> dict[str, Any]:
    return {cell.upper(): counts[cell] for cell in ("tp", "fp", "fn", "tn") if cell in counts}


def _of_classes(hits: list[float], true: list[float], predicted: list[float]) -> dict[str, Any]:
    rows, right = sum(true), sum(hits)
    recalls = [tp / support for tp, support in zip(hits, true, strict=True) if support]
    by_chance = sum(map(operator.mul, true, predicted))
    return {
        "right": right,
        "wrong": rows - right,
        "rows": rows,
        "classes": len(recalls),
        "rows of the commonest class": max(true),
        "sum of the classes' recalls": recalls,
        "product of the classes' recalls": recalls,
        "accuracy": right / (rows or 1),
        "chance agreement": by_chance / (rows or 1) ** 2,
        "sum of true * predicted": by_chance,
        "sum of true^2": sum(n * n for n in true),
        "sum of predicted^2": sum(n * n for n in predicted),
    }


def cell_terms(counts: Mapping[str, float]) -> Terms:
    """From some or all of tp, fp, fn and tn."""
    terms = _of_cells(counts)
    if len(terms) == 4:
        tp, fp, fn, tn = terms.values()
        terms |= _of_classes([tp, tn], [tp + fn, tn + fp], [tp + fp, tn + fn])
    return terms


def _count_terms(report: Report) -> Terms:
    parts = list(report.classes.values())
    if not all(part.counts for part in parts):
        return {}
    true, hits = [part.support for part in parts], [part.counts["tp"] for part in parts]
    terms = _of_classes(hits, true, [part.counts["tp"] + part.counts["fp"] for part in parts])
    if report.positive is not None:
        blank = report.no_answer.get(report.positive, 0)
        terms |= _of_cells(report.classes[report.positive].counts)
        terms |= {_BLANKS["FN"]: blank, _BLANKS["FP"]: sum(report.no_answer.values()) - blank}
    return terms


def _average_terms(report: Report, name: str, title: str) -> Terms:
    parts = [part for part in report.classes.values() if name in part.metrics]
    if not parts:  # only the average was asked for
        return {}
    # A class that has rows and was never predicted counts as 0.
    counted = [part for part in parts if part.support] or parts
    values = [part[name].value or 0 for part in counted]
    return {
        f"sum of each class's {title}": values,
        f"sum of each class's support * {title}": [
            value * part.support for value, part in zip(values, counted, strict=True)
        ],
        "classes": len(counted),
        "total support": sum(part.support for part in counted),
    }


def _pooled_terms(report: Report) -> Terms:
    cells = [_of_cells(part.counts) for part in report.classes.values()]
    pooled = {cell: sum(own[cell] for own in cells) for cell in cells[0]}
    return pooled | {_BLANKS["FN"]: sum(report.no_answer.values())}


def _row_terms(report: Report, name: str, value: float) -> Terms:
    """For a mean over rows or pairs, whose sum is that mean times their number."""
    gaps = any(finding.code == "rows_unanswered" for finding in report.findings)
    if gaps or report.provenance.weights == "sampling" or report.labelled is not None:
        return {}
    if name in ("roc_auc", "average_precision"):
        side = report.positive if report.positive is not None else report.labels[-1]
        positives = report.classes[side].support
        negatives = report.rows - positives
        return {
            "positives": positives,
            "negatives": negatives,
            "pairs in the right order": round(value * positives * negatives, 6),
            "sum of the precision at each positive": value * positives,
        }
    terms: dict[str, float] = {"rows": report.rows, "labels": len(report.labels)}
    sums = [
        "sum of the costs",
        "rows with every label right",
        "rows with the truth among the top scores",
    ]
    if report.task != "multilabel":
        sums += ["sum of -ln(probability of the truth)", "sum of squared errors"]
    terms["wrong decisions"] = round(value * report.rows * len(report.labels), 9)
    return terms | dict.fromkeys(sums, round(value * report.rows, 9))


def _of_report(report: Report, owner: str = "") -> list[Working]:
    counts, found = _count_terms(report), []
    for name, estimate in report.metrics.items():
        if (metric := find(name)) is None or not (formula := entry(metric).formula):
            continue
        terms = counts
        if name == "cost" and report.costs:
            formula = "sum of the costs / rows"
        if metric.average == "micro" or name.startswith("span_"):
            terms = _pooled_terms(report)
        elif metric.average and metric.base:
            terms = _average_terms(report, metric.base.name, metric.base.title)
        elif name == "mcc" and len(report.labels) > 2:
            formula = _MANY_CLASS_MCC
        elif not re.search("TP|TN|^right|^wrong / |class|chance", formula):
            terms = {} if estimate.value is None else _row_terms(report, name, estimate.value)
        shown = steps(formula, terms, estimate)
        found.append(Working(metric.title + owner, shown, estimate, name in report.headline))
    found.sort(key=lambda working: _place(report, working))
    if report.projected:
        found[:0] = by_bayes(report.metrics, report.projected.prevalence, report.projected.metrics)
    return found


def _place(report: Report, working: Working) -> int:
    leading = [id(report.metrics.get(name)) for name in report.headline]
    return leading.index(id(working.estimate)) if working.headline else len(leading)


def by_bayes(
    measured: Mapping[str, Estimate], prevalence: float, projected: Mapping[str, Estimate]
) -> list[Working]:
    """The predictive values at a prevalence."""
    names = {"recall": "recall", "specificity": "specificity", "FPR": "fpr", "FNR": "fnr"}
    terms = {term: float(measured[name]) for term, name in names.items() if name in measured}
    return [
        Working(
            f"{name.replace('npv', 'NPV')} at {prevalence * 100:g}%",
            steps(formula, terms | {"prevalence": prevalence}, projected[name]),
            projected[name],
            headline=True,
        )
        for name, formula in BAYES.items()
        if name in projected
    ]


def _of_threshold(choice: "ThresholdChoice") -> list[Working]:
    terms, found = cell_terms(choice.counts or {}), []
    for name, estimate in choice.apparent.items():
        if (metric := find(name)) and (formula := entry(metric).formula):
            if name == "cost" and choice.costs:
                if any(isinstance(price, str) for price in choice.costs.values()):
                    continue
                prices = f"{choice.costs['fp']:.12g} * FP + {choice.costs['fn']:.12g} * FN"
                formula = f"({prices}) / rows"
            # At another prevalence, these counts are not those behind every number.
            if len(shown := steps(formula, terms, estimate)) > 1:
                found.append(Working(metric.title, shown, estimate, name in choice.headline))
    return found


def _of_abstention(choice: "Abstention") -> list[Working]:
    here, terms = choice.apparent, {}
    if here and choice.provenance.weights != "sampling":
        answered = round(float(here["coverage"]) * choice.rows, 6)
        right = round((here["accuracy"].value or 0) * answered, 6)
        terms = {"rows": choice.rows, "answered": answered, "right": right}
        terms["wrong"] = answered - right
    return [
        Working(f"{name.replace('_', ' ')} here", steps(formula, terms, own), own, headline=True)
        for name, formula in ABSTAINING.items()
        if (own := here.get(name)) is not None
    ]


def _of_label_thresholds(choice: "LabelThresholds") -> list[Working]:
    found, labels = [], [label.apparent for label in choice.labels.values()]
    for name, estimate in choice.apparent.items():
        if (metric := find(name)) and metric.base and metric.average == "macro":
            total, base = f"sum of each label's {metric.base.title}", metric.base.name
            values = [own[base].value or 0 for own in labels if base in own]
            shown = steps(f"{total} / labels", {total: values, "labels": len(labels)}, estimate)
            found.append(Working(f"{metric.title} here", shown, estimate, headline=True))
    return found


def _of_partial(report: "PartialReport") -> list[Working]:
    given, found = report.given, []
    rates = {title_of(name): float(estimate) for name, estimate in report.metrics.items()}
    rates |= {"prevalence": given.get("prevalence", math.nan)}
    for name in (name for name in report.headline if name not in given):
        metric, estimate = find(name), report.metrics[name]
        ways = [steps(entry(metric).formula, cell_terms(given), estimate)] if metric else []
        ways += [steps(BY_RATES[name], rates, estimate)] if name in BY_RATES else []
        if ways and ways[0][0]:
            found.append(Working(title_of(name), max(ways, key=len), estimate, headline=True))
    return found


def workings(result: Result) -> list[Working]:
    """Of each number whose formula is known, the headline ones first."""
    if isinstance(result, Report):
        return _of_report(result)
    # Not before, so that a report loads no other kind of result.
    from hitmiss.results import abstention, comparison, label_thresholds, partial, threshold

    if isinstance(result, partial.PartialReport):
        return _of_partial(result)
    if isinstance(result, comparison.Comparison):
        return [w for name, own in result.models.items() for w in _of_report(own, f" of {name}")]
    if isinstance(result, threshold.ThresholdChoice):
        return _of_threshold(result)
    if isinstance(result, abstention.Abstention):
        return _of_abstention(result)
    if isinstance(result, label_thresholds.LabelThresholds):
        return _of_label_thresholds(result)
    return []
