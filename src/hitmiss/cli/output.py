"""Where a result goes, and the exit status that it earns."""

import errno
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated

from hitmiss.cli.exits import NotMetError, discard
from hitmiss.errors import ResourceError
from hitmiss.options.declaration import Option
from hitmiss.options.style import Style
from hitmiss.progress import clear_progress

if TYPE_CHECKING:
    from hitmiss.results.base import Result


@dataclass(frozen=True)
class Destination:
    json: Annotated[bool, Option("Print JSON instead of text.", panel="Output", guide="json")] = (
        False
    )
    output: Annotated[
        list[str] | None,
        Option(
            "Also write .html, .json, .md, .csv, .tex or .xlsx.",
            "FILE",
            "Output",
            flags=("-o", "--output"),
            repeatable=True,
            guide="sharing",
        ),
    ] = None
    plots: Annotated[str | None, Option("Save the charts in this folder.", "DIR", "Output")] = None


@dataclass(frozen=True)
class Output(Destination):
    """A command that names this among its groups takes the options of `Style` too."""

    style: Style = field(default_factory=Style)

    def check(self, inputs: Iterable[str | None] = ()) -> None:
        """Refuse a bad target before the work is done."""
        from hitmiss.results.base import check_output, check_plots

        sources = [name for name in inputs if name]
        for path in self.output or ():
            check_output(path, sources)
        if self.plots is not None:
            check_plots(self.plots)

    def deliver(self, result: "Result") -> None:
        provenance = replace(result.provenance, command=tuple(sys.argv[1:]))
        result = replace(result, provenance=provenance, style=self.style)
        for path in self.output or ():
            result.save(path)
        if self.plots is not None:
            result.save_plots(self.plots)
        self._print(result)
        if not result.passed:
            raise NotMetError

    def _print(self, result: "Result") -> None:
        """A reader that leaves early, as `head` does, has what it wanted: that is no fault."""
        if sys.stdout is None:
            raise ResourceError(
                f"standard output is closed.\nTo discard it, redirect it to {os.devnull}."
            )
        try:
            if self.json:
                text = result.to_json()
                clear_progress()
                print(text)
            else:
                result.show()
            sys.stdout.flush()
        except OSError as error:
            discard(sys.stdout)
            # Windows reports a closed pipe as EINVAL.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise ResourceError(
                    f"cannot write to standard output: {error.strerror}.\nRedirect it elsewhere."
                ) from error
