"""Which labels are the same class, spelled another way."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import permutations

from hitmiss.advice import option
from hitmiss.errors import InputError, listed
from hitmiss.io.numerals import FULL_WIDTH

# A leading zero makes a code, not a number: 07 is not 7. "1,000" is not 1 with a decimal comma.
NUMBER = re.compile(r"[+-]?((0|[1-9]\d{0,40})(\.\d+|,\d{1,2})?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
ANY_NUMBER = re.compile(r"[+-]?(\d+(?:[.,]\d*)?|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
# One value as a model returns it: tensor(1), np.int64(1), [1] or ['spam'].
_WRAPPED = re.compile(
    r"(?:tensor|array|np\.\w+)\(\[*'?([^\s,'\[\]()]+)'?\]*(?:, \w+=.*)?\)"
    r"|\[+(-?\d+(?:\.\d*)?|true|false)\]+|\['([^']+)'\]"
)
# One answer as a language model marks it: (B), B), **C**, `d`, "yes" or \boxed{A}.
_MARKED = re.compile(
    r"\(([^()]+)\)|\[([^][,]+|\[[^][,]+\])\]|([a-z])\)|\\(?:boxed|text|textbf)\{(.+)\}"
    r"|[\u201c\u2018](.+)[\u201d\u2019]|(?P<mark>\*{1,3}|_{1,2}|`{1,3}|\${1,2}|[\"'])(.+)(?P=mark)",
    re.DOTALL,
)
_MOST_MARKS = 4
WITHHELD = "text:sha256:"
NAMED = "|"  # parts a stand-in for text from a note of the classes that the text named
USUAL_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"))
# Short forms count only as a pair, since a lone T or Y may be a code.
_SHORT_PAIRS = {"y": "n", "t": "f", "pos": "neg", "+": "-"}
# What R, pandas, SQL and spreadsheets write for no value. Only these three are never an answer.
NO_VALUE = {"nan", "#n/a", "<na>"}
NO_NUMBER = NO_VALUE | {"na", "n/a", "null"}


def _unmarked(text: str) -> str:
    """Without a final . or !, and the marks around it. Marks alone, such as ***, are a label."""
    for _ in range(_MOST_MARKS):
        text = text[:-1].rstrip() if len(text) > 1 and text[-1] in ".!" else text
        marked = None if text[-1:].isalnum() else _MARKED.fullmatch(text)
        if not marked or not any(map(str.isalnum, text)):
            break
        text = marked[marked.lastindex or 0].strip()
    return text


def spelling(label: str) -> str:
    """What is left of a label without its case, its wrappers, and the form of a whole number."""
    if not label.isascii():
        with suppress(UnicodeError):  # a spreadsheet turns café into cafÃ©
            label = label.encode("cp1252").decode()
        label = label.translate(FULL_WIDTH)
    text = label.casefold()
    if text[-1:] in ")]" and (wrapped := _WRAPPED.fullmatch(text)):
        text = wrapped[1] or wrapped[2] or wrapped[3]
    text = _unmarked(text)
    if text in ("true", "false"):
        return str(int(text == "true"))
    # Codes such as 1e5 stay as they are; a program writes a point or a plus, as in 1E+00.
    is_code = "e" in text and "." not in text and "e+" not in text
    if not text.isdecimal() and NUMBER.fullmatch(text) and not is_code:
        value = Decimal(text.replace(",", "."))
        return str(int(value)) if value == int(value) else text
    return text


def as_number(label: str) -> Decimal | None:
    text = label.removesuffix("%").rstrip().replace("\N{MINUS SIGN}", "-")
    return Decimal(text.replace(",", ".")) if ANY_NUMBER.fullmatch(text) else None


def in_order(labels: Iterable[str]) -> list[str]:
    """Sorted as `predict_proba` sorts its columns: numbers as numbers, anything else as text."""
    numbers = {label: as_number(label) for label in labels}
    if None in numbers.values():
        return sorted(numbers)
    return sorted(numbers, key=lambda label: (numbers[label], label))


def by_spelling(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[spelling(label)].append(label)
    return groups


def without_doubles(labels: Sequence[str]) -> list[str]:
    """With only the plainest form of a whole number or a boolean: 1 for 1.0 and True. Programs
    write those in their own ways, while `Spam` beside `spam` may have been meant. So may
    250.0 beside 250.00, among codes such as 250.01."""
    doubles = set[str]()
    if any(re.fullmatch(r"\d+\.\d*[1-9]\d*", label[:50]) for label in labels):
        return list(labels)
    for group in by_spelling(labels).values():
        if group[1:] and all(
            NUMBER.fullmatch(v.lower()) or v.lower() in ("true", "false") for v in group
        ):
            doubles.update(sorted(group, key=lambda label: (len(label), label))[1:])
    return [label for label in labels if label not in doubles]


def withheld(text: str) -> str:
    """A stand-in for free text in a saved tally. It still matches a class that the text spells."""
    exact, loose = (
        hashlib.sha256(form.encode(errors="backslashreplace")).hexdigest()[:16]
        for form in (text, spelling(text))
    )
    return f"{WITHHELD}{loose}-{exact}"


def _match_withheld(values: Sequence[str], classes: Sequence[str], exact: bool) -> dict[str, int]:
    places = defaultdict(list)
    for place, stand_in in enumerate(map(withheld, classes) if values else ()):
        places[stand_in].append(place)
        places[stand_in.rpartition("-")[0]] += [] if exact else [place]
    hashes = {value: value.partition(NAMED)[0].rstrip("+") for value in values}
    found = {v: places[own] or places[own.rpartition("-")[0]] for v, own in hashes.items()}
    return {value: own[0] for value, own in found.items() if len(own) == 1}


def match(values: Iterable[str], classes: Sequence[str], exact: bool) -> dict[str, int]:
    """The class of each value that is one, or that is another spelling of exactly one."""
    index = {label: place for place, label in enumerate(classes)}
    values = list(values)
    found = {value: index[value] for value in values if value in index}
    found |= _match_withheld([v for v in values if v.startswith(WITHHELD)], classes, exact)
    if exact or len(found) == len(values):
        return found
    groups = by_spelling(classes)
    for value in values:
        if value not in found and len(group := groups.get(spelling(value), [])) == 1:
            found[value] = index[group[0]]
    return found


def unlisted_gaps(truth: Iterable[object], labels: Sequence[str]) -> list[str]:
    """The marks for no value, such as `NA`, that are none of the listed classes."""
    marks = [mark for mark in truth if isinstance(mark, str) and mark.casefold() in NO_NUMBER]
    listed_as = {label.casefold() for label in labels} if marks else set()
    return [mark for mark in marks if mark.casefold() not in listed_as]


def rating_gaps(typed: Sequence[object], labels: Sequence[str] | None, exact: bool) -> list[str]:
    """The marks for no value among raters' labels. Beside words, `NA` may as well be a class."""
    marks = [] if exact else unlisted_gaps(typed, labels or ())
    unsure = [] if labels else [mark for mark in marks if mark.casefold() not in NO_VALUE]
    if unsure and any(
        v is not None and v not in marks and as_number(spelling(str(v))) is None for v in typed
    ):
        raise InputError(
            f"the ratings hold {listed(unsure)}, which may be a class or a gap.\n"
            f"List the classes with {option('labels')}."
        )
    return marks


def other_half(label: str, seen: Iterable[str]) -> str | None:
    """The partner of a label that is half of a usual pair, spelled as in `seen` if it is there."""
    for pair in USUAL_PAIRS[::-1]:
        for half, partner in permutations(pair):
            if half in (label.casefold(), spelling(label)):
                styled = partner.upper() if label.isupper() else partner
                styled = partner.title() if label.istitle() else styled
                return next((v for v in seen if v.casefold() == partner), styled)
    return None


def usual_positive(classes: Sequence[str]) -> int | None:
    """Of two classes: true, yes or positive, or a short form of one; or 1 beside 0 or -1."""
    spelled = [spelling(label) for label in classes]
    usual = [
        place
        for place, label in enumerate(classes)
        if spelled[place] in ("yes", "positive")
        or label.casefold() == "true"
        or _SHORT_PAIRS.get(spelled[place]) == spelled[1 - place]
        or (spelled[place] == "1" and spelled[1 - place] in ("0", "-1"))
    ]
    return usual[0] if len(usual) == 1 else None
