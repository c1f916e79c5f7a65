"""Options that are given with a tally: each is honoured exactly, or refused by name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from hitmiss.advice import option
from hitmiss.counting.part import Part, merge, recalled
from hitmiss.counting.periods import PERIOD
from hitmiss.counting.rows import Fate, Gap, Groupings
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.sketch import Sketch
from hitmiss.errors import InputError, listed, quoted
from hitmiss.formulas.arrays import Bools
from hitmiss.options import READING, ROLES
from hitmiss.schema import checks
from hitmiss.schema.crossing import columns_in, groupings_among
from hitmiss.schema.label_map import check_ignored, column_thresholds
from hitmiss.schema.logits import are_logits, checked_switch, probabilities
from hitmiss.schema.request import Request, missing_policy
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.transforms.filters import (
    IgnoreLabel,
    RowCondition,
    ignored_labels,
    names_a_column,
    several,
)
from hitmiss.tally.gaps import add_gaps, rows_with
from hitmiss.tally.ledger import Ledger, setting_text


def _refused(given: str, why: str) -> InputError:
    return InputError(
        f"{given} cannot be applied to this tally: {why}.\n"
        f"Leave it out, or count the rows again with {given}."
    )


def _names(given: Any, columns: str | tuple[str, ...] | None) -> bool:
    """Whether `given` names just the columns that were counted."""
    known = [columns] if isinstance(columns, str) else columns or ()
    items = [given] if isinstance(given, str) else given
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return False
    if set(items) == set(known):
        return True
    patterns = [piece.strip() for item in items for piece in item.split(",")]
    matches = [{name for name in known if fnmatchcase(name, pattern)} for pattern in patterns]
    return all(matches) and set(known) == set().union(*matches)


def _groupings(given: Any, columns: Sequence[str]) -> Groupings:
    """Columns that were counted together can be crossed afterwards."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return ()

    def columns_of(name: str) -> list[str]:
        pieces = [name] if name in columns else [piece.strip() for piece in name.split(",")]
        return [c for p in pieces for c in [c for c in columns if fnmatchcase(c, p)] or [p]]

    return groupings_among(names, columns.__contains__, columns_of)


def _fixed(ledger: Ledger, request: Request) -> Iterator[tuple[str, str]]:
    """The options that ask for something other than what was counted, each with the reason."""
    settings, origin = ledger.settings, ledger.origin
    slices = tuple(name for name in settings.by if name != PERIOD)
    if request.every not in (None, settings.every):
        yield "every", f"it was counted by {settings.every or 'no period'}"
    for role in ROLES:
        counted = slices if role == "by" else origin.columns.get(role)
        given = getattr(request, role)
        if role == "by":
            given = columns_in(_groupings(given, slices)) or given
        if given is not None and not _names(given, counted):
            source = f"from {setting_text(counted)}" if counted else "from no column"
            yield role, f"that was settled when it was counted ({source})"
    if request.weight is not None or request.frequency_weights:
        asked = "frequency" if request.frequency_weights else "sampling"
        if asked != settings.weights:
            role = "frequency_weights" if request.frequency_weights else "weight"
            yield role, f"it has {settings.weights or 'no'} weights"
    if request.multilabel and not settings.multilabel:
        yield "multilabel", "its rows have one class each"
    for name, declared in READING.items():
        if not (declared.role or declared.restated) and declared.is_set(getattr(request, name)):
            yield name, "its rows have been read already"


def _has_missing(ledger: Ledger) -> bool:
    return any(gap.fate in ("dropped", "wrong") for gap in ledger.gaps)


def _without(
    ledger: Ledger, name: str, failing: Callable[[Part], Bools], what: str, fate: Fate
) -> Ledger:
    """Without the cells that the option `name` leaves out."""
    ledger = ledger.compact()
    if not ledger.parts or not (cells := failing(part := ledger.parts[0])).any():
        return ledger
    if isinstance(part.scores, Sketch):
        raise _refused(option(name), "it had too many scores to keep")
    gap = Gap(what, "", round(float(part.mass.rows[cells].sum())), "", fate)
    parts = () if cells.all() else (merge([part.select(~cells)]),)
    return replace(ledger, parts=parts, gaps=add_gaps([*ledger.gaps, gap]))


def _failing(test: RowCondition, part: Part) -> Bools:
    if test.column in part.steps:
        raise _refused(option("filter"), f"its values of {quoted(test.column)} were rounded")
    return ~test.on_labels(part.keys.by[test.column], lambda _: quoted(test.column))


def _with_fewer_rows(ledger: Ledger, request: Request) -> Ledger:
    """A tally knows its truth and its slices, so it can leave out rows by those."""
    settings = ledger.settings
    for text in several(request.filter):
        if not names_a_column(str(text), settings.by):
            known = f"only {listed(settings.by)}" if settings.by else "no column"
            raise _refused(option("filter"), f"it was sliced by {known}")
        test = RowCondition.parse(text, settings.by, settings.exact_labels)
        ledger = _without(ledger, "filter", partial(_failing, test), test.failing, "filtered")
    ignored = ignored_labels(request, settings.multilabel)
    check_ignored(settings.label_map, () if settings.multilabel else ignored)
    for label in ignored:
        step = IgnoreLabel(RoleColumns("", ()), label, settings.exact_labels)
        if settings.spans and any(step.cells(part).any() for part in ledger.parts):
            raise _refused(option("ignore_label"), "its tags have been joined into spans")
        ledger = _without(ledger, "ignore_label", step.cells, step.failing, "ignored")
        if label == "0" and ledger.settings.scores[1:2] == (None,):
            ledger = replace(ledger, settings=replace(ledger.settings, from_zero=True))
    if request.independent:
        ledger = replace(ledger, census=replace(ledger.census, ids={}))
    return ledger


