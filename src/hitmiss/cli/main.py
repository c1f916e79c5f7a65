"""The program: its commands, and its default one."""

import gc
import os
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module

from hitmiss.advice import CommandLine, Flag, Flags, command_line
from hitmiss.cli.arguments import HELP, asks_for_help, parse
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
from hitmiss.cli.exits import discard, exit_status
from hitmiss.cli.explain import explain
from hitmiss.cli.plan import plan
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.version import __version__

GROUPS = {
    "How good is it?": (report, counts, compare, baseline),
    "Where does it fail?": (slices, errors, monitor),
    "What should I change?": (threshold, calibrate),
    "Labels and judges": (plan, rate, agreement),
    "Tools": (explain, tally),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
NAMES = list(COMMANDS)


def _with_command(arguments: list[str]) -> list[str]:
    """The arguments, led by a command: `report` unless they name another."""
    first = arguments[0] if arguments else "help"
    if first in {*HELP, "--version", *NAMES}:
        return arguments
    if first.isalpha() and not os.path.exists(first):
        if first == "help":
            if (topic := arguments[1:2]) and topic[0] not in (*NAMES, "help", *HELP):
                raise InputError(
                    f"there is no command {quoted(topic[0])}.\n{nearest(topic[0], NAMES)}"
                )
            return [name for name in topic if name in NAMES] + ["--help"]
        raise InputError(f"there is no command or file {quoted(first)}.\n{nearest(first, NAMES)}")
    return ["report", *arguments]


@cache
def _flags_of(name: str) -> Flags:
    return {
        spelling: Flag(option.flag, bool(option.value), option.repeatable)
        for option in COMMANDS[name].options.values()
        for spelling in option.flags or ()
    }


def _configured(arguments: list[str]) -> CommandLine:
    """What the arguments say, with the options of any `--config`."""
    typed = parse(arguments, _flags_of)
    if (path := dict(typed.options).get("--config")) is None:
        return typed
    from hitmiss.cli.config import config_words

    options = {name: command.options for name, command in COMMANDS.items()}
    words = config_words(path, typed.command, options, dict(typed.options))
    typed = parse([arguments[0], *words, *arguments[1:]], _flags_of)
    # A suggested command spells the options out, since it may have to drop one.
    return replace(typed, options=tuple(o for o in typed.options if o[0] != "--config"))


def _load_library() -> None:
    """Modules are never garbage, yet collecting among them is a fifth of a small report's time."""
    if (name := "hitmiss.analysis.evaluate") not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()


def _describe(word: str) -> None:
    from hitmiss.cli.help import command_help, program_help

    if word == "--version":
        text = f"hitmiss {__version__}"
    else:
        text = command_help(COMMANDS[word]) if word in COMMANDS else program_help(GROUPS)
    try:
        print(text, flush=True)
    except BrokenPipeError:  # its reader has left
        discard(sys.stdout)


def _run() -> None:
    arguments = _with_command(sys.argv[1:])
    typed = _configured(arguments) if arguments[0] in NAMES else None
    if typed is None or asks_for_help(arguments, typed):
        _describe(arguments[0])
        return
    with command_line(typed):
        command = COMMANDS[typed.command]
        given = command.keywords(typed)
        if typed.files and command.argument == "FILE":
            _load_library()
        command.call(list(typed.files), given)


def main() -> None:
    sys.exit(exit_status(_run))
