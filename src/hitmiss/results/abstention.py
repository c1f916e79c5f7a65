"""The result of choosing when to answer."""

from collections.abc import Mapping

from hitmiss.estimate import Estimate
from hitmiss.record import Record
from hitmiss.results.parts import Finding, Requirements
from hitmiss.results.threshold import Choice, Constraint


class CoverageRow(Record):
    """What answering from one confidence brings on these rows."""

    threshold: float  #: The confidence from which to answer.
    coverage: float | None  #: The share of rows that are answered.
    accuracy: float | None  #: The share of those that are right.


class Abstention(Choice):
    """The confidence from which to answer. Accuracy is of the rows that are then answered.

    Example:
        >>> choice = hm.choose_threshold(
        ...     data="examples/breast_cancer.csv", abstain=True, where="accuracy>=0.98"
        ... )
        >>> print(choice.expected["coverage"])
        0.945 (0.923 to 0.968)
    """

    threshold: float | None  #: The confidence from which to answer. Null if not feasible.
    constraints: tuple[Constraint, ...]
    rows_needed: int | None
    apparent: Mapping[str, Estimate]  #: `coverage`, `accuracy` and `error_rate` on these rows.
    expected: Mapping[str, Estimate]  #: The same for new rows.
    tradeoff: tuple[CoverageRow, ...]  #: What other thresholds would bring.
    findings: tuple[Finding, ...]
    checks: Requirements = ()
