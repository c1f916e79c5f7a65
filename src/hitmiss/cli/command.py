"""A command's flags, made from the options that are declared for it."""

import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, NamedTuple, TypedDict

from hitmiss.advice import CommandLine
from hitmiss.cli.output import Destination, Output
from hitmiss.errors import InputError, listed, quoted
from hitmiss.options.declaration import Option, declared, share
from hitmiss.options.style import Style, text_of
from hitmiss.progress import progress

SHARDS = "Shards of one data set; - is standard input."
SHARED_PANELS = (
    "Columns",
    "Classes",
    "Scores",
    "Statistics",
    "Output",
    "Rows",
    "Costs",
    "Text and tags",
    "Files",
)
Run = Callable[..., None]
_NUMBERS: dict[Callable[[str], Any], str] = {
    int: "a whole number",
    float: "a number",
    share: "a number, such as 0.05 or 5%",
}


class ConfigOption(TypedDict, total=False):
    config: Annotated[
        str,
        Option("Take options from this TOML file, unless typed.", "FILE", "Files", guide="config"),
    ]


class Command(NamedTuple):
    """`run` gets the options that were typed, by keyword; `data`, the files; and any `output`."""

    run: Run
    groups: tuple[type, ...]
    files: str | None  # what --help says of them, if it takes any
    without: Collection[str]
    needs_files: bool
    argument: str = "FILE"

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def about(self) -> list[str]:
        """The paragraphs of its docstring, but for the last, which is of examples."""
        paragraphs = (self.run.__doc__ or "").split("\n\n")[:-1]
        return [" ".join(text.split()) for text in paragraphs] or [""]  # python -OO leaves none

    @property
    def examples(self) -> list[str]:
        last = (self.run.__doc__ or "").split("\n\n")[-1]
        return [line.strip() for line in last.strip().splitlines()]

    @property
    def panels(self) -> dict[str, list[Option]]:
        """Its options by heading: first those that are its own, then those that many share."""
        panels: dict[str, list[Option]] = {}
        for option in self.options.values():
            panels.setdefault(option.panel, []).append(option)
        shared = {name: panels.pop(name) for name in SHARED_PANELS if name in panels}
        return panels | shared

    @property
    def options(self) -> dict[str, Option]:
        every = declared(*(Destination if group is Output else group for group in self.groups))
        if Output in self.groups:  # a command's own option stands, as baseline's --explain does
            every = every | {key: o for key, o in declared(Style).items() if key not in every}
        return {key: o for key, o in every.items() if o.flags and key not in self.without}

    def keywords(self, typed: CommandLine) -> dict[str, Any]:
        """The values of the options that were typed."""
        options, given = self.options, dict[str, Any]()
        keys = {flag: key for key, option in options.items() for flag in option.flags or ()}
        for flag, word in typed.options:
            option = options[key := keys[flag]]
            value = _value(option, flag, word)
            given[key] = [*given.get(key, ()), value] if option.repeatable else value
        usage = f"For examples, see hitmiss {typed.command} --help."
        if self.files and self.needs_files and not typed.files:
            raise InputError(f"no file was named.\n{usage}")
        for key, option in options.items():
            if option.required and key not in given:
                needed = f"{option.flag} {option.value}"
                raise InputError(f"{typed.command} needs {needed}.\n{option.text} {usage}")
        return {key: given[key] for key in options if key in given}

    def call(self, files: list[str], given: dict[str, Any]) -> None:
        if Output in self.groups:
            options = self.options
            where, style = (
                {k: given.pop(k) for k, o in declared(g).items() if k in given and options[k] == o}
                for g in (Destination, Style)
            )
            if notes := style.get("notes"):
                style["notes"] = text_of(notes)
            output = Output(**where, style=Style(**style))
            output.check([*files, given.get("truth_file"), notes])
            given["output"] = output
        if "frequency_weights" in given:  # --count names the column too
            if "sample_weight" in given:
                raise InputError("--weight and --count were both given.\nUse one of them.")
            given |= {"sample_weight": given["frequency_weights"], "frequency_weights": True}
        with progress("Working"):
            self.run(**given, **({"data": files} if files else {}))


def command(
    *groups: type,
    files: str | None = SHARDS,
    without: Collection[str] = (),
    needs_files: bool = True,
    argument: str = "FILE",
) -> Callable[[Run], Command]:
    """Make a command of a function. Of two options with one keyword, the later group's stands."""
    return lambda run: Command(run, (*groups, ConfigOption), files, without, needs_files, argument)


def _value(option: Option, flag: str, word: str | None) -> Any:
    if word is None:
        return flag == option.flag if option.negatable else not option.default
    if option.choices and word not in option.choices:
        raise InputError(f"{flag} cannot be {quoted(word)}.\nUse one of {listed(option.choices)}.")
    try:
        return option.read(re.sub(r"\.0+$", "", word) if option.read is int else word)
    except ValueError:
        if option.read not in _NUMBERS:
            raise
        fix = f"Give it {_NUMBERS[option.read]}."
        raise InputError(f"{flag} cannot be {quoted(word)}.\n{fix}") from None
