"""The rules of `label_map`, and the family that they give each class."""

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import translate
from typing import Any

from hitmiss.advice import option
from hitmiss.errors import InputError, listed, nearest, quoted
from hitmiss.io.cells import as_label
from hitmiss.schema.names import namings
from hitmiss.schema.spelling import as_number, by_spelling, match, spelling

Rules = tuple[tuple[str, str], ...]  # each class or pattern, with its family
REST = "*"  # the pattern for whatever no other rule takes


def _is_pattern(source: str) -> bool:
    return "*" in source or "?" in source


def two_families(label: str, families: Iterable[str]) -> InputError:
    return InputError(
        f"{option('label_map')} sends {quoted(label)} to {listed(sorted(families))}.\n"
        "Give each class one family. The class comes first, and its family second."
    )


class LabelMap:
    """Rules beside the classes that they are for. A rule for a class such as A* is no pattern."""

    def __init__(self, rules: Rules, classes: Collection[str], exact: bool) -> None:
        self.rules, self.exact = dict(rules), exact
        self.families = list(dict.fromkeys(self.rules.values()))
        self.names = [s for s in self.rules if s in classes or not _is_pattern(s)]
        self._patterns = {
            source: re.compile(translate(source.replace("[", "[[]")), 0 if exact else re.IGNORECASE)
            for source in sorted(self.rules.keys() - {*self.names, REST})
        }
        # By their text up to the first wildcard, so that a label is not tried against them all.
        self._by_start: dict[str, list[str]] = {}
        for source in self._patterns:
            self._by_start.setdefault(re.split(r"[*?]", source)[0].casefold(), []).append(source)
        self._lengths = set(map(len, self._by_start))

    def patterns_of(self, label: str) -> list[str]:
        forms = {label, label if self.exact or not self._patterns else spelling(label)}
        starts = {form.casefold()[:length] for form in forms for length in self._lengths}
        sources = (source for start in sorted(starts) for source in self._by_start.get(start, ()))
        return [source for source in sources if any(map(self._patterns[source].match, forms))]

    def with_names(self, classes: Sequence[str]) -> list[str]:
        """These classes, and any others that the rules name."""
        known = list(classes)
        for names in (self.names, self.families):
            spelled = {label if self.exact else spelling(label) for label in known}
            known += [
                name for name in names if (name if self.exact else spelling(name)) not in spelled
            ]
        return known

    def _sources(self, classes: Sequence[str]) -> dict[str, list[str]]:
        named = match(classes, self.names, self.exact)
        return {
            label: self.patterns_of(label) + ([self.names[named[label]]] if label in named else [])
            for label in classes
        }

    def family_of(self, classes: Sequence[str]) -> dict[str, str]:
        """A class that no rule takes is a family of its own."""
        own, found = match(classes, self.families, self.exact), {}
        for label, sources in self._sources(classes).items():
            if len(families := {self.rules[source] for source in sources}) > 1:
                raise two_families(label, families)
            usual = self.families[own[label]] if label in own else self.rules.get(REST, label)
            found[label] = families.pop() if families else usual
        return found

    def are_families(self, given: Sequence[str]) -> bool:
        """Whether the labels of an option are what the map gives, and not what it takes."""
        own = match(given, self.families, self.exact)
        rest = [label for label in given if label not in own]
        return bool(own) and all(a == b for a, b in self.family_of(rest).items())

    def check_one_spelling(self, declared: Collection[str]) -> None:
        """Stop at `BILL` beside `bill` among the families, as at two such classes in the truth."""
        for group in () if self.exact else by_spelling(self.families).values():
            if len(group) > 1 and None in map(as_number, group) and not {*group} <= {*declared}:
                raise InputError(
                    f"{option('label_map')} has the families {listed(sorted(group))}, which may be "
                    f"one or several.\nSpell them alike in the map if they are one, or use "
                    f"{option('exact_labels', True)} to keep them apart."
                )

    def check_used(self, classes: Sequence[str], predicted: Sequence[str] = ()) -> None:
        """Stop at a rule that takes nothing. A list of names that covers every class may go on to
        further ones, since no class can then have been misspelled in it."""
        sources = self._sources(classes)
        used = {REST, *(source for own in sources.values() for source in own)}
        used.update(self.names[at] for at in match(predicted, self.names, self.exact).values())
        own = match(classes, self.families, self.exact)
        left = [label for label in classes if not sources[label] and label not in own]
        if not (left or self._patterns) and len(used) > 1:
            return
        for source in (source for source in self.rules if source not in used):
            rule = f"the rule {quoted(f'{source}={self.rules[source]}')} of {option('label_map')}"
            if said := [label for label in predicted if source in self.patterns_of(label)]:
                raise InputError(
                    f"{rule} matches only predictions ({listed(said, 3)}), which may be invented."
                    f"\nIf they are classes, list them with {option('labels')}, or give each a "
                    "rule by name."
                )
            fix = nearest(source, left or classes)
            if source in self._patterns:
                fix = f"In a pattern, * is any text, ? one character, and a dot only a dot. {fix}"
            raise InputError(
                f"{rule} matches no class.\n{fix} If its classes have no rows here, list them "
                f"with {option('labels')}."
            )


def column_thresholds(given: Any, columns: Sequence[str | None], rules: Rules) -> Any:
    """Thresholds by family as one for each score column; any others as they are."""
    if not (rules and hasattr(given, "keys")):
        return given
    levels, known = (
        {as_label(name): level for name, level in given.items()},
        LabelMap(rules, (), False),
    )
    found = []
    for column in columns:
        ways = [way.name for way in namings(column or "")][::-1]
        found += [levels[name] for name in known.family_of(ways).values() if name in levels][:1]
    return found if len(found) == len(columns) else given


def check_ignored(rules: Rules, ignored: Sequence[str]) -> None:
    merged = [family for source, family in rules if source != family]
    for label in match(ignored, list(dict.fromkeys(merged)), exact=False):
        raise InputError(
            f"{option('ignore_label')} is {quoted(label)}, a family, but rows are left out before "
            "classes are merged.\nName each of its classes instead."
        )


def check_combination(voted: bool, accept_any: bool) -> None:
    """These choose each row's truth among its classes, and so before any are merged."""
    if voted or accept_any:
        other = option("vote" if voted else "accept_any", True)
        raise InputError(
            f"{other} settles each row's truth before {option('label_map')} could merge its "
            "labels.\nMerge them in the file, or leave one of the two options out."
        )
