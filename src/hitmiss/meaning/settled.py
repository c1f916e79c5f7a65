"""The settled reading of a data set: its task, its classes and its scores."""

from collections.abc import Mapping
from dataclasses import dataclass

from hitmiss.counting.calls import DEFAULT_THRESHOLD
from hitmiss.counting.rows import Settings
from hitmiss.counting.tasks import BINARY, Task
from hitmiss.meaning.families import Families
from hitmiss.meaning.scoring import Scoring


@dataclass(frozen=True)
class Meaning:
    """Classes are places in `labels`."""

    settings: Settings
    task: Task
    labels: tuple[str, ...]
    truth: Mapping[str, int]
    pred: Mapping[str, int]  # a prediction that is not here is no class
    positive: int | None = None
    scoring: Scoring | None = None
    unused_score: str | None = None  # why the scores were left aside
    by_rarity: bool = False  # nothing but its smaller share made `positive` the positive class
    background: tuple[int, ...] = ()  # averages leave these out
    two_ways: frozenset[str] = frozenset()  # predictions whose first and last class differ
    adjusted: bool = False  # the weights stand for unlabelled rows, so the truth did not set them
    families: Families | None = None  # under `label_map`; `labels` are then the families

    @property
    def merged_settings(self) -> Settings:
        """With the score columns and thresholds that `scoring` is about."""
        return self.families.settings if self.families else self.settings

    @property
    def scored_class(self) -> int:
        """Of two classes, the one whose score is kept: the positive one, or else the first."""
        return self.positive or 0

    @property
    def two_alike(self) -> bool:
        """Whether there are two classes, and neither is the positive one."""
        return self.task is BINARY and self.positive is None

    @property
    def decides(self) -> bool:
        """Whether there are predictions. Without them, the scores only rank."""
        if not self.settings.from_scores:
            return True
        picks_highest = not self.settings.multilabel and len(self.settings.scores) > 1
        return picks_highest or self.threshold is not None

    @property
    def threshold(self) -> float | Mapping[str, float] | None:
        """The threshold that the predictions come from, if they do."""
        given = self.merged_settings.threshold
        if self.scoring is None or not self.settings.from_scores:
            return None
        if isinstance(given, tuple):
            return {label: given[self.scoring.column(at)] for at, label in enumerate(self.labels)}
        return self.scoring.default_threshold if given is None else given

    @property
    def cuts_unevenly(self) -> bool:
        """Whether a given threshold makes the predictions depend on which class is positive."""
        if self.scoring is None or self.settings.threshold is None:
            return False
        return not (self.scoring.probability and self.settings.threshold == DEFAULT_THRESHOLD)
