"""What the scores of a search say about its candidates."""

from collections.abc import Mapping
from typing import Annotated

from hitmiss.estimate import Difference, Estimate
from hitmiss.record import Inline, Json, Record
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance


class Winner(Record):
    """The candidate with the highest score in a search, and what being chosen did to that score."""

    winner: str  #: Its name.
    scoring: str  #: As the search names it; higher is better.
    score: float  #: The mean over its splits.
    candidates: int  #: The number of candidates.
    optimism: Estimate  #: How far `score` lies above what the winner gets on new rows.
    expected: Estimate  #: `score` less that.


class SearchRanking(Result):
    """A search's candidates by its own scores, with those that tie with the best.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.model_selection import GridSearchCV
        >>> from sklearn.neighbors import KNeighborsClassifier
        >>> search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 9, 115]})
        >>> hm.compare_models(search.fit(*load_iris(return_X_y=True))).leaders
        ('n_neighbors=5', 'n_neighbors=9')
    """

    provenance: Inline[Provenance]
    verdict: str
    metric: Annotated[str, Json("deciding_metric")]  #: The metric that ranks the candidates.
    ranking: tuple[str, ...]  #: The candidates, the best first.
    leaders: tuple[str, ...]  #: Those that are not shown to be worse than the first.
    splits: int  #: The number of splits.
    #: By candidate, then metric.
    metrics: Annotated[Mapping[str, Mapping[str, Estimate]], Json("models")]
    #: By candidate, then metric: the candidate minus the first.
    differences: Mapping[str, Mapping[str, Difference]]
    search: Winner  #: The winner.
    findings: tuple[Finding, ...] = ()
