"""An estimator, its rows and their truth, as the user passed them."""

from dataclasses import replace
from typing import Any

from hitmiss.errors import InputError, counted, listed
from hitmiss.meaning.class_names import names_of
from hitmiss.models.answers import INLIER, OUTLIER
from hitmiss.models.fitted import kind_of
from hitmiss.models.labelled import Labelled
from hitmiss.options.reading import ReadOptions
from hitmiss.schema.indexes import check_indexes, pandas_objects, row_index
from hitmiss.schema.request import make_request
from hitmiss.schema.source import open_source


def check_estimator(estimator: Any) -> None:
    if isinstance(estimator, type):
        raise InputError(f"{estimator.__name__} is a class.\nPass an instance of it.")
    if not hasattr(type(estimator), "predict") and not hasattr(estimator, "predict"):
        raise InputError(
            f"{type(estimator).__name__} has no predict method.\n"
            "Pass the estimator first. To evaluate predictions, use evaluate."
        )
    if kind_of(estimator) == "regressor":
        raise InputError(f"{name_of(estimator)} is a regressor.\nPass a classifier.")


def check_outlier_coding(estimator: Any, truth: Labelled) -> None:
    """A truth of 0 and 1 marks outliers with the very number that the detector gives inliers."""
    if kind_of(estimator) != "outlier_detector":
        return
    if not hasattr(estimator, "predict"):
        raise InputError(f"{name_of(estimator)} cannot judge new rows.\nFit it with novelty=True.")
    if not set(truth.classes) <= set(names_of([OUTLIER, INLIER], truth.given).values()):
        raise InputError(
            f"{name_of(estimator)} predicts -1 for an outlier and 1 for any other row, but y holds "
            f"{listed(truth.classes)}.\nCode y in that way, as np.where(is_outlier, -1, 1) does, "
            "and pass positive=-1."
        )


def last_step(estimator: Any) -> Any:
    steps = getattr(estimator, "steps", None)
    return last_step(steps[-1][1]) if isinstance(steps, list) else estimator


def name_of(estimator: Any) -> str:
    return type(last_step(estimator)).__name__


def size_of(X: Any) -> int:
    if isinstance(X, str) or not (hasattr(X, "shape") or hasattr(X, "__len__")):
        raise InputError(f"X is a {type(X).__name__}.\nPass a list, an array or a frame of rows.")
    return int(X.shape[0] if hasattr(X, "shape") else len(X))


def read_labelled(X: Any, y: Any, reading: ReadOptions, name: str) -> Labelled:
    given = {"X": X, "y": y, **reading}
    indexed = [one for key in given for one in pandas_objects(key, given[key])]
    check_indexes(indexed)
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        reading = {**reading, "multilabel": True}
    # The truth stands in for the predictions, which do not exist yet.
    source = open_source(make_request(y, y, None, reading))
    truth = Labelled.of(list(source.chunks()), source.settings, source.origin, name)
    if (size := sum(chunk.batch.rows for chunk in truth.chunks)) != size_of(X):
        raise InputError(
            f"{name} has {counted(size, 'value')}, but its X has {counted(size_of(X), 'row')}.\n"
            "Each row needs one."
        )
    return replace(truth, columns=source.read_plan.roles.true.labels, index=row_index(indexed))
