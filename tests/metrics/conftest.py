import warnings

import numpy as np
import pytest
from sklearn import metrics as reference

from hitmiss import InputError, metrics

KINDS = (ValueError, TypeError, NotImplementedError, ZeroDivisionError)


def outcome(function, args, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **options)
        except KINDS as error:
            return error, set()
    # NumPy's own warnings of 0/0 are accidents of the arithmetic.
    return result, {w.category.__name__ for w in caught} - {"RuntimeWarning"}


def assert_alike(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = tuple(ours.values()), tuple(theirs.values())
    if isinstance(theirs, tuple):
        assert isinstance(ours, tuple)
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, tolerance)
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs
    else:
        if isinstance(theirs, np.ndarray):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        else:
            assert isinstance(ours, float)
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.fixture(scope="session")
def same():
    """Call a function here and in scikit-learn: values, types, warnings and errors must match."""

    def check(name, *args, tolerance=1e-11, **options):
        def call(module):
            given = [getattr(module, arg) if isinstance(arg, str) else arg for arg in args]
            return outcome(getattr(module, name), given, options)

        (ours, our_warnings), (theirs, their_warnings) = call(metrics), call(reference)
        if isinstance(theirs, ZeroDivisionError) and not isinstance(ours, ZeroDivisionError):
            # The two differences in docs/reference/scikit-learn.md, where nothing has any weight.
            if name == "hinge_loss":
                assert isinstance(ours, InputError)
            else:
                assert name == "d2_log_loss_score"
                assert np.isnan(ours)
            return False
        if isinstance(theirs, Exception):
            assert isinstance(ours, tuple(kind for kind in KINDS if isinstance(theirs, kind)))
            return False
        if isinstance(ours, Exception):
            raise ours
        assert_alike(ours, theirs, tolerance)
        assert our_warnings == their_warnings
        return True

    return check
