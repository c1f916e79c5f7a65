"""Errors and warnings that code written for scikit-learn can catch and filter."""

import os
import sys
import warnings
from functools import cache
from types import FrameType
from typing import Any

from hitmiss.errors import InputError

_PACKAGE = os.path.dirname(__file__) + os.sep


class UndefinedMetricWarning(UserWarning):
    """A metric was 0/0, and a stand-in was returned.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=metrics.UndefinedMetricWarning):
        ...     metrics.precision_score([1, 0], [0, 0])
        0.0
    """


class ArgumentError(InputError, TypeError):
    """An argument of the wrong type, or an option outside its choices."""


@cache
def _both(ours: type, theirs: type) -> type:
    def reduce(self: BaseException) -> tuple[type, tuple[Any, ...]]:
        return ours, self.args  # pickle cannot find this class by name

    return type(ours.__name__, (ours, theirs), {"__module__": __name__, "__reduce__": reduce})


def _also(ours: type, module: str, name: str) -> Any:
    """Our class, made a subclass of scikit-learn's too if the program has imported that."""
    theirs = getattr(sys.modules.get(module), name, None)
    return ours if theirs is None else _both(ours, theirs)


def bad_argument(name: str, value: object, wanted: str) -> Exception:
    shown = repr(value)
    shown = shown if len(shown) <= 40 else f"a {type(value).__name__}"
    kind = _also(ArgumentError, "sklearn.utils._param_validation", "InvalidParameterError")
    error: Exception = kind(f"{name} cannot be {shown}.\nGive {wanted}.")
    return error


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    warn(message, _also(UndefinedMetricWarning, "sklearn.exceptions", "UndefinedMetricWarning"))
