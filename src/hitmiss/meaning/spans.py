"""The types of spans, and the type that each row's truth and prediction stand for."""

from collections.abc import Iterable, Sequence

from hitmiss.counting.rows import Rows, Settings
from hitmiss.counting.tags import OUTSIDE, is_absent, listed_type, marked_type
from hitmiss.counting.tasks import SPANS
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.spelling import in_order


def with_types(rows: Rows, settings: Settings, known: Sequence[str] = ()) -> Meaning:
    """Types are compared as typed. One that only the model uses is a type too, as in conlleval."""
    truth, pred = (
        [str(v) for v in side.values] if side else [] for side in (rows.truth, rows.pred)
    )
    seen = {*map(marked_type, truth + pred)}
    listed = (listed_type(label, {*known, *seen}) for label in settings.labels or ())
    types = dict.fromkeys([*known, *listed, *in_order(seen)])
    places = {name: place for place, name in enumerate(t for t in types if t != OUTSIDE)}

    def index(values: Iterable[str]) -> dict[str, int]:
        return {value: places[marked_type(value)] for value in values if not is_absent(value)}

    return Meaning(settings, SPANS, tuple(places), index(truth), index(pred))
