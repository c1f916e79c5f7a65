"""The result of comparing learners by cross-validation."""

from hitmiss.record import IfAny
from hitmiss.results.comparison import Comparison
from hitmiss.results.search import Winner


class LearnerComparison(Comparison):
    """A comparison of learners that were fitted on the same splits."""

    splits: int  #: The number of splits.
    search: IfAny[Winner | None] = None  #: If the learners are the candidates of a search.
