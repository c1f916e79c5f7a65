"""The header of a saved tally. docs/reference/tally-format.md describes each field.

These names are in saved files: to follow a renamed attribute, keep the old name with
`msgspec.field(name=...)`. A new field needs a default. Format 1 is format 2 without the fields
that have one, so the same structs read both.
"""

from typing import Literal, TypeVar

from msgspec import Struct, structs

from hitmiss.tally.container import Array

Saved = TypeVar("Saved", bound=Struct)
Live = TypeVar("Live")


class SavedSettings(Struct):
    multilabel: bool = False
    predictions: bool = False
    scores: tuple[str | None, ...] = ()
    from_scores: bool = False
    threshold: float | tuple[float, ...] | None = None
    labels: tuple[str, ...] | None = None
    positive: str | None = None
    exact_labels: bool = False
    missing: Literal["error", "drop", "wrong"] = "error"
    weights: Literal["sampling", "frequency"] | None = None
    clustered: bool = False
    by: tuple[str, ...] = ()
    groupings: tuple[tuple[str, ...], ...] = ()
    further: tuple[str, ...] = ()
    spans: Literal["conlleval", "bio", "iob1", "bioes"] | None = None
    logits: bool | None = None
    class_names: tuple[tuple[str, str], ...] = ()
    background: tuple[str, ...] = ()
    from_zero: bool = False
    partial: bool = False
    unit: Literal["sequence", "image"] | None = None
    numbered: bool = False
    adjust: bool = False
    every: Literal["hour", "day", "week", "month"] | None = None
    extract: str | None = None
    pred_map: tuple[tuple[str, str], ...] = ()
    label_map: tuple[tuple[str, str], ...] = ()
    costs: tuple[tuple[Literal["cost_fp", "cost_fn"], float], ...] = ()
    cost_matrix: tuple[tuple[str | int, str | int, float], ...] = ()


class SavedOrigin(Struct, frozen=True):
    files: tuple[str, ...] = ()
    true: str | tuple[str, ...] | None = None
    pred: str | tuple[str, ...] | None = None
    score: tuple[str, ...] = ()
    weight: str | None = None
    cluster: str | None = None
    score_guessed: bool = False
    unused_scores: tuple[str, ...] = ()
    truth_doubtful: bool = False
    grades: tuple[str, ...] = ()
    score_type: Literal["float32", "float16"] | None = None
    further: tuple[tuple[str, str], ...] = ()


class SavedGap(Struct):
    what: str
    source: str
    count: int
    first: str
    fate: Literal["error", "dropped", "wrong", "filtered", "ignored"]
    fix: str = ""


class Column(Struct):
    values: tuple[str | tuple[str, ...] | None, ...]
    codes: Array


class SavedCells(Struct):
    mass: Array
    truth: Column
    pred: Column | None
    call: Column | None
    by: dict[str, Column]
    steps: dict[str, float]
    cluster: Array | None
    folded: bool
    amounts: dict[str, Array] = {}


class Exact(Struct):
    cell: Array
    values: Array
    weight: Array | None
    amounts: dict[str, Array] = {}


class SavedHistogram(Struct):
    level: int
    group: Array
    low: Array
    high: Array | None
    mass: Array


class Summary(Struct):
    columns: dict[str, int]
    extent: tuple[str, str, str, str]  # as text, since a row's sum may be infinite
    whole: list[SavedHistogram]
    local: list[SavedHistogram]
    ties: list[SavedHistogram]
    ranks: SavedHistogram | None
    mass: Array
    moments: Array
    clipped: Array
    sliced: tuple[SavedHistogram, ...] = ()


class SavedSample(Struct):
    within: tuple[str, ...]
    level: int
    hashes: Array


class SavedIds(Struct):
    columns: tuple[str, ...]
    certain: bool
    balance: Array
    samples: list[SavedSample]


class SavedFile(Struct):
    name: str
    digest: str
    filters: tuple[str, ...] = ()


class SavedCensus(Struct, frozen=True):
    ids: tuple[SavedIds, ...] = ()
    marks: dict[str, dict[str, int]] = {}
    files: tuple[SavedFile, ...] = ()
    latest: float | None = None


class Header(Struct):
    written_by: str
    requires: tuple[str, ...] = ()
    settings: SavedSettings | None = None
    origin: SavedOrigin = SavedOrigin()
    gaps: tuple[SavedGap, ...] = ()
    cells: SavedCells | None = None
    scores: Exact | None = None
    sketch: Summary | None = None
    census: SavedCensus = SavedCensus()
    units: int = 0


def to_saved(live: object, kind: type[Saved]) -> Saved:
    return kind(**{name: getattr(live, name) for name in kind.__struct_fields__})


def from_saved(saved: Struct, kind: type[Live]) -> Live:
    return kind(**structs.asdict(saved))
