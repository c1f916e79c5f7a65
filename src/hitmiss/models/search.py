"""A fitted search of scikit-learn's: its candidates, their scores, and the luck of its winner."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitmiss.analysis.requirements import several
from hitmiss.counting.mass import Mass
from hitmiss.counting.rows import Origin
from hitmiss.errors import InputError, counted, listed
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.measures.family import Contrasts
from hitmiss.measures.registry import find, title_of
from hitmiss.models.across_splits import among_all_pairs, held_out_ratio, z_test
from hitmiss.models.contest import ties
from hitmiss.models.fitted import kind_of
from hitmiss.models.scorer import Scorer
from hitmiss.models.splits import Split
from hitmiss.results.parts import Finding, Provenance
from hitmiss.results.search import SearchRanking, Winner
from hitmiss.stats.contrasts import ROUNDING
from hitmiss.stats.design import Level, student_critical
from hitmiss.stats.selection import few_splits, one_pass_factor, optimism, steadied

METHOD = "corrected resampled t"
_DISJOINT = ("KFold", "TimeSeriesSplit", "LeaveOneOut", "LeaveOneGroupOut", "PredefinedSplit")


@dataclass(frozen=True)
class SearchScores:
    """The candidates that a search could score, the best first."""

    search: Any
    scoring: str  # as the search names it; higher is better
    settings: Mapping[str, Mapping[str, Any]]  # each candidate's parameters, by a name for it
    scores: Floats  # (candidates, splits)
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, search: Any, asked: Any) -> "SearchScores":
        """Of a search with several scorers, `asked` may name the one to read."""
        if not hasattr(search, "cv_results_") or not hasattr(search, "n_splits_"):
            raise InputError(
                f"{type(search).__name__} is neither a mapping of estimators nor a fitted search.\n"
                "Pass {'name': estimator, ...}, or a GridSearchCV or the like after its fit."
            )
        if kind_of(search) == "regressor":
            raise InputError("the search is of a regressor.\nPass one of a classifier.")
        results, (key, scoring) = search.cv_results_, _scoring(search, asked)
        scores = np.array([results[f"split{n}_test_{key}"] for n in range(search.n_splits_)]).T
        rounds = np.asarray(results.get("iter", np.zeros(len(scores), np.intp)))
        last = max(np.flatnonzero(np.bincount(rounds) > 1), default=0)
        scored = np.isfinite(scores).all(axis=1)
        kept, found = np.flatnonzero((rounds == last) & scored), []
        if failed := int(((rounds == last) & ~scored).sum()):
            message = f"The search could not score {counted(failed, 'candidate')} on every split."
            found.append(Finding("candidates_left_out", message))
        if last:
            message = (
                f"Only the last {len(kept):,} of {(rounds == 0).sum():,} candidates are compared. "
                "The earlier rounds of halving may flatter the winner further."
            )
            found.append(Finding("candidates_left_out", message, "note"))
        if len(kept) < 2:
            raise InputError(
                f"the search scored {counted(len(kept), 'candidate')}, so there is no choice.\n"
                "Give it more to try."
            )
        # Its own ranks, so that rounding breaks no tie in another way than it did.
        kept = kept[np.argsort(results[f"rank_test_{key}"][kept], kind="stable")]
        settings = [results["params"][at] for at in kept]
        named = dict(zip(_names(settings), settings, strict=True))
        return cls(search, scoring, named, scores[kept], tuple(found))

    @property
    def metric(self) -> Metric | None:
        """The metric that it was scored by, if that is one of ours."""
        name = self.scoring.removeprefix("neg_")
        return find(name.replace("_ovr_", "_").replace("_ovr", "_macro"))

    def estimator(self, name: str) -> Any:
        from sklearn.base import clone

        return clone(self.search.estimator).set_params(**clone(self.settings[name], safe=False))

    def winner(self, ratio: float, level: Level) -> Winner:
        """`ratio` is of held-out to training rows."""
        own, name = self.scores[0], next(iter(self.settings))
        score, tried = float(own.mean()), len(self.scores)
        if len(own) < 2:
            unknown = Estimate(None, reason="one split does not show how scores vary")
            return Winner(name, self.scoring, score, tried, unknown, unknown)
        value, low, high = optimism(self.scores, ratio, level)
        luck = Estimate(value, low, high, "simulated selection")
        expected = self._in_range(Estimate(score - value, score - high, score - low, luck.method))
        if np.ptp(own) < ROUNDING:
            luck, expected = (_unvaried(estimate) for estimate in (luck, expected))
        return Winner(name, self.scoring, score, tried, luck, expected)

    def ranking(self, level: Level, margin: float | None) -> SearchRanking:
        """From the search's own scores, with nothing fitted."""
        ratio, splits = split_ratio(self.search), self.scores.shape[1]
        if ratio is None or splits < 2:
            raise InputError(
                "the search's scores do not show how far its splits overlap, or how they vary.\n"
                "Pass its X and y too."
            )
        (best, *others), key = self.settings, self.scoring
        overlap = one_pass_factor(splits, ratio)
        reach = float(student_critical(level.confidence, splits - 1)) * math.sqrt(overlap)
        values = {}
        for name, own in zip(self.settings, self.scores, strict=True):
            mean, half = float(own.mean()), reach * float(own.std(ddof=1))
            value = self._in_range(Estimate(mean, mean - half, mean + half, METHOD))
            values[name] = value if half > ROUNDING else _unvaried(value)
        # The verdicts need only its name, and that higher is better.
        metric = Metric(key, key, np.mean, "", Reads.CLASSES, range=(-math.inf, math.inf))
        gaps = self.scores[1:] - self.scores[0]
        spreads = steadied(gaps.std(axis=1, ddof=1))
        # A gap that never varies is most likely a row or two in each split.
        spreads = np.where(spreads > ROUNDING, spreads, abs(gaps[:, 0]))
        errors = spreads * math.sqrt(overlap) * few_splits(splits, level)
        tests: dict[str, Contrasts] = {
            name: {key: z_test(float(gap.mean()), METHOD, float(error) ** 2)}
            for name, gap, error in zip(others, gaps, errors, strict=True)
        }
        asked = dict.fromkeys(others, (metric,))
        found = among_all_pairs(tests, asked, len(values), Mass.of_rows(splits), level, margin)
        leaders = (best, *(name for name in others if found[name][key].verdict != "worse"))
        winner = self.winner(ratio, level)
        return SearchRanking(
            provenance=Provenance(Origin(), float(level.confidence), int(level.seed)),
            verdict=f"{ties(key, values, leaders)} {flattery(winner)}",
            metric=key,
            ranking=tuple(values),
            leaders=leaders,
            splits=splits,
            metrics={name: {key: value} for name, value in values.items()},
            differences=found,
            search=winner,
            findings=self.findings,
        )

    def _in_range(self, estimate: Estimate) -> Estimate:
        if (metric := self.metric) is None or metric.ideal is not None:
            return estimate
        least, most = metric.range if metric.higher_is_better else -np.array(metric.range[::-1])
        ends = np.array([estimate.low, estimate.high], np.float64)
        low, high = ends.clip(least, most).tolist() if least <= estimate <= most else ends.tolist()
        return replace(estimate, low=low, high=high)


