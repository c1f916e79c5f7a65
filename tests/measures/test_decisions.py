"""Every metric of decisions goes through the same invariances."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.counting import tasks
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.formulas.metric import Reads
from hitmiss.meaning.sets import of_matrices
from hitmiss.measures.registry import (
    estimate_classes,
    estimate_metrics,
    lookup,
    needs_scores,
    registered,
)
from hitmiss.stats.design import Level

METRICS = [metric for metric in registered().values() if not needs_scores(metric)]
METRICS += [lookup("f2"), lookup("macro_f0.5")]
TASKS = ["binary", "multiclass", "multilabel"]
DESIGNS = ["plain", "weights", "clusters", "both"]


def sample(task, design, rows=120, accuracy=0.8, seed=0):
    """One row to a cell. A few rows have no answer, unless the model is perfect."""
    rng = np.random.default_rng(seed)
    weight = rng.lognormal(size=rows) if design in ("weights", "both") else None
    fold = rng.integers(25, size=rows) if design in ("clusters", "both") else None
    mass, classes = Mass.of_rows(rows, weight, fold), 2 if task == "binary" else 4
    answered = rng.random(rows) < 0.8 + accuracy / 5
    if task == "multilabel":
        truth = rng.random((rows, classes)) < 0.3
        pred = (truth ^ (rng.random(truth.shape) > accuracy)) & answered[:, None]
        table, scale = of_matrices(truth, pred, answered, mass), None
    else:
        truth = rng.integers(classes, size=rows)
        other = (truth + rng.integers(1, classes, size=rows)) % classes
        pred = np.where(answered, np.where(rng.random(rows) < accuracy, truth, other), classes)
        table, scale = Pairs(classes, truth, pred, mass), np.arange(classes) ** 2.0
    labels = tuple("abcd"[:classes])
    return Evidence(tasks.TASKS[task], labels, 1, table, scale=scale)


def applicable(evidence):
    if evidence.task.name != "multilabel":
        return [metric for metric in METRICS if metric.reads is not Reads.LABEL_SETS]
    return [m for m in METRICS if m.average or m.reads in (Reads.CLASS, Reads.LABEL_SETS)]


def numbers(evidence, confidence=0.95, seed=0):
    found = estimate_metrics(evidence, applicable(evidence), Level(confidence, seed))
    return np.array([(e.value, e.low, e.high) for e in found.values()], dtype=float)


def with_cells(evidence, cells, mass):
    table = evidence.decisions
    fields = ["truth", "pred"] + ["answered"] * (evidence.task.name == "multilabel")
    taken = {field: getattr(table, field)[cells] for field in fields}
    return replace(evidence, decisions=replace(table, mass=mass, **taken))


def with_mass(evidence, mass):
    return with_cells(evidence, slice(None), mass)


def assert_same(one, other):
    np.testing.assert_allclose(numbers(one), numbers(other), rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("task", TASKS)
class TestEveryDesign:
    def test_an_ordinary_sample_has_every_interval(self, task, design):
        evidence = sample(task, design)
        for estimate in estimate_metrics(evidence, applicable(evidence), Level()).values():
            assert estimate.low < estimate.value < estimate.high
            assert ("weighted" in estimate.method) == (design in ("weights", "both"))
            assert ("clustered" in estimate.method) == (design in ("clusters", "both"))

    @pytest.mark.filterwarnings("error")
    def test_any_sample_has_a_sound_interval_or_a_reason(self, task, design):
        for seed in range(30):
            rows, accuracy = [1, 2, 5, 14, 60][seed % 5], [0, 0.5, 1][seed % 3]
            evidence = sample(task, design, rows, accuracy, seed)
            level = Level([0.95, 0.5, 0.999999, 0.01][seed % 4])
            for name, e in estimate_metrics(evidence, applicable(evidence), level).items():
                least, most = lookup(name).range
                if e.low is None:
                    assert e.reason
                    assert "uneven" not in e.reason, (seed, name)
                elif e.infinite:
                    assert least < e.low < most == np.inf, (seed, name)
                else:
                    assert e.method
                    assert least <= e.low <= e.value <= e.high <= most, (seed, name)
                    assert e.high - e.low > 1e-9, (seed, name)

    def test_a_higher_level_gives_a_wider_interval(self, task, design):
        ends = np.array([numbers(sample(task, design), c) for c in (0.5, 0.9, 0.95, 0.999)])
        assert (np.diff(ends[..., 1], axis=0) < 0).all()
        assert (np.diff(ends[..., 2], axis=0) > 0).all()

    def test_the_seed_plays_no_part(self, task, design):
        evidence = sample(task, design)
        np.testing.assert_array_equal(numbers(evidence, seed=1), numbers(evidence, seed=2))

    def test_merging_like_rows_into_cells_changes_nothing(self, task, design):
        evidence = sample(task, design)
        table, mass = evidence.decisions, evidence.decisions.mass
        keys = [table.truth, table.pred, getattr(table, "answered", None), mass.fold]
        keys[:2] = [key.toarray() if task == "multilabel" else key for key in keys[:2]]
        keys = np.column_stack([key for key in keys if key is not None])
        _, first, cell = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        merged = mass.grouped(cell, len(first), None if mass.fold is None else mass.fold[first])
        assert_same(evidence, with_cells(evidence, first, merged))

    @pytest.mark.parametrize("factor", [1000, 1e-30, 1e30])
    def test_the_scale_of_the_weights_changes_nothing(self, task, design, factor):
        evidence = sample(task, design)
        mass = evidence.decisions.mass
        scaled = Mass.of_rows(len(mass), mass.weight * factor, mass.fold)
        assert_same(evidence, with_mass(evidence, scaled))

    def test_a_row_of_no_weight_is_no_row(self, task, design):
        evidence = sample(task, design)
        mass, kept = evidence.decisions.mass, np.arange(120) % 3 > 0
        masked = Mass.of_rows(120, mass.weight * kept, mass.fold)
        assert_same(with_mass(evidence, masked), with_cells(evidence, kept, mass.take(kept)))

    def test_a_class_is_estimated_as_the_positive_class_is(self, task, design):
        evidence, metrics = sample(task, design), [m for m in METRICS if m.reads is Reads.CLASS]
        by_class = estimate_classes(evidence, metrics, Level())
        for name, alone in estimate_metrics(evidence, metrics, Level()).items():
            own = by_class[1][name]
            assert (own.value, own.method) == (alone.value, alone.method)
            np.testing.assert_array_max_ulp([own.low, own.high], [alone.low, alone.high], 8)


@pytest.mark.parametrize("task", TASKS)
def test_copies_within_a_cluster_add_no_certainty(task):
    evidence, copies = sample(task, "plain", rows=300), np.repeat(np.arange(300), 10)
    copied = with_cells(evidence, copies, Mass.of_rows(3000, fold=copies))
    ratio = np.diff(numbers(copied)[:, 1:]) / np.diff(numbers(evidence)[:, 1:])
    assert 0.97 < ratio.min() <= ratio.max() < 1.1


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("task", TASKS)
def test_a_large_sample_agrees_with_the_jackknife(task, design):
    """This checks every slope against the formula that it is the derivative of."""
    evidence, groups = sample(task, design, rows=4000), 400
    table, group = evidence.decisions, np.arange(4000) % groups
    mass = replace(table.mass, fold=None if table.mass.fold is None else group)
    if mass.fold is None:
        # Rows are left out one at a time, so a few hundred stand for a hundred times as many.
        evidence, group = sample(task, design, rows=groups), np.arange(groups)
        table, mass = evidence.decisions, evidence.decisions.mass
    times = 10_000 if mass.fold is None else 1
    many = Mass(mass.rows * times, mass.weight * times, mass.square * times, True, mass.fold)
    metrics = [metric for metric in applicable(evidence) if metric.name != "null_accuracy"]
    found = estimate_metrics(with_mass(evidence, many), metrics, Level())
    nudged = mass.weight * (1 - 1e-4 * (group == np.arange(groups)[:, None]))
    counts = table.counts(nudged)
    tables = {Reads.CLASS: counts.take(1), Reads.CLASSES: counts}
    if task == "multilabel":
        tables[Reads.LABEL_SETS] = table.row_counts(nudged)
    else:
        tables[Reads.GRADES] = table.grades(evidence.scale, nudged)
    for metric in metrics:
        error = metric(tables[metric.reads]).std() / 1e-4 * np.sqrt(groups / times)
        ratio = (found[metric.name].high - found[metric.name].low) / (2 * 1.959964 * error)
        # The general form of MOVER takes no credit for shares whose errors cancel.
        general = metric.name in ("flagged", "lift", "false_alarms_per_1000", "cost")
        cautious = mass.fold is not None or (general and mass.weighted)
        assert 0.99 < ratio < (1.25 if cautious else 1.01), metric.name


@pytest.mark.parametrize("task", TASKS)
def test_nine_clusters_are_too_few(task):
    evidence = with_mass(sample(task, "plain"), Mass.of_rows(120, fold=np.arange(120) % 9))
    for estimate in estimate_metrics(evidence, applicable(evidence), Level()).values():
        assert estimate.value is not None
        assert (estimate.low, estimate.high) == (None, None)
        assert "only 9 clusters" in estimate.reason


def test_classes_of_a_row_or_two_cannot_be_averaged():
    truth = np.repeat(np.arange(50), 2)
    report = hm.evaluate(truth, np.where(np.arange(100) % 5, truth, 0))
    for name in ("macro_f1", "balanced_accuracy"):
        assert report[name].low is None
        assert "50 of the 50 classes have only one or two rows" in report[name].reason
    assert report["weighted_f1"].low < report["weighted_f1"].value
    assert report["accuracy"].low == pytest.approx(0.72, abs=0.01)


def test_twenty_thousand_classes_need_no_square_table():
    rng, classes, rows = np.random.default_rng(0), 20_000, 100_000
    truth = np.arange(rows) % classes
    pred = np.where(rng.random(rows) < 0.8, truth, rng.integers(classes, size=rows))
    table = Pairs(classes, truth, pred, Mass.of_rows(rows, fold=rng.integers(1000, size=rows)))
    labels = tuple(map(str, range(classes)))
    evidence = Evidence(tasks.MULTICLASS, labels, 0, table, scale=np.arange(classes) * 1.0)
    tracemalloc.start()
    found = numbers(evidence)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert np.isfinite(found[:, 0]).sum() == np.isfinite(found[:, 1:]).all(axis=1).sum() > 40
