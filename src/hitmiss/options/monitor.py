"""The options of `monitor`."""

from typing import Annotated, Any

from hitmiss.options.declaration import Option, share
from hitmiss.options.functions import CountingOptions, GateOptions, Several


# fmt: off
class MonitorOptions(CountingOptions, GateOptions, total=False):
    reference_until: Annotated[Any, Option("The periods that are over by the end of this day, or "
        "by this time, are the reference.", "DATE", "Periods", guide="monitor")]
    reference: Annotated[Any, Option("Or these rows are, such as the test set's.", "FILE",
        "Periods", python="It may be a frame or a `Tally`.")]
    margin: Annotated[float, Option("Alarm only on a fall of more than this.", "M", "Statistics",
        0.0, read=share, guide="monitor")]
    require: Annotated[Several, Option("Fail unless this holds, as in 'alarms==0'.", "GATE",
        "Statistics", repeatable=True, guide="monitor", python="The outcomes are in `checks`.")]
# fmt: on
