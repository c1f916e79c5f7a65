"""The result of comparing learners by cross-validation."""

from hitmiss.record import IfAny
from hitmiss.results.comparison import Comparison
from hitmiss.results.search import Winner


class LearnerComparison(Comparison):
    """A comparison of learners that were fitted on the same splits."""

    splits: int
    search: IfAny[Winner | None] = None  # if they are the candidates of a search
