"""What a tally holds, and how two of them add up within the budget."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial

from hitmiss.advice import option
from hitmiss.counting import budget
from hitmiss.counting.census import Census
from hitmiss.counting.part import Part, condense, merge
from hitmiss.counting.rows import Gap, Origin, Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.sketch import Sketch
from hitmiss.errors import InputError
from hitmiss.meaning.separators import split_cells
from hitmiss.schema.batches import MAX_COUNT
from hitmiss.tally.coarse import bind
from hitmiss.tally.gaps import add_gaps, check_gaps, describe
from hitmiss.tally.pooling import check_census, check_disjoint

FAN_IN_BITS = 4  # parts are merged 16 of a size at a time, so a row is copied only a few times
SETTLED_SCORES = 1 << 15  # a part with this many for each cell gains nothing from being merged

# Settings that users know by another name, the likeliest cause of a difference first.
_CALLED = {
    "threshold": "threshold",
    "every": "every",
    "multilabel": "multilabel",
    "scores": "score columns",
    "from_scores": "predictions from scores",
    "unit": "axes",
    "partial": "ignore_label",
    "from_zero": "ignore_label of 0",
    "clustered": "cluster",
    "numbered": "cluster for each item",
    "adjust": "missing adjust",
    "further": "columns of costs or times",
    "by": "by",
    "groupings": "crossed columns",
}


def setting_text(value: object) -> str:
    text = "not given" if value is None or value == () else repr(value)
    if isinstance(value, tuple) and value and not any(value):
        text = f"{len(value):,} without names"
    return text if len(text) <= 80 else text[:77] + "..."


def check_same_settings(a: Settings, b: Settings, whose: str = "these tallies") -> None:
    if a == b:
        return
    names = dict.fromkeys([*_CALLED, *(each.name for each in fields(a))])
    name = next(name for name in names if getattr(a, name) != getattr(b, name))
    first, second = (setting_text(getattr(settings, name)) for settings in (a, b))
    fix = "Count them again with the same settings."
    if a.multilabel != b.multilabel and "sequence" in (a.unit, b.unit):
        fix = (
            "A matrix of only 0 and 1 is read as sets of labels. For sequences, name the classes "
            f"with {option('class_names')}, or give each batch a last axis of length 1."
        )
    raise InputError(
        f"{whose} cannot be added: the setting {_CALLED.get(name, name)!r} is {first} in one and "
        f"{second} in the other.\n{fix}"
    )


def _shared(a: Origin, b: Origin) -> Origin:
    """What is true of both, whichever comes first."""
    if a == b:
        return a
    agreed = {name: value for name, value in vars(a).items() if value == getattr(b, name)}
    return replace(Origin(**agreed), files=tuple(dict.fromkeys(a.files + b.files)))


def _tidied(parts: Sequence[Part]) -> tuple[Part, ...]:
    if len(parts) < 1 << FAN_IN_BITS:
        return tuple(parts)
    by_size, kept = defaultdict(list), []
    for part in parts:
        if isinstance(part.scores, Sketch) or part.size > SETTLED_SCORES * len(part.keys):
            kept.append(part)
        else:
            by_size[part.size.bit_length() // FAN_IN_BITS].append(part)
    for group in by_size.values():
        kept += [merge(group)] if len(group) >= 1 << FAN_IN_BITS else group
    return tuple(kept)


@dataclass(frozen=True)
class Ledger:
    """Counts under one set of settings. Parts wait side by side until merging them pays."""

    settings: Settings
    origin: Origin
    parts: tuple[Part, ...] = ()
    gaps: tuple[Gap, ...] = ()
    census: Census = field(default_factory=Census)
    units: int = 0  # with `Settings.numbered`: the next ledger's clusters count on from here

    @property
    def rows(self) -> int:
        return round(sum(float(part.mass.rows.sum()) for part in self.parts))

    def __add__(self, other: "Ledger") -> "Ledger":
        settings = self._settings_beside(other)
        check_same_settings(settings, other._settings_beside(self))
        if other is not self:  # which is doubled on purpose
            check_disjoint(self.census, other.census)
        gaps = add_gaps(self.gaps + other.gaps) if other.gaps else self.gaps
        origin = _shared(self.origin, other.origin)
        later = tuple(p.renumbered(self.units) for p in other.parts) if self.units else other.parts
        census, units = self.census + other.census, self.units + other.units
        total = Ledger(settings, origin, self.parts + later, gaps, census, units)
        parts = (total._condensed(),) if total._over_budget() else _tidied(total.parts)
        return replace(total, parts=parts)

    def _settings_beside(self, other: "Ledger") -> Settings:
        """Sentences without any span show no scheme, and were read strictly as BIO by default."""
        scheme = other.settings.spans
        unshown = self.settings.spans == "bio" and scheme in ("bioes", "iob1") and not self.rows
        return replace(self.settings, spans=scheme) if unshown else self.settings

    def _sketches(self) -> int:
        return sum(isinstance(part.scores, Sketch) for part in self.parts)

    def _over_budget(self) -> bool:
        if not self.settings.scores or self.settings.adjust or self.settings.partial:
            return False
        # A family's score is a row's sum, which no histogram of each column can give.
        if self.settings.label_map and (self.settings.multilabel or len(self.settings.scores) > 2):
            return False
        rows = sum(len(part.scores) for part in self.parts if isinstance(part.scores, ScoreRows))
        sketches = self._sketches()
        most = budget.BUDGET.most_rows(self.settings, sketches > 0)
        return sketches > 1 or rows > most

    def _condensed(self) -> Part:
        return condense(self._split().parts, self.settings, partial(bind, settings=self.settings))

    def _split(self) -> "Ledger":
        """With joined labels as sets, which leaves cells to merge."""
        if not self.settings.multilabel:
            return self
        keys = split_cells([part.keys for part in self.parts], self.settings)
        parts = (replace(part, keys=own) for part, own in zip(self.parts, keys, strict=True))
        return replace(self, parts=tuple(parts))

    def compact(self) -> "Ledger":
        """The same counts in at most one part."""
        if self.rows > MAX_COUNT:
            raise InputError(
                f"the counts add up to {self.rows:.3g} rows, and are exact only up to "
                f"{MAX_COUNT:,}.\nCheck that they are numbers of rows, and not weights or ids."
            )
        if not self._sketches():
            return replace(self, parts=(merge(self.parts),)) if self.parts else self
        return self if len(self.parts) == 1 else replace(self, parts=(self._condensed(),))

    def merged(self) -> "Ledger":
        """The same counts as a single part, ready to evaluate."""
        check_gaps(self.gaps)
        if not self.rows:
            why = "".join(f": {describe(gap)}" for gap in self.gaps[:1])
            if self.settings.spans:
                raise InputError(f"neither the truth nor the predictions have any span{why}.")
            raise InputError(f"there are no rows left to evaluate{why}.")
        check_census(self.census)
        gaps = sorted(self.gaps, key=lambda gap: (gap.source, gap.what))
        return replace(self._split().compact(), gaps=tuple(gaps))
