"""From a request and a look at its tables to a `ReadPlan`."""

from dataclasses import replace

from hitmiss.advice import option
from hitmiss.counting.periods import PERIOD
from hitmiss.counting.rows import Origin, Settings, Weights
from hitmiss.errors import InputError, listed, quoted
from hitmiss.io.cells import grades
from hitmiss.io.inputs import DATA, TRUTH_FILE, Input
from hitmiss.io.times import formats_of
from hitmiss.schema import checks
from hitmiss.schema.batches import ReadPlan
from hitmiss.schema.columns import indicators
from hitmiss.schema.columns.forms import Forms
from hitmiss.schema.columns.given import RoleAssignment
from hitmiss.schema.columns.ranked import check_not_ranked
from hitmiss.schema.implied import with_implied
from hitmiss.schema.logits import are_logits
from hitmiss.schema.names import is_surely_truth
from hitmiss.schema.request import Request, missing_policy
from hitmiss.schema.roles import ColumnRoles, RoleColumns
from hitmiss.schema.survey import Sampler, read_sample
from hitmiss.schema.transforms.answers import answer_steps, extraction, word_map
from hitmiss.schema.transforms.filters import ignored_labels, plan_stage
from hitmiss.schema.watch import Watch


def plan(request: Request, inputs: dict[str, Input], sampler: Sampler = read_sample) -> ReadPlan:
    """`inputs` has the data and the truth file, if any, and gains each argument of values."""
    checks.check_options(request)
    request = with_implied(request, inputs)
    labels = checks.class_list(request.labels)
    assignment = RoleAssignment(request, inputs, labels or ())
    _check_single(assignment)
    tables = assignment.tables
    assignment, forms = _settled(assignment, labels, sampler)
    pred, score = forms.pred, forms.score
    by = _slice_names(assignment)
    ignored = [] if forms.multilabel else ignored_labels(request, multilabel=False)
    names = _without_padding(checks.class_names(request.class_names), ignored, len(forms.scores))
    threshold = request.threshold
    if rules := request.label_map or ():
        from hitmiss.schema.label_map import check_combination, check_ignored, column_thresholds

        check_combination(bool(assignment.raters), request.accept_any)
        check_ignored(rules, ignored)
        threshold = column_thresholds(threshold, forms.scores, rules)
    threshold = checks.thresholds(threshold, forms.scores, forms.multilabel, names)
    logits = are_logits(request.logits, score.columns if score else (), threshold)
    narrow = score and checks.narrow_type(inputs[score.input].head.columns[score.columns[0]])
    narrow = None if logits else narrow
    weights: Weights = "frequency" if request.frequency_weights else "sampling"
    missing, adjust = missing_policy(request.missing)
    formats: tuple[str, ...] = ()
    if time := assignment.further.get("time"):
        if forms.multilabel or forms.sentences:
            raise InputError(
                f"{option('time')} is for rows with one class each, not sets of labels or tags.\n"
                "Give one label's column at a time."
            )
        first = assignment.inputs[time.input].head.columns[time.columns[0]]
        adjust, by, formats = True, (*by, PERIOD), formats_of(first, request.time_format)
    if adjust and forms.multilabel:
        raise InputError(
            "multilabel rows cannot be adjusted for a missing truth, since an empty cell is also "
            "a set of labels.\nGive one label's column at a time."
        )
    settings = Settings(
        multilabel=forms.multilabel,
        predictions=forms.pred is not None,
        scores=forms.scores,
        from_scores=score is not None
        and (
            pred is None
            or request.threshold is not None
            or (request.score is not None and request.pred is None)
        ),
        threshold=checks.in_precision_of(threshold, narrow),
        labels=forms.labels,
        positive=checks.positive_class(request.positive),
        exact_labels=request.exact_labels,
        missing=missing,
        adjust=adjust,
        weights=weights if assignment.weight else None,
        clustered=assignment.cluster is not None or forms.sentences is not None,
        numbered=assignment.cluster is None and forms.sentences is not None,
        by=by,
        groupings=assignment.groupings,
        every=request.every,
        further=tuple(assignment.further),
        spans=forms.sentences.scheme if forms.sentences else None,
        from_zero="0" in ignored and forms.scores[1:2] == (None,),
        partial=bool(forms.true.unknown),
        logits=logits if score else None,
        class_names=() if forms.sentences else names,
        background=checks.background(request.background),
        extract=extraction(request.extract),
        pred_map=word_map(request.pred_map),
        label_map=rules,
    )
    if request.fixed_costs or request.cost_matrix:
        from hitmiss.schema.costs import with_fixed_costs

        free = [c for table in tables for c in table.columns if c not in assignment.taken(table)]
        settings = with_fixed_costs(settings, request, free)
    roles = ColumnRoles(
        assignment.raters or forms.true,
        forms.pred,
        forms.score,
        assignment.weight,
        assignment.cluster,
        assignment.by,
        tuple(assignment.further.items()),
    )
    if forms.sentences:  # their padding is tokens, not rows
        request = replace(request, ignore_label=None)
    stage = plan_stage(request, inputs.values(), roles.true, settings.multilabel)
    stage = replace(stage, steps=(*stage.steps, *answer_steps(request, roles, settings)))
    watch = Watch.plan(request, tables, roles)
    origin = _origin(assignment, roles, narrow)
    return ReadPlan(roles, settings, origin, stage, watch, forms.sentences, formats)


