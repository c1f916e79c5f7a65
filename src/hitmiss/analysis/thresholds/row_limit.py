"""The most rows on which a threshold can be chosen for a column of costs."""

from collections.abc import Sequence

from hitmiss.advice import option
from hitmiss.counting import budget
from hitmiss.counting.rows import Settings
from hitmiss.engines.accumulator import Accumulator, Sources
from hitmiss.errors import InputError
from hitmiss.schema.source import Chunk
from hitmiss.tally.ledger import Ledger


def _most(settings: Settings) -> int:
    return budget.BUDGET.most_rows(settings, sketched=False)


def too_many_rows(settings: Settings) -> InputError:
    return InputError(
        f"a threshold for a column of costs needs each row's score, and those of at most "
        f"{_most(settings):,} rows are kept.\nChoose it on a sample, or on some rows with "
        f"{option('filter')}. A report gives its cost on any number."
    )


class WithinBudget(Accumulator[int, Sequence[Ledger]]):
    """Counts the rows, and stops reading as soon as their scores can no longer be kept."""

    def __init__(self, sources: Sources) -> None:
        self.settings = sources[""].settings

    def of(self, chunks: Sequence[Chunk]) -> int:
        return len(chunks[0].rows)

    def merge(self, earlier: int, later: int) -> int:
        if earlier + later > _most(self.settings):
            raise too_many_rows(self.settings)
        return earlier + later

    def finish(self, state: int, ledgers: Sequence[Ledger]) -> Sequence[Ledger]:
        return ledgers
