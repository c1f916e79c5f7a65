"""Evaluate a classifier, and know how far each number can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hitmiss import viewing, views
from hitmiss.errors import InputError as InputError
from hitmiss.errors import ResourceError as ResourceError
from hitmiss.estimate import Difference as Difference
from hitmiss.estimate import Estimate as Estimate
from hitmiss.version import __version__ as __version__

if TYPE_CHECKING:
    from hitmiss import metrics as metrics
    from hitmiss.analysis.agreement import agreement as agreement
    from hitmiss.analysis.calibrating.choose import calibrate as calibrate
    from hitmiss.analysis.comparison.compare import compare as compare
    from hitmiss.analysis.evaluate import evaluate as evaluate
    from hitmiss.analysis.known_counts import from_counts as from_counts
    from hitmiss.analysis.known_counts import from_matrix as from_matrix
    from hitmiss.analysis.mistakes import find_errors as find_errors
    from hitmiss.analysis.monitoring.monitor import monitor as monitor
    from hitmiss.analysis.rate.estimate import estimate_rate as estimate_rate
    from hitmiss.analysis.reopen import load as load
    from hitmiss.analysis.sizing.plan import plan as plan
    from hitmiss.analysis.slicing.find import find_slices as find_slices
    from hitmiss.analysis.tally import Tally as Tally
    from hitmiss.analysis.thresholds.choose import choose_threshold as choose_threshold
    from hitmiss.analysis.trainer import trainer_metrics as trainer_metrics
    from hitmiss.models.baseline import baseline as baseline
    from hitmiss.models.candidates import compare_models as compare_models
    from hitmiss.models.estimator import evaluate_model as evaluate_model
    from hitmiss.models.scorer import scorer as scorer
    from hitmiss.results.abstention import Abstention as Abstention
    from hitmiss.results.agreement import Agreement as Agreement
    from hitmiss.results.calibration import CalibrationChoice as CalibrationChoice
    from hitmiss.results.candidates import LearnerComparison as LearnerComparison
    from hitmiss.results.comparison import Comparison as Comparison
    from hitmiss.results.doubtful_labels import DoubtfulLabels as DoubtfulLabels
    from hitmiss.results.group_thresholds import GroupThresholds as GroupThresholds
    from hitmiss.results.label_thresholds import LabelThresholds as LabelThresholds
    from hitmiss.results.mistakes import Mistakes as Mistakes
    from hitmiss.results.model import ModelReport as ModelReport
    from hitmiss.results.monitor import Monitoring as Monitoring
    from hitmiss.results.partial import PartialReport as PartialReport
    from hitmiss.results.rate import Rate as Rate
    from hitmiss.results.report import Report as Report
    from hitmiss.results.sample_size import SampleSize as SampleSize
    from hitmiss.results.search import SearchRanking as SearchRanking
    from hitmiss.results.slices import SliceSearch as SliceSearch
    from hitmiss.results.threshold import ThresholdChoice as ThresholdChoice

viewing.document_of = views.document_of

# Loaded on first use, so that `hitmiss.metrics` brings in NumPy and nothing else.
_HOMES = {
    "Abstention": "hitmiss.results.abstention",
    "GroupThresholds": "hitmiss.results.group_thresholds",
    "LabelThresholds": "hitmiss.results.label_thresholds",
    "Agreement": "hitmiss.results.agreement",
    "agreement": "hitmiss.analysis.agreement",
    "calibrate": "hitmiss.analysis.calibrating.choose",
    "CalibrationChoice": "hitmiss.results.calibration",
    "Comparison": "hitmiss.results.comparison",
    "DoubtfulLabels": "hitmiss.results.doubtful_labels",
    "Mistakes": "hitmiss.results.mistakes",
    "ModelReport": "hitmiss.results.model",
    "Monitoring": "hitmiss.results.monitor",
    "monitor": "hitmiss.analysis.monitoring.monitor",
    "PartialReport": "hitmiss.results.partial",
    "Rate": "hitmiss.results.rate",
    "Report": "hitmiss.results.report",
    "SampleSize": "hitmiss.results.sample_size",
    "SliceSearch": "hitmiss.results.slices",
    "Tally": "hitmiss.analysis.tally",
    "baseline": "hitmiss.models.baseline",
    "ThresholdChoice": "hitmiss.results.threshold",
    "choose_threshold": "hitmiss.analysis.thresholds.choose",
    "compare": "hitmiss.analysis.comparison.compare",
    "compare_models": "hitmiss.models.candidates",
    "LearnerComparison": "hitmiss.results.candidates",
    "SearchRanking": "hitmiss.results.search",
    "estimate_rate": "hitmiss.analysis.rate.estimate",
    "evaluate": "hitmiss.analysis.evaluate",
    "evaluate_model": "hitmiss.models.estimator",
    "find_errors": "hitmiss.analysis.mistakes",
    "find_slices": "hitmiss.analysis.slicing.find",
    "from_counts": "hitmiss.analysis.known_counts",
    "from_matrix": "hitmiss.analysis.known_counts",
    "load": "hitmiss.analysis.reopen",
    "plan": "hitmiss.analysis.sizing.plan",
    "scorer": "hitmiss.models.scorer",
    "trainer_metrics": "hitmiss.analysis.trainer",
}

if not TYPE_CHECKING:  # to a type checker, the imports above say what is public
    __all__ = [*_HOMES, "Difference", "Estimate", "InputError", "ResourceError", "metrics"]
    __all__ += ["__version__"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("hitmiss.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'hitmiss' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(globals()["__all__"])
