from dataclasses import replace

import numpy as np
import pytest

from hitmiss import InputError
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.metric import Reads
from hitmiss.formulas.ranking import Ranking
from hitmiss.meaning.sets import of_matrices
from hitmiss.measures.registry import find, lookup, registered

TRUTH, PRED = np.divmod(np.arange(12), 4)
PAIRS = Pairs(3, TRUTH, PRED, Mass.of_rows(12))
SETS = of_matrices(
    *np.random.default_rng(0).random((2, 12, 2)) < 0.4, np.ones(12, bool), PAIRS.mass
)


def ranking(weight):
    """Of rows so light that the top 100 are only some of them."""
    return replace(Ranking.of_bins(weight[..., :6], weight[..., 6:]), row_weight=0.04)


TABLES = {
    Reads.CLASS: PAIRS.counts,
    Reads.CLASSES: PAIRS.counts,
    Reads.GRADES: lambda weight: PAIRS.grades(np.array([1.0, 2, 5]), weight),
    Reads.LABEL_SETS: SETS.row_counts,
    Reads.RANKING: ranking,
    Reads.RANKINGS: lambda weight: [ranking(weight), ranking(weight[..., ::-1])],
}


@pytest.mark.parametrize("name", [name for name, m in registered().items() if m.reads in TABLES])
def test_batched_equals_looped_stays_in_range_and_ignores_scale(name):
    metric = registered()[name]
    table = TABLES[metric.reads]
    weights = np.random.default_rng(1).poisson(0.8, (5, 8, 12)).astype(float)
    batched = metric(table(weights))
    looped = [[metric(table(weight)) for weight in group] for group in weights]
    np.testing.assert_allclose(batched, looped, atol=1e-12)
    heavy = table(weights * 1e9)
    heavy = replace(heavy, row_weight=4e7) if metric.reads is Reads.RANKING else heavy
    np.testing.assert_allclose(metric(heavy), batched, atol=1e-12)
    assert metric.range[0] - 1e-12 <= np.nanmin(batched) < np.nanmax(batched)
    assert np.nanmax(batched) <= metric.range[1] + 1e-12


def test_families_and_synonyms_are_found():
    names = ["F1", "f1.0", "macro_f0.5", "top-3-accuracy", "sensitivity", "macro_auc"]
    found = ["f1", "f1", "macro_f0.5", "top_3_accuracy", "recall", "macro_roc_auc"]
    assert [lookup(name).name for name in names] == found
    assert [find(name) for name in ("f0", "macro_mcc", "macro_macro_f1")] == [None] * 3


def test_a_misspelt_metric_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'precision'"):
        lookup("precison")
