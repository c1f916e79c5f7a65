"""The program: its commands, and its default one."""

import os
import sys
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from hitmiss.advice import CommandLine, Flag, Flags, command_line
from hitmiss.cli.arguments import parse
from hitmiss.cli.baseline import baseline
from hitmiss.cli.commands import (
    agreement,
    calibrate,
    errors,
    monitor,
    rate,
    report,
    slices,
    tally,
    threshold,
)
from hitmiss.cli.compare import compare
from hitmiss.cli.counts import counts
from hitmiss.cli.exits import exit_status
from hitmiss.cli.explain import explain
from hitmiss.cli.plan import plan
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.version import __version__

COMMANDS = {
    command.run.__name__: command
    for command in (
        report,
        counts,
        threshold,
        calibrate,
        compare,
        slices,
        errors,
        monitor,
        rate,
        agreement,
        baseline,
        plan,
        tally,
        explain,
    )
}
NAMES = list(COMMANDS)


class _PlainHelp:
    """Lists --help as the other flags are, without a type beside it."""

    def get_help_option(self, ctx: Any) -> Any:
        if option := super().get_help_option(ctx):  # type: ignore[misc]
            option.metavar = " "
        return option


class _Program(_PlainHelp, TyperGroup):
    pass


class _Subcommand(_PlainHelp, TyperCommand):
    pass


def _version(asked: bool) -> None:
    if asked:
        print(f"hitmiss {__version__}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, metavar=" ", help="Print the version.")
    ] = False,
) -> None:
    """Evaluate a classifier, and know how far each number can be trusted.

    \b
    hitmiss predictions.csv
    hitmiss counts --tp 50 --fp 10 --fn 5 --tn 35

    Exit status: 0 done, 1 a requirement or constraint is not met, 2 bad input,
    3 a fault that is not the input's, such as a full disk.
    """


def application(only: str = "") -> typer.Typer:
    """With every command, or `only` the one of that name, since each takes a while to set up."""
    app = typer.Typer(
        cls=_Program,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_about)
    for name in [only] if only in COMMANDS else NAMES:
        # The program's own help needs only what each command is for.
        listing = only.startswith("-")
        command = COMMANDS[name]._replace(groups=()) if listing else COMMANDS[name]
        app.command(name, cls=_Subcommand)(command.for_typer())
    return app


def _with_command(arguments: list[str]) -> list[str]:
    """The arguments, led by a command: `report` unless they name another."""
    first = arguments[0] if arguments else "help"
    if first in {"-h", "--help", "--version", *NAMES}:
        return arguments
    if first.isalpha() and not os.path.exists(first):
        if first == "help":
            return [*arguments[1:2], "--help"]
        raise InputError(f"there is no command or file {quoted(first)}.\n{nearest(first, NAMES)}")
    return ["report", *arguments]


@cache
def _flags_of(name: str) -> Flags:
    return {
        spelling: Flag(option.flag, bool(option.value), option.repeatable)
        for option in COMMANDS[name].options.values()
        for spelling in option.flags or ()
    }


def _configured(arguments: list[str]) -> tuple[list[str], CommandLine]:
    """The arguments with the options of any `--config`, and what they say."""
    typed = parse(arguments, _flags_of)
    if (path := dict(typed.options).get("--config")) is None:
        return arguments, typed
    from hitmiss.cli.config import config_words

    options = {name: command.options for name, command in COMMANDS.items()}
    words = config_words(path, typed.command, options, dict(typed.options))
    arguments = [arguments[0], *words, *arguments[1:]]
    typed = parse(arguments, _flags_of)
    # A suggested command spells the options out, since it may have to drop one.
    return arguments, replace(typed, options=tuple(o for o in typed.options if o[0] != "--config"))


def _run() -> None:
    arguments = _with_command(sys.argv[1:])
    typed = CommandLine()
    if arguments[0] in NAMES:
        arguments, typed = _configured(arguments)
    with command_line(typed):
        program = typer.main.get_command(application(arguments[0]))
        program(arguments, prog_name="hitmiss", windows_expand_args=False)


def main() -> None:
    sys.exit(exit_status(_run))
