"""`calibrate`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack, cast

from hitmiss.advice import option
from hitmiss.analysis import gates
from hitmiss.analysis.calibrating.changes import paired_changes, with_luck_of_fit
from hitmiss.analysis.calibrating.rows import FoldedScores, scoring_of
from hitmiss.analysis.calibrating.sample import Drawn, DrawnRows
from hitmiss.analysis.calibrating.trial import MapTrial
from hitmiss.analysis.calibrating.words import cautions, verdict
from hitmiss.analysis.calibration import faults, reliability_curve, setting
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.projection import check_prevalence
from hitmiss.analysis.refusals import unscored_rows
from hitmiss.analysis.requirements import Requirement, asked_metrics, parse_all
from hitmiss.analysis.selection import needs_positive
from hitmiss.analysis.tally import gather, is_counted
from hitmiss.counting.tables import Evidence
from hitmiss.engines.dispatch import accumulate
from hitmiss.errors import InputError, counted, joined, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.calibration import ece
from hitmiss.formulas.forecasts import brier, log_loss
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.keywords import public
from hitmiss.meaning.settled import Meaning
from hitmiss.measures import losses
from hitmiss.measures.calibration import judges_calibration
from hitmiss.measures.calibration.groups import Probabilities
from hitmiss.measures.registry import estimate_metrics, lookup
from hitmiss.options.calibrate import METHODS, CalibrateOptions
from hitmiss.options.reading import ReadOptions
from hitmiss.results.calibration import CalibrationChoice, MapCandidate, Scale
from hitmiss.results.parts import Check, Finding
from hitmiss.schema.request import make_request
from hitmiss.stats.design import Level
from hitmiss.stats.maps import complexities, fitted
from hitmiss.tally.ledger import Ledger


@public
def calibrate(
    y_true: Any = None, y_score: Any = None, **options: Unpack[CalibrateOptions]
) -> CalibrationChoice:
    """Find whether a map would make better probabilities of the scores, and fit the simplest.

    Example:
        >>> choice = hm.calibrate(data="examples/breast_cancer.csv", y_score="naive_bayes")
        >>> choice.needed, choice.method
        (True, 'platt')

    Args:
        y_score: The scores, or their columns, on rows that the model was not trained on. Of
            several labels, name one as `positive`.
        metrics: Further metrics of probabilities, such as `calibration_slope`.
        require: Gates on the expected metrics.

    Raises:
        InputError: The input is bad, or there are too few rows to fit a map.
    """
    level, prevalence = Level.of(options), check_prevalence(options["prevalence"])
    if options["method"] not in (None, *METHODS):
        raise InputError(
            f"there is no map called {options['method']!r}.\nChoose {joined(METHODS, 'or')}."
        )
    required, (names, own) = parse_all(options["require"]), asked_metrics(options["metrics"])
    asked = [own.get(name) or lookup(name) for name in names]
    asked += [gate.metric for gate in required if gate.metric]
    metrics = [*{m.name: _of_probabilities(m) for m in (log_loss, brier, ece, *asked)}.values()]
    ledger, drawn = _read(y_true, y_score, options)
    model = CountedModel.of(ledger)
    scoring_of(model.meaning)
    _check_classes(model.meaning, metrics, required, prevalence)
    choice = _choose(model, drawn, metrics, options["method"], prevalence, level)
    checks = (_check(gate, choice) for gate in required)
    return replace(choice, checks=gates.allow_for_dropped(checks, required, model.gaps))


def _read(y_true: Any, y_score: Any, options: CalibrateOptions) -> tuple[Ledger, Drawn | None]:
    reading, data, scheduler = cast(ReadOptions, options), options.get("data"), options["scheduler"]
    if is_counted(y_true, data) or (y_true is None and data is None):
        return gather(y_true, None, y_score, reading, scheduler), None
    request = make_request(y_true, None, y_score, reading, adjusts=True)
    return accumulate({"": request}, partial(DrawnRows.start, int(options["seed"])), scheduler)


def _of_probabilities(metric: Metric) -> Metric:
    if metric.reads is Reads.FORECASTS or judges_calibration(metric):
        return metric
    raise InputError(
        f"{metric.name} does not judge probabilities.\nUse one such as log_loss, brier, ece or "
        "calibration_slope, or get it from a report."
    )


def _check_classes(
    meaning: Meaning,
    metrics: Sequence[Metric],
    required: Sequence[Requirement],
    prevalence: float | None,
) -> None:
    for metric in metrics:
        if meaning.positive is None and needs_positive(metric, meaning):
            raise InputError(f"{metric.name} is of one class.\nName it with {option('positive')}.")
    for gate in required:
        if gate.label is not None:
            raise InputError(
                f"{quoted(gate.text)} names a class or a slice.\nName the class with "
                f"{option('positive')} instead, or keep a slice's rows with {option('filter')}."
            )
        if gate.metric and (prevalence is not None or needs_positive(gate.metric, meaning)):
            gates.refuse_rarity(gate, meaning)


def _check(gate: Requirement, choice: CalibrationChoice) -> Check:
    if gate.metric is None:
        return gate.check(Estimate(getattr(choice, gate.name)))
    if lacking := choice.rows - choice.answered:
        return gate.check(Estimate(None, reason=f"there is no score in {counted(lacking, 'row')}"))
    return gate.check(choice.expected[gate.name])


def _probabilities(evidence: Evidence) -> Probabilities:
    probabilities = Probabilities.of(evidence)
    assert probabilities is not None
    return probabilities


def _columns(model: CountedModel, owner: str) -> tuple[Scale, tuple[str, ...]]:
    """What the scores were as given, and the class of each of their columns."""
    meaning, scoring = model.meaning, scoring_of(model.meaning)
    scale: Scale = "probability" if scoring.probability else "score"
    merged = len(model.origin.score) > max(len(scoring.columns), 1)  # a family has no logit
    if meaning.settings.logits and not merged:
        scale = "logit"
    elif scoring.like_logits and len(scoring.columns) == 2:
        scale = "margin"
    by_column = sorted(zip(scoring.columns, meaning.labels, strict=False))
    return scale, tuple(label for _, label in by_column) or (owner,)


def _choose(
    model: CountedModel,
    drawn: Drawn | None,
    metrics: Sequence[Metric],
    method: str | None,
    prevalence: float | None,
    level: Level,
) -> CalibrationChoice:
    meaning, probability = model.meaning, scoring_of(model.meaning).probability
    whole = model.evidence([log_loss, brier] if probability and not meaning.task.of_sets else [])
    table = FoldedScores.of(model, whole, drawn, level.seed).at(prevalence)
    if method and method not in (usable := complexities(table.blank.link, table.scores.shape[1])):
        raise InputError(
            f"{option('method', method)} needs probabilities, and these scores are none.\n"
            f"Choose {joined([*usable], 'or')}, or declare logits with {option('logits', True)}."
        )
    trial = MapTrial.of(table, level.confidence)
    chosen = fitted(table.blank, method or trial.simplest, table.training())
    new = table.evidence(trial.held_out[chosen.method], metrics)
    before, changes, curves, flaws = {}, {}, {}, list[Finding]()
    if probability:
        old = table.evidence(trial.held_out["none"], metrics)
        changes = {} if chosen.method == "none" else paired_changes(old, new, metrics, level)
        summed = all(metric.name in whole.sums for metric in losses.summed(metrics))
        # The rows themselves, where they can be had, give just the figures of a report.
        old = whole if summed and prevalence is None and not table.sampled else old
        before, stated = estimate_metrics(old, metrics, level), _probabilities(old)
        curves["before"] = reliability_curve(stated, level)
        flaws = faults(stated, stated.p_value(), setting(prevalence))
    expected = before
    if chosen.method != "none":
        apparent = table.evidence(chosen(table.scores), metrics)
        expected = with_luck_of_fit(estimate_metrics(new, metrics, level), apparent, level)
        curves["expected"] = reliability_curve(_probabilities(new), level)

    def candidate(name: str) -> MapCandidate:
        if name == chosen.method or name == "none":
            found = before if name == "none" else expected
        else:
            evidence = table.evidence(trial.held_out[name], [log_loss])
            found = estimate_metrics(evidence, [log_loss], level)
        return MapCandidate(found[log_loss.name], trial.worse[name])

    scale, score_labels = _columns(model, table.labels[1])
    faulty = any(flaw.level == "warning" for flaw in flaws)
    notes = (note for note in model.notes() if note.code != "scores_rank_only")
    provenance = model.provenance(level)
    return CalibrationChoice(
        provenance=replace(provenance, origin=replace(provenance.origin, pred=None)),
        rows=model.rows,
        answered=model.rows - unscored_rows(model, whole),
        task=meaning.task.name,
        positive=None if meaning.positive is None else meaning.labels[meaning.positive],
        prevalence=prevalence,
        verdict=verdict(chosen.method, trial, before, expected, faulty),
        needed=trial.simplest != "none",
        scale=scale,
        score_labels=score_labels,
        map_labels=table.labels[1:] if table.lone else table.labels,
        map=chosen,
        before=before,
        expected=expected,
        changes=changes,
        candidates={name: candidate(name) for name in trial.held_out},
        reliability=curves,
        reliability_of=quoted(meaning.labels[meaning.scored_class])
        if table.lone
        else meaning.task.calibrated,
        findings=(*flaws, *cautions(table, chosen), *notes),
    )
