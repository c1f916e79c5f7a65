"""--help: examples first, and then the commands or options in groups."""

import textwrap
from collections.abc import Iterable, Mapping

from hitmiss.cli.command import Command

WIDTH, MARGIN = 79, 26
ABOUT = "Evaluate a classifier, and know how far each number can be trusted."
EXAMPLES = (
    "hitmiss predictions.csv",
    'hitmiss predictions.csv --require "recall.low>=0.8" -o report.html',
    "hitmiss counts --tp 50 --fp 10 --fn 5 --tn 35",
    "hitmiss threshold --help",
)
STATUSES = {
    "0": "Done.",
    "1": "A requirement or constraint is not met.",
    "2": "Bad input.",
    "3": "A fault that is not the input's, such as a full disk.",
}


def _examples(lines: Iterable[str]) -> str:
    return "\n  ".join(["Examples:", *lines])


def _group(title: str, entries: Mapping[str, str], margin: int = MARGIN) -> str:
    lines = [title if title.endswith("?") else f"{title}:"]
    for name, text in entries.items():
        if len(name) > margin - 4:
            lines.append(f"  {name}")
            name = ""
        first, rest = f"  {name}".ljust(margin), " " * margin
        lines.append(
            textwrap.fill(
                text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
            )
        )
    return "\n".join(lines)


def program_help(groups: Mapping[str, Iterable[Command]]) -> str:
    flags = {"-h, --help": "Show this, or after a command its examples and options."}
    parts = [
        ABOUT,
        _examples(EXAMPLES),
        "Usage: hitmiss [COMMAND] FILE... [OPTIONS]",
        *(
            _group(title, {c.name: c.about[0] for c in group}, 14)
            for title, group in groups.items()
        ),
        _group("Options", flags | {"--version": "Print the version."}, 14),
        _group("Exit status", STATUSES, 5),
    ]
    return "\n\n".join(parts)


def command_help(command: Command) -> str:
    summary, *more = (textwrap.fill(text, WIDTH) for text in command.about)
    files = f"{command.argument}..." if command.needs_files else f"[{command.argument}...]"
    usage = ["Usage: hitmiss", command.name, *([files] if command.files else []), "[OPTIONS]"]
    parts = [summary, _examples(command.examples), *more, " ".join(usage)]
    if command.files:
        parts.append(_group("Arguments", {command.argument: command.files}))
    for panel, options in command.panels.items():
        entries = {
            f"{', '.join(option.flags or ())} {option.value}".strip(): option.shell_text
            + " Required." * option.required
            for option in options
        }
        parts.append(_group(panel, entries))
    return "\n\n".join(parts)
