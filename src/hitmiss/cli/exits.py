"""How a run ends: its exit status, and what it says on standard error."""

import errno
import os
import re
import sys
import tempfile
import textwrap
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from hitmiss.errors import InputError, ResourceError, printable, quoted
from hitmiss.output import NO_ROOM
from hitmiss.progress import clear_progress
from hitmiss.version import __version__

DONE, NOT_MET, BAD_INPUT, FAULT, INTERRUPTED = 0, 1, 2, 3, 130

_WIDTH = 73  # beside the "error: " that leads a message
_QUOTED_OPTION = re.compile(r"""--[\w-]+ (?:'[^']*'|"[^"]*")+""")


class NotMetError(Exception):
    """A requirement or a constraint is not met. The result has said which."""


def exit_status(run: Callable[[], object]) -> int:
    """Run the program, and say why if it fails."""
    try:
        run()
    except NotMetError:
        return NOT_MET
    except SystemExit as stop:
        # Rich exits with 1 on a broken pipe, which is no gate.
        causes = _causes(stop)
        if stop.code == INTERRUPTED or isinstance(causes[-1], KeyboardInterrupt):
            return _failed(KeyboardInterrupt())
        return _failed(causes[-1]) if stop.code == NOT_MET else int(stop.code or DONE)
    except BaseException as error:  # a panic in a compiled library is no Exception
        return _failed(error)
    return DONE


def _causes(error: BaseException) -> list[BaseException]:
    return [error, *(_causes(error.__context__) if error.__context__ else ())]


def _failed(error: BaseException) -> int:
    with suppress(OSError, ValueError, AttributeError):
        try:
            sys.stdout.flush()
        except OSError:
            discard(sys.stdout)
    if isinstance(error, KeyboardInterrupt):
        tell("error: interrupted.")
        return INTERRUPTED
    tell(*_laid_out(_explanation(error)))
    return BAD_INPUT if isinstance(error, InputError) else FAULT


def _explanation(error: BaseException) -> str:
    if isinstance(error, InputError | ResourceError):
        return str(error)
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return (
            "this machine ran out of memory.\n"
            "Free some, or count the rows in parts with hitmiss tally and add those up."
        )
    if isinstance(error, OSError) and error.errno:
        cause = os.strerror(error.errno)
        # Outputs report their own faults, so a full disk is the temporary one, if that is in use.
        if error.errno in NO_ROOM and tempfile.tempdir:
            return (
                f"cannot write a temporary file in {tempfile.tempdir}: {cause}.\n"
                "Free some space, or set TMPDIR to a folder with more."
            )
        where = f" ({error.filename})" if isinstance(error.filename, str) else ""
        return f"the system reports: {cause}{where}.\nThe input is not at fault."
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "hitmiss" in Path(frame.filename).parts[-4:]]
    where = f" at {Path(own[-1].filename).name} line {own[-1].lineno}" if own else ""
    return (
        f"unexpected {type(error).__name__}{where}: {quoted(str(error), 200)}.\n"
        f"This is a fault in hitmiss {__version__} or in its installation. Please report it."
    )


def _laid_out(message: str) -> list[str]:
    """Lines of 80 columns, except that what is there to be copied is never broken."""
    lines = []
    for line in map(printable, message.split("\n")):
        if line.lstrip().startswith("hitmiss "):
            lines.append(line)
            continue
        glued = _QUOTED_OPTION.sub(lambda match: match[0].replace(" ", "\0"), line)
        wrapped = textwrap.wrap(glued, _WIDTH, break_long_words=False, break_on_hyphens=False)
        lines += [part.replace("\0", " ") for part in wrapped]
    return [f"{'' if place else 'error:':6} {line}" for place, line in enumerate(lines)]


def tell(*lines: str) -> None:
    """Write to standard error. If that is closed or full, the exit status still stands."""
    if sys.stderr is None:
        return
    clear_progress()
    try:
        print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Drop what a stream could not write. Python would try again on its way out, and exit 120."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
