"""How much of its scores a tally may keep. docs/guides/scale.md states these limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    rows: int = 12_000_000  # up to these, every row's scores are kept
    numbers: int = 64_000_000
    distinct: int = 10_500_000  # a sketch is exact up to this many scores, over all its columns
    bins: int = 1 << 20  # past that, entries for one column
    all_bins: int = 1 << 23  # and for all of them
    local_bins: int = 1 << 22  # entries for all slices and clusters
    fewest_bins: int = 64  # for each of them, however many they are

    def most_rows(self, width: int, sketched: bool) -> int:
        """Beside a sketch, rows gather only until they are worth a pass over it."""
        return min(self.rows, self.numbers // width) // (3 if sketched else 1)


BUDGET = Budget()