def _unvaried(estimate: Estimate) -> Estimate:
    return Estimate(estimate.value, reason="the score is the same in every split")


def flattery(winner: Winner) -> str:
    """What being chosen did to the winner's score, in words."""
    if winner.optimism.value is None:
        return f"How far the search flatters its winner is unknown: {winner.optimism.reason}."
    return (
        f"Being the best of {winner.candidates:,} flatters the search's {title_of(winner.scoring)} "
        f"of {winner.score:.3f} by about {winner.optimism:.3f}: expect {winner.expected}."
    )


def _scoring(search: Any, asked: Any) -> tuple[str, str]:
    """The key of the scores in `cv_results_`, and their name."""
    prefix = "mean_test_"
    keys = [key.removeprefix(prefix) for key in search.cv_results_ if key.startswith(prefix)]
    if keys == ["score"]:
        own = search.scoring
        if isinstance(own, Scorer) and not (own.options["average"] or own.options["bound"]):
            known = find(own.metric) if isinstance(own.metric, str) else None
            if known and known.ideal is None:
                own = "neg_" * (not known.higher_is_better) + known.name
        name = "accuracy" if own is None else own if isinstance(own, str) else "score"
        return "score", name
    wanted = [*(several(asked) if isinstance(asked, str | list | tuple) else ()), search.refit]
    if (key := next((name for name in wanted if name in keys), None)) is None:
        raise InputError(
            f"the search has the scores {listed(keys)}, and refits by none.\n"
            f"Name the one to compare by, as in metrics={keys[0]!r}."
        )
    return key, key


def _names(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Such as "C=1, kernel=rbf": the parameters that differ, without steps where that is clear."""

    def shown(value: Any) -> str:
        return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())

    texts = [{key: shown(value) for key, value in own.items()} for own in settings]
    keys = [k for k in sorted(set().union(*texts)) if len({own.get(k) for own in texts}) > 1]
    short = {key: key.rpartition("__")[2] for key in keys}
    short = short if len(set(short.values())) == len(keys) else {key: key for key in keys}
    names, seen = [], Counter[str]()
    for own in texts:
        name = ", ".join(f"{short[key]}={own[key]}" for key in keys if key in own) or "default"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def split_ratio(search: Any) -> float | None:
    """Held-out rows over training rows, where the search's `cv` tells that without its rows."""
    cv = search.cv
    if isinstance(cv, list | tuple):
        return held_out_ratio([Split(*map(_rows, pair)) for pair in cv])
    if hasattr(cv, "train_size"):
        test, train = cv.test_size, cv.train_size
        test = cv._default_test_size if test is None and train is None else test
        if not all(size is None or isinstance(size, float) for size in (test, train)):
            return None
        return float((1 - train if test is None else test) / (1 - test if train is None else train))
    if cv is None or isinstance(cv, int) or type(cv).__name__.endswith(_DISJOINT):
        return 1 / max(search.n_splits_ / getattr(cv, "n_repeats", 1) - 1, 1)
    return None


def _rows(side: Any) -> Any:
    side = np.asarray(side)
    return np.flatnonzero(side) if side.dtype == bool else side
