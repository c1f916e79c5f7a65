"""`--config`: options from a TOML file, as if they had been typed."""

import csv
import io
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from hitmiss.cli.exits import tell
from hitmiss.errors import InputError, joined, nearest, quoted
from hitmiss.options.declaration import Option

Options = Mapping[str, Option]  # of one command, by keyword


def config_words(
    path: str, command: str, commands: Mapping[str, Options], typed: Collection[str]
) -> list[str]:
    """The file's options for `command` as arguments, except those whose flags were `typed`.

    Keys at the top are for every command that has them, and a table is for the one it names.
    """
    top = _load(path)
    tables = {name: top.pop(name) for name in commands if isinstance(top.get(name), dict)}
    keys = {name: _keys(options) for name, options in commands.items()}
    _check_keys(top, {key for own in keys.values() for key in own}, path, commands)
    for name, table in tables.items():
        _check_keys(table, keys[name], f"[{name}] of {path}")
    own = keys[command]
    # Gates at the top are on metrics, which a list of rows does not have.
    shared = {key: o for key, o in own.items() if (command, key) != ("errors", "require")}
    if unused := [key for key in top if _plain(key) not in shared]:
        tell(f"note: {command} does not use {joined(unused)} of {path}.")
    chosen = _by_keyword(top, shared, path) | _by_keyword(tables.get(command, {}), own, path)
    return [
        word
        for keyword, (key, value) in chosen.items()
        if not {*typed} & {*(commands[command][keyword].flags or ())}
        for word in _words(commands[command][keyword], key, value, path)
    ]


def _load(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.\nCheck --config.") from error
    except ValueError as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}.\nWrite lines like require = ['f1>=0.9']."
        ) from error


def _plain(key: str) -> str:
    return key.replace("_", "-")


def _keys(options: Options) -> dict[str, Option]:
    """An option goes by its flag without the dashes, or by its keyword in Python."""
    own = [option for option in options.values() if option.keyword != "config"]
    # --count names a column, whereas its keyword is a switch.
    named = {_plain(o.keyword): o for o in own if not (o.value and o.needs == "weight")}
    return named | {flag[2:]: o for o in own for flag in o.flags or () if flag.startswith("--")}


def _check_keys(
    table: Mapping[str, Any], known: Collection[str], where: str, commands: Collection[str] = ()
) -> None:
    for key, value in table.items():
        if _plain(key) in known:
            continue
        if commands and isinstance(value, dict):
            raise InputError(f"[{key}] in {where} names no command.\n{nearest(key, commands)}")
        fix = nearest(_plain(key), sorted(known))
        raise InputError(f"{quoted(key)} in {where} is not an option.\n{fix}")


def _by_keyword(table: Mapping[str, Any], own: Options, path: str) -> dict[str, tuple[str, Any]]:
    found: dict[str, tuple[str, Any]] = {}
    for key, value in table.items():
        if option := own.get(_plain(key)):
            if option.keyword in found:
                both = f"{quoted(found[option.keyword][0])} and {quoted(key)}"
                raise InputError(f"{both} in {path} are one option.\nKeep one of them.")
            found[option.keyword] = key, value
    return found


def _words(option: Option, key: str, value: Any, path: str) -> Iterator[str]:
    def refusal(fix: str) -> InputError:
        return InputError(f"{key} in {path} cannot be {quoted(str(value))}.\n{fix}")

    if not option.value:
        if not isinstance(value, bool):
            raise refusal("Write true or false, without quotes.")
        if option.negatable:
            yield (option.flags or ())[value == (_plain(key) == option.flag[2:])]
        # `header = false` and `no-header = true` both give --no-header.
        elif value == (_plain(key) == option.flag[2:] or not option.default):
            yield option.flag
        return
    for item in value if option.repeatable and isinstance(value, list) else [value]:
        text = _text(item)
        if isinstance(item, bool) and "yes" in option.choices:
            text = "yes" if item else "no"
        if option.choices and text not in option.choices:
            raise refusal(nearest(text, option.choices))
        try:
            option.read(text)
        except ValueError:
            raise refusal(f"Give it what {option.flag} takes: {option.text}") from None
        if not text:
            raise refusal("Give it a value, or leave it out.")
        yield f"{option.flag}={text}"


def _text(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, dict):
        value = [f"{name}={_text(item)}" for name, item in value.items()]
    if not isinstance(value, list):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if value and all(isinstance(item, list) for item in value):
        return ";".join(map(_text, value))
    csv.writer(line := io.StringIO(), lineterminator="").writerow(map(_text, value))
    return line.getvalue()
