"""What is said about an option, and the ways in which a typed word becomes its value."""

import csv
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

from hitmiss.errors import InputError, quoted


class Option(NamedTuple):
    """It annotates a keyword: `seed: Annotated[int, Option("Fixes every random draw.", "N")]`."""

    text: str  # for --help, help() and the reference
    value: str = ""  # stands for its value in --help; without one it is a switch
    panel: str = "Columns"  # its heading in --help
    default: Any = None
    read: Callable[[str], Any] = str  # from a typed word to the keyword's value
    choices: tuple[str, ...] = ()
    repeatable: bool = False
    required: bool = False  # at a shell
    # It names columns, or holds their values. The kind says how they are read.
    role: Literal["labels", "numbers", "ids"] | None = None
    needs: str | None = None  # the name of an option without which it has no effect
    restated: bool = False  # `tally.restate` applies it to a tally, which refuses any other
    python: str = ""  # a further sentence, for help() alone
    guide: str = ""  # the name of its page in a folder of docs/
    known_as: tuple[str, ...] = ()  # in other libraries, to tell their users the right keyword
    # The rest follow from the keyword unless they are given.
    name: str = ""  # in a `Request`, and to `advice.option`
    flags: tuple[str, ...] | None = None  # the long one last; () if it is only for Python
    keyword: str = ""
    annotation: Any = None

    @property
    def flag(self) -> str:
        return self.flags[-1] if self.flags else f"--{self.name}"

    @property
    def negatable(self) -> bool:
        """Whether it is a switch with three states: on, off and not given."""
        return self.annotation == bool | None and not self.value

    @property
    def shell_text(self) -> str:
        usual = (
            f" Default: {self.default}."
            if self.read is not str and self.default is not None
            else ""
        )
        return self.text + usual + (" Repeatable." if self.repeatable else "")

    def is_set(self, value: Any) -> bool:
        return value is not None and (self.default is None or bool(value != self.default))


@cache
def declared(*groups: type) -> dict[str, Option]:
    """The options of annotated classes, by keyword."""
    options = {}
    for keyword, hint in (item for group in groups for item in group.__annotations__.items()):
        option = hint.__metadata__[0]
        name = option.name or keyword
        flag = ("--no-" if option.default is True else "--") + name.replace("_", "-")
        options[keyword] = option._replace(
            default=bool(option.default) if hint.__origin__ is bool else option.default,
            name=name,
            flags=(flag,) if option.flags is None else option.flags,
            keyword=keyword,
            annotation=hint.__origin__,
        )
    return options


def share(text: str | float) -> float:
    """0.05 or 5%. The point is moved in the text, so that 1.1% is exactly 0.011."""
    text = str(text).strip()
    return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)


def comma_list(text: str) -> list[str]:
    """Items may be quoted as in CSV, if they hold a comma."""
    return [item.strip() for row in csv.reader([text], skipinitialspace=True) for item in row]


def names_by_number(text: str) -> list[str] | dict[str, str]:
    items = comma_list(text)
    pairs = [item.partition("=") for item in items]
    if all(sign and number.strip().lstrip("-").isdecimal() for number, sign, _ in pairs):
        return {number: name for number, _, name in pairs}
    return items


def threshold_values(text: str) -> float | dict[str, float]:
    items = comma_list(text)
    try:
        if items and all("=" in item for item in items):
            return {label: share(t) for label, _, t in (item.rpartition("=") for item in items)}
        return share(text)
    except ValueError:
        raise InputError(
            f"the threshold {quoted(text)} is not a number.\n"
            "Write it like 0.3 or 30%, or for multilabel like cat=0.3,dog=0.6."
        ) from None
