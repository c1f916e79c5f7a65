"""How much of its scores a tally may keep. docs/guides/scale.md states these limits."""

from dataclasses import dataclass

from hitmiss.counting.rows import Settings

FEW_ROWS = 100_000  # bins would weigh about as much as these do, so only `numbers` limits them


def row_bytes(settings: Settings) -> int:
    """About the most memory that a row takes on its way to a report. Merging copies its scores."""
    clusters = settings.clustered * (256 if settings.by else 64)
    return 20 + 16 * len(settings.scores) + 28 * (settings.weights is not None) + clusters


@dataclass(frozen=True)
class Budget:
    rows: int = 12_000_000  # up to these, every row's scores are kept
    numbers: int = 64_000_000
    memory: int = 640_000_000  # in bytes
    distinct: int = 10_500_000  # a sketch is exact up to this many scores, over all its columns
    bins: int = 1 << 20  # past that, entries for one column
    all_bins: int = 1 << 23  # and for all of them
    local_bins: int = 1 << 22  # entries for all slices and clusters
    fewest_bins: int = 64  # for each of them, however many they are

    def most_rows(self, settings: Settings, sketched: bool) -> int:
        """Beside a sketch, rows gather only until they are worth a pass over it."""
        fitting = max(self.memory // row_bytes(settings), FEW_ROWS)
        most = min(self.rows, self.numbers // max(len(settings.scores), 1), fitting)
        return most // (3 if sketched else 1)

    def most_distinct(self, settings: Settings) -> int:
        """In one column. With weights or clusters, a score weighs about as much as two rows."""
        heavy = settings.weights == "sampling" or settings.clustered
        most = (
            min(self.distinct, self.memory // (2 * row_bytes(settings))) if heavy else self.distinct
        )
        return most // len(settings.scores)


BUDGET = Budget()