def _at_threshold(ledger: Ledger, request: Request) -> Ledger:
    """With predictions that come from the scores, at the threshold that is asked for."""
    settings = ledger.settings
    given = option("score" if request.threshold is None else "threshold")
    if not settings.scores:
        raise _refused(given, "it holds no scores")
    level = column_thresholds(request.threshold, settings.scores, settings.label_map)
    level = checks.thresholds(level, settings.scores, settings.multilabel, settings.class_names)
    are_logits(settings.logits, ["scores"], level)
    level = checks.in_precision_of(level, ledger.origin.score_type)
    wanted = replace(settings, from_scores=True, threshold=level)
    if wanted == settings:
        return ledger
    if _has_missing(ledger) and not settings.from_scores:
        raise _refused(given, "which of its rows lack an answer was settled by their predictions")
    parts = ledger.compact().parts
    if not all(isinstance(part.scores, ScoreRows) for part in parts):
        raise _refused(
            given,
            "it had too many scores to keep, and the threshold that it counted at was "
            + setting_text(settings.threshold),
        )
    return replace(ledger, settings=wanted, parts=tuple(recalled(part, wanted) for part in parts))


def _as_logits(ledger: Ledger, request: Request) -> Ledger:
    """With what its scores are said to be. Logits that were kept as they came are converted."""
    settings, given = ledger.settings, checked_switch(request.logits)
    if given is None or given == settings.logits or not (given or settings.scores):
        return ledger
    about = option("logits", given)
    if settings.logits or not settings.scores:
        raise _refused(
            about,
            "its logits are probabilities by now" if settings.scores else "it holds no scores",
        )
    settings = replace(settings, logits=given)
    if not given:
        return replace(ledger, settings=settings)
    are_logits(given, ["scores"], settings.threshold)
    parts = []
    for part in ledger.compact().parts:
        if not isinstance(rows := part.scores, ScoreRows):
            raise _refused(about, "it had too many scores to keep")
        part = replace(
            part, scores=replace(rows, values=probabilities(rows.values, settings.multilabel))
        )
        parts.append(recalled(part, settings) if settings.from_scores else part)
    return replace(
        ledger,
        settings=settings,
        origin=replace(ledger.origin, score_type=None),
        parts=tuple(parts),
    )


def restated(ledger: Ledger, request: Request, stated: set[str]) -> Ledger:
    """The ledger that the same rows would have given with `request`.

    `stated` names the options that were given on purpose, even if at their defaults.
    """
    checks.check_options(Request(missing=request.missing))
    for name, why in _fixed(ledger, request):
        raise _refused(option(name), why)
    settings = ledger.settings
    missing, adjust = missing_policy(request.missing)
    if "missing" in stated and missing != settings.missing and _has_missing(ledger):
        raise _refused(option("missing"), f"it was counted with {settings.missing!r}")
    if "missing" in stated and settings.adjust and not (adjust or settings.every):
        raise _refused(option("missing"), "it was counted with 'adjust'")
    if adjust and not settings.adjust and rows_with(ledger.gaps, "dropped"):
        raise _refused(option("missing", "adjust"), "its rows without a truth were dropped")
    if request.by is not None:
        settings = replace(settings, groupings=_groupings(request.by, settings.by))
    if "exact_labels" in stated:
        settings = replace(settings, exact_labels=request.exact_labels)
    # Either may have said which class a score belongs to, so one that is there has to stay.
    classes: dict[str, Any] = {
        "labels": checks.class_list(request.labels),
        "positive": checks.positive_class(request.positive),
        "class_names": () if settings.spans else checks.class_names(request.class_names),
        "label_map": request.label_map or (),
    }
    for name, given in classes.items():
        if not (own := getattr(settings, name)):
            settings = replace(settings, **{name: given})
        elif given and given != own:
            raise _refused(option(name), f"it was counted with {setting_text(own)}")
    if request.background is not None:
        settings = replace(settings, background=checks.background(request.background))
    if request.fixed_costs or request.cost_matrix:
        from hitmiss.schema.costs import with_fixed_costs

        settings = with_fixed_costs(settings, request)
    doubtful = ledger.origin.truth_doubtful and request.true is None
    origin = replace(ledger.origin, truth_doubtful=doubtful)
    ledger = _with_fewer_rows(replace(ledger, settings=settings, origin=origin), request)
    ledger = _as_logits(ledger, request)
    from_score = request.score is not None and request.pred is None and not settings.from_scores
    if request.threshold is not None or from_score:
        return _at_threshold(ledger, request)
    return ledger
