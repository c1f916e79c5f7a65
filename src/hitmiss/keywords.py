"""Public functions that show their keywords, and name the right one for a wrong one."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast, get_args

from hitmiss import advice
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.options import READING, SHARED
from hitmiss.options.declaration import Option, declared
from hitmiss.options.reading import Answers, ClassOptions
from hitmiss.progress import progress

Function = TypeVar("Function", bound=Callable[..., Any])


class KeywordError(InputError, TypeError):
    """A keyword that the function does not take. Python's own error for that is a TypeError."""


def public(function: Function) -> Function:
    """For a function that ends in `**options: Unpack[SomeOptions]`.

    Its signature and its docstring gain those keywords. In `options` it finds every one that has
    a default, except those for reading, since a tally must know which of these were stated.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    options = declared(*get_args(rest.annotation))
    usual = {key: option.default for key, option in options.items() if option.name not in READING}
    known = {p.name: None for p in own if p.name != "self"} | options
    described = {k: o for k, o in declared(Answers, ClassOptions).items() if k in known} | options

    @wraps(function)
    def checked(*arguments: Any, **given: Any) -> Any:
        for name in given:
            if name not in known:
                raise _unknown(function.__qualname__.partition(".")[0], name, known, described)
        with advice.calling(known), progress("Working"):
            return function(*arguments, **usual | given)

    own += [
        inspect.Parameter(key, rest.KEYWORD_ONLY, default=o.default, annotation=o.annotation)
        for key, o in options.items()
    ]
    vars(checked)["__signature__"] = signature.replace(parameters=own)
    checked.__doc__ = _documented(inspect.cleandoc(function.__doc__ or ""), described)
    return cast(Function, checked)


def _documented(docstring: str, options: Mapping[str, Option]) -> str:
    """With an entry under Args for each option that has none."""
    text, heading, raises = docstring.partition("\n\nRaises:")
    lines = [text] if "Args:" in text else [text, "", "Args:"]
    for key, option in options.items():
        if f"\n    {key}:" not in text:
            entry = f"{key}: {option.text} {option.python}".rstrip()
            lines.append("    " + "\n        ".join(re.findall(r"(\S.{,80})(?: |$)", entry)))
    return "\n".join(lines) + heading + raises


def _unknown(
    function: str, name: str, known: Mapping[str, Any], options: Mapping[str, Option]
) -> KeywordError:
    meant = [
        option.keyword
        for option in (*options.values(), *SHARED.values())
        if name in (option.keyword, option.name, option.flag[2:], *option.known_as)
    ]
    if meant and meant[0] not in known:
        return KeywordError(f"{function} takes no {name}.\nLeave it out.")
    fix = nearest(meant[0] if meant else name, known)
    return KeywordError(f"{function} has no keyword {quoted(name)}.\n{fix}")
