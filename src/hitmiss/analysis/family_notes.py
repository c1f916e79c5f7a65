"""Findings that say what `label_map` merged, and what it did not."""

from collections.abc import Iterator

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.tags import marked_type
from hitmiss.errors import counted, listed, quoted
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.settled import Meaning
from hitmiss.results.parts import Finding
from hitmiss.schema.label_map import LabelMap


def merging_notes(part: Part, meaning: Meaning) -> Iterator[Finding]:
    families, settings = meaning.families, meaning.settings
    assert families is not None
    members = [f"{listed(own, 3)} as {quoted(name)}" for name, own in families.members.items()]
    more = [counted(len(members) - 4, "more family", "more families")] if members[4:] else []
    said = f"Classes were merged: {'; '.join(members[:4] + more)}." if members else ""
    if families.scores and meaning.scoring:
        way = "the sum of its classes'" if families.scores.added else "the highest of its own"
        said += f" A family's score is {way}"
        said += ", and the predictions come from those." if settings.from_scores else "."
    if said:
        yield Finding("classes_merged", said, "note")
    rules = LabelMap(settings.label_map, families.classes, settings.exact_labels)
    predicted = [] if settings.from_scores else distinct_labels(part.keys.pred)
    unknown = {marked_type(text) if settings.spans else text for text in predicted}
    unknown -= {*families.family, *(() if settings.spans else meaning.pred)}
    if invented := sorted(filter(rules.patterns_of, unknown)):
        yield Finding(
            "predictions_not_merged",
            f"A pattern matches {counted(len(invented), 'predicted label')} that the truth never "
            f"holds, which may be invented and so stay{'' if invented[1:] else 's'} wrong. List "
            f"real classes with {option('labels')}.",
            private=f"Found: {listed(invented, 3)}.",
        )
