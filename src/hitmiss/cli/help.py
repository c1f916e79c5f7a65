"""--help and --version, by Typer. A command that runs does without it, since it is slow to load."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand, TyperGroup

from hitmiss.cli.command import Command
from hitmiss.options.declaration import Option
from hitmiss.version import __version__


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


def application(commands: Mapping[str, Command], only: str = "") -> typer.Typer:
    """With every command, or `only` the one of that name, since each takes a while to set up."""
    app = typer.Typer(
        cls=_Program,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_about)
    for name in [only] if only in commands else commands:
        # The program's own help needs only what each command is for.
        listing = only.startswith("-")
        command = commands[name]._replace(groups=()) if listing else commands[name]
        app.command(name, cls=_Subcommand)(_described(command))
    return app


def show(commands: Mapping[str, Command], arguments: list[str]) -> None:
    program = typer.main.get_command(application(commands, arguments[0]))
    program(arguments, prog_name="hitmiss", windows_expand_args=False)


def _described(command: Command) -> Callable[..., None]:
    """A function with the signature and the docstring from which Typer makes a command's help."""

    def described(**_: Any) -> None: ...

    options = command.options
    hints = {key: _hint(option) for key, option in options.items()}
    if command.files:
        files = typer.Argument(metavar=command.argument, help=command.files)
        hints["files"] = Annotated[list[str], files]
    kind, needed = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    usual = {
        k: None if o.value or o.negatable else False for k, o in options.items() if not o.required
    }
    usual |= {} if command.needs_files else {"files": None}
    vars(described)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(key, kind, default=usual.get(key, needed), annotation=hint)
            for key, hint in hints.items()
        ]
    )
    described.__annotations__, described.__doc__ = hints, command.run.__doc__
    return described


def _hint(option: Option) -> Any:
    kind: Any = option.read if option.read in (int, float) else str
    if option.choices:
        kind = Literal[option.choices]
    flags = option.flags or ()
    described = typer.Option(
        *(["/".join(flags[::-1])] if option.negatable else flags),
        help=option.shell_text,
        metavar=option.value or " ",
        rich_help_panel=option.panel,
        show_default=False,
    )
    kind = list[kind] if option.repeatable else kind
    if option.negatable:
        return Annotated[bool | None, described]
    return Annotated[kind | None if option.value else bool, described]
