"""What the scores of a search say about its candidates."""

from collections.abc import Mapping
from typing import Annotated

from hitmiss.estimate import Difference, Estimate
from hitmiss.record import Inline, Json, Record
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance


class Winner(Record):
    """The candidate with the highest score in a search, and what being chosen did to that score."""

    winner: str
    scoring: str  # as the search names it; higher is better
    score: float  # the mean over its splits
    candidates: int
    optimism: Estimate  # how far `score` lies above what the winner gets on new rows
    expected: Estimate  # `score` less that


class SearchRanking(Result):
    """A search's candidates by its own scores, with those that tie with the best."""

    provenance: Inline[Provenance]
    verdict: str
    metric: Annotated[str, Json("deciding_metric")]
    ranking: tuple[str, ...]
    leaders: tuple[str, ...]  # those that are not shown to be worse than the first
    splits: int
    metrics: Annotated[Mapping[str, Mapping[str, Estimate]], Json("models")]
    differences: Mapping[str, Mapping[str, Difference]]  # a candidate minus the first
    search: Winner
    findings: tuple[Finding, ...] = ()
