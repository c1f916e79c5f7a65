"""The words of a command line, as files and options."""

from collections.abc import Callable, Iterator, Sequence

from hitmiss.advice import CommandLine, Flag, Flags
from hitmiss.errors import InputError, nearest, quoted

HELP = ("-h", "--help")


def parse(arguments: Sequence[str], flags_of: Callable[[str], Flags]) -> CommandLine:
    """`arguments` start with a command."""
    command, words = arguments[0], iter(arguments[1:])
    known = flags_of(command)
    files: list[str] = []
    options: list[tuple[str, str | None]] = []
    for word in words:
        if word in HELP:
            return CommandLine(command)
        if word == "--":
            files += [f"./{name}" if _looks_like_flag(name) else name for name in words]
        elif _looks_like_flag(word):
            options.append(_option(word, words, known))
        else:
            files.append(word)
    if "" in files:
        raise InputError("the name of a file is empty.\nIf a shell variable holds it, set that.")
    if files and command == "counts":
        raise InputError(
            f"counts reads no file, but was given {quoted(files[0])}.\n"
            "Put a value that has spaces in quotes. For a file, use hitmiss report."
        )
    _check_given_once([known[flag] for flag, _ in options])
    return CommandLine(command, tuple(files), tuple(options), flags_of)


def asks_for_help(arguments: Sequence[str], parsed: CommandLine) -> bool:
    """A -h that is an option's value, or a file's name, does not."""
    return not (parsed.files or parsed.options) and any(word in HELP for word in arguments)


def _looks_like_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _option(word: str, rest: Iterator[str], known: Flags) -> tuple[str, str | None]:
    """A flag and its value, from `--flag value`, `--flag=value`, `-f value` or `-fvalue`."""
    flag, sign, value = word.partition("=") if word[1] == "-" else (word[:2], word[2:], word[2:])
    if flag not in known:
        name = word.partition("=")[0]
        raise InputError(f"this command has no option {quoted(name)}.\n{nearest(name, known)}")
    if not known[flag].takes_value:
        if sign:
            raise InputError(f"{flag} takes no value.\nGive it alone, or leave it out.")
        return flag, None
    if not sign:
        value = next(rest, "")
    # An unset variable leaves an empty word if it is quoted, and the next flag if it is not.
    if not value or (not sign and value.partition("=")[0] in known):
        raise InputError(
            f"{flag} has no value.\n"
            "Give it one, or leave it out. If a shell variable holds the value, set that."
        )
    return flag, value


def _check_given_once(given: list[Flag]) -> None:
    for flag in given:
        if flag.takes_value and not flag.repeatable and given.count(flag) > 1:
            fix = "Give it once."
            if flag.name in ("--pred", "--score"):
                fix = (
                    "To compare models, use hitmiss compare. For several columns of one model, "
                    f"give a comma list: {flag.name} a,b."
                )
            raise InputError(f"{flag.name} is given more than once, but takes one value.\n{fix}")
