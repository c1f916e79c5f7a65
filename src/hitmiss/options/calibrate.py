"""The options of `calibrate`."""

from typing import Annotated

from hitmiss.options.declaration import Option
from hitmiss.options.functions import GateOptions, PrevalenceOption, SchedulerOption
from hitmiss.options.reading import TableOptions

METHODS = ("intercept", "temperature", "platt", "isotonic")


# fmt: off
class CalibrateOptions(TableOptions, GateOptions, PrevalenceOption, SchedulerOption, total=False):
    method: Annotated[str | None, Option("Fit this map, whichever is best: intercept, "
        "temperature, platt or isotonic.", "MAP", "Statistics", choices=METHODS, guide="calibrate")]
# fmt: on