def _without_padding(
    names: tuple[tuple[str, str], ...], ignored: list[str], scores: int
) -> tuple[tuple[str, str], ...]:
    """An id2label may name the padding too, which is a class only if the model can answer it."""
    padding = set(ignored) if scores > 1 else set(ignored) & {"-100", "-1", "255"}
    return names if scores == len(names) else tuple(n for n in names if n[0] not in padding)


def _settled(
    assignment: RoleAssignment, labels: tuple[str, ...] | None, sampler: Sampler
) -> tuple[RoleAssignment, Forms]:
    """The roles and their forms: from the first rows, or from a sample where those may mislead."""
    if not assignment.tables:
        return assignment, _forms(assignment, labels)
    from hitmiss.schema.columns.doubts import resampled, rests_on_names

    try:
        forms = _forms(assignment, labels)
    except InputError:
        if not (samples := resampled(assignment, sampler)):
            raise
    else:
        if rests_on_names(assignment, forms) or not (samples := resampled(assignment, sampler)):
            return assignment, forms
    assignment = RoleAssignment(assignment.request, assignment.inputs | samples, labels or ())
    return assignment, _forms(assignment, labels)


def _forms(assignment: RoleAssignment, labels: tuple[str, ...] | None) -> Forms:
    if assignment.tables:
        from hitmiss.schema.columns.finding import find_columns
        from hitmiss.schema.columns.grades import find_grades

        if assignment.request.graded:
            find_grades(assignment)
        if not _grade_alone(assignment):
            find_columns(assignment)
    forms = Forms(assignment, *_checked(assignment), labels)
    if forms.score and forms.scores[1:2] == (None,) and not (forms.multilabel or forms.labels):
        check_not_ranked(assignment, forms.true, forms.score)
    return forms


def _grade_alone(roles: RoleAssignment) -> bool:
    return bool(roles.request.graded and roles.true and roles.true == roles.pred)


def _checked(
    assignment: RoleAssignment,
) -> tuple[RoleColumns, RoleColumns | None, RoleColumns | None]:
    true = assignment.true
    if true is None:
        raise InputError(f"there is no truth to judge by.\nPass {option('true')}, or data.")
    if assignment.score is None and assignment.request.threshold is not None:
        raise InputError(f"a threshold needs scores.\nGive {option('score')}, or no threshold.")
    if assignment.pred is None and assignment.score is None:
        raise InputError(
            f"there is nothing to judge.\nGive {option('pred')} or {option('score')}, or pass a "
            "whole table as data=."
        )
    for role, selected in (("pred", assignment.pred), ("score", assignment.score)):
        if (
            selected
            and not _grade_alone(assignment)
            and selected.input == true.input
            and (both := set(selected.columns) & set((assignment.raters or true).columns))
        ):
            raise InputError(
                f"{listed(sorted(both))} is given as both {option('true')} and {option(role)}.\n"
                "Name different columns."
            )
    return true, assignment.pred, assignment.score


def _check_single(assignment: RoleAssignment) -> None:
    singles = [
        ("weight", assignment.weight),
        ("cluster", assignment.cluster),
        *assignment.further.items(),
    ]
    singles += [
        ("by", selected._replace(columns=selected.columns[:1])) for selected in assignment.by
    ]
    for role, selected in singles:
        if (
            selected
            and (width := indicators.width_of(assignment.inputs[selected.input], selected)) > 1
        ):
            raise InputError(f"{option(role)} has {width} values for each row.\nGive it one.")


def _slice_names(assignment: RoleAssignment) -> tuple[str, ...]:
    names = [column for role in assignment.by for column in role.columns]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{option('by')} has {quoted(name)} twice.\nName it once.")
    return tuple(names)


def _origin(assignment: RoleAssignment, roles: ColumnRoles, score_type: str | None) -> Origin:
    def columns(selected: RoleColumns | None) -> tuple[str, ...]:
        return selected.columns if selected and selected.input in (DATA, TRUTH_FILE) else ()

    def names(selected: RoleColumns | None) -> str | tuple[str, ...] | None:
        return columns(selected) if len(columns(selected)) > 1 else name(selected)

    def name(selected: RoleColumns | None) -> str | None:
        return next(iter(columns(selected)), None)

    return Origin(
        files=tuple(file for table in assignment.inputs.values() for file in table.files),
        true=None if roles.true.form == "absent" else names(roles.true),
        pred=names(roles.pred),
        score=columns(roles.score),
        weight=name(roles.weight),
        cluster=name(roles.cluster),
        score_guessed=roles.score is not None and assignment.request.score is None,
        unused_scores=tuple(assignment.unused),
        truth_doubtful=_may_be_a_submission(assignment, roles),
        grades=grades(assignment.inputs[roles.true.input].head.columns[roles.true.columns[0]]),
        score_type=score_type,
        further=tuple(
            (role, column) for role, selected in roles.further for column in columns(selected)
        ),
    )


def _may_be_a_submission(assignment: RoleAssignment, roles: ColumnRoles) -> bool:
    guessed = assignment.request.true is None and roles.true.input == DATA
    alone = roles.pred is None and roles.score is not None and roles.score.input == DATA
    return guessed and alone and not all(map(is_surely_truth, roles.true.columns))
