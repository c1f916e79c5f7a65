"""Fitting a model on each split, and keeping what it says of the rows on both sides."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Protocol

import numpy as np

from hitmiss.counting.cells import concatenate
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.models.labelled import Labelled, ModelOutputs
from hitmiss.models.splits import Split
from hitmiss.progress import progress

MOST_FOLDS = 25  # are evaluated one by one; more, as in leave-one-out, are too small to judge


@dataclass(frozen=True)
class Sample:
    """Some rows in rising order, with a model's answers. A row may be there once for each split."""

    truth: Labelled
    index: Ints
    answers: ModelOutputs

    def take(self, entries: Bools | Ints) -> "Sample":
        at = np.arange(len(self.index))[entries]
        return Sample(self.truth, self.index[at], self.answers.take(at))


@dataclass(frozen=True)
class Trial:
    """A model's outputs on its held-out rows and on its training rows."""

    held_out: Sample
    training: Sequence[Sample] = ()  # each with the answers of the model that was fitted on it
    fold: Ints | None = None  # of each held-out row, from 1; None without cross-validation
    unconverged: int = 0  # fits whose solver stopped early
    splits: Sequence[Split] = ()


class Fitter(Protocol):
    """A way to make a model of a split's training rows, and to ask it about any rows."""

    def fit(self, split: Split) -> Any: ...

    def answer(self, model: Any, rows: Ints, split: Split) -> ModelOutputs: ...


class _Fit(NamedTuple):
    held_out: ModelOutputs
    training: ModelOutputs | None
    warned: list[tuple[str, type[Warning], str, int]]


def check_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs is {n_jobs!r}.\nGive a number of processes, or -1 for all cores.")


def run_trials(
    truth: Labelled,
    splits: Sequence[Split],
    fitters: Sequence[Fitter],
    seed: int,
    n_jobs: int | None = None,
    training: bool = True,
) -> list[Trial]:
    """Each fitter on the same splits. With `training`, it answers for those rows too."""
    from sklearn.utils.parallel import Parallel, delayed

    jobs = [
        delayed(_fit)(fitter, split, (seed, number), training and number <= MOST_FOLDS)
        for fitter in fitters
        for number, split in enumerate(splits, 1)
    ]
    fits = []
    with progress("Fitting", len(jobs)) as advance:
        for fit in Parallel(n_jobs, return_as="generator")(jobs):
            fits.append(fit)
            advance(1)
    return [
        _trial(truth, splits, fits[at : at + len(splits)])
        for at in range(0, len(fits), len(splits))
    ]


@contextmanager
def seeded(*keys: int) -> Iterator[None]:
    """Whatever has no `random_state` draws from NumPy's global state, which a process has alone."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(np.random.SeedSequence(keys).generate_state(4))  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _fit(fitter: Fitter, split: Split, seed: tuple[int, int], training: bool) -> _Fit:
    """This may run in another process, so its warnings travel with its answers."""
    from sklearn.exceptions import ConvergenceWarning

    with seeded(*seed), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model = fitter.fit(split)
        held_out = fitter.answer(model, split.test, split)
        seen = fitter.answer(model, np.sort(split.train), split) if training else None
    return _Fit(
        held_out, seen, [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
    )


def _trial(truth: Labelled, splits: Sequence[Split], fits: Sequence[_Fit]) -> Trial:
    index = np.concatenate([split.test for split in splits])
    order = np.argsort(index, kind="stable")
    fold = np.repeat(np.arange(1, len(splits) + 1), [len(split.test) for split in splits])
    held_out = Sample(truth, index[order], _end_to_end([fit.held_out for fit in fits]).take(order))
    training = [
        Sample(truth, np.sort(split.train), fit.training)
        for split, fit in zip(splits, fits, strict=True)
        if fit.training is not None
    ]
    unconverged = sum(not _converged(fit) for fit in fits)
    return Trial(held_out, training, fold[order] if len(splits) > 1 else None, unconverged, splits)


def _end_to_end(folds: Sequence[ModelOutputs]) -> ModelOutputs:
    pred = concatenate([part.pred for part in folds])
    scores = [part.scores for part in folds if part.scores is not None]
    if len(scores) < len(folds):
        return ModelOutputs(pred)
    return ModelOutputs(pred, np.concatenate(scores), folds[0].names)


def _converged(fit: _Fit) -> bool:
    """Whether the solver converged. Other warnings are passed on."""
    from sklearn.exceptions import ConvergenceWarning

    others = [warning for warning in fit.warned if not issubclass(warning[1], ConvergenceWarning)]
    for warning in others:
        warnings.warn_explicit(*warning)
    return len(others) == len(fit.warned)
