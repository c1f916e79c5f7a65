"""The result of comparing learners by cross-validation."""

from hitmiss.record import IfAny
from hitmiss.results.comparison import Comparison
from hitmiss.results.search import Winner


class LearnerComparison(Comparison):
    """A comparison of learners that were fitted on the same splits.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.neighbors import KNeighborsClassifier
        >>> models = {f"k={k}": KNeighborsClassifier(k) for k in (5, 95)}
        >>> comparison = hm.compare_models(models, *load_iris(return_X_y=True), cv=3)
        >>> comparison.splits, comparison.ranking
        (3, ('k=5', 'k=95'))
    """

    splits: int  #: The number of splits.
    search: IfAny[Winner | None] = None  #: If the learners are the candidates of a search.
