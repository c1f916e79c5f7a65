"""Every metric of hard decisions, with every option, against scikit-learn."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from hitmiss import metrics
from hitmiss.counting.blocks import BLOCK

CODINGS = [
    np.arange(5),
    np.arange(5, dtype=np.uint8) * 50,
    np.arange(5, dtype=np.float32),
    np.array([-1, 1, 4, 7, 300]),
    np.array([-128, 127, 0, 1, 2], np.int8),
    np.array([1, 2**62 + 1, 2**62 + 2, -(2**62), 9]),
    np.array(["spam", "ham", "Ham", "10", "9"]),
    np.array(["b", "a", "é", "", "a b"], dtype=object),
]
HOLDERS = [
    np.asarray,
    np.ndarray.tolist,
    pd.Series,
    lambda column: pd.Series(column, dtype="category"),
    lambda column: pl.Series(column.tolist()),
    lambda column: column[:, None],
    lambda column: pa.array(column.tolist()),
]

# scikit-learn is slow, and each of these tests runs for every function.
quick = settings(max_examples=settings().max_examples // 2)
flag = st.booleans()
fills = st.sampled_from(["warn", 0, 1.0, np.nan])
averages = st.sampled_from(["binary", "micro", "macro", "weighted", "samples", None])
betas = st.sampled_from([0, 0.5, 1, 2, np.inf])
RATE = {"labels": ..., "pos_label": ..., "average": averages, "zero_division": fills}
OPTIONS = {
    "accuracy_score": {"normalize": flag},
    "balanced_accuracy_score": {"adjusted": flag},
    "class_likelihood_ratios": {
        "labels": ...,
        "replace_undefined_by": st.sampled_from([np.nan, 1.0, {"LR+": np.inf, "LR-": 0.0}]),
    },
    "classification_report": {
        "labels": ...,
        "target_names": st.sampled_from([None, None, ["no", "a name that is rather long"]]),
        "digits": st.sampled_from([0, 2, 13]),
        "output_dict": flag,
        "zero_division": fills,
    },
    "cohen_kappa_score": {
        "labels": ...,
        "weights": st.sampled_from([None, "linear", "quadratic"]),
        "replace_undefined_by": st.sampled_from([np.nan, -0.5]),
    },
    "confusion_matrix": {
        "labels": ...,
        "normalize": st.sampled_from([None, "true", "pred", "all"]),
    },
    "f1_score": RATE,
    "fbeta_score": RATE | {"beta": betas},
    "hamming_loss": {},
    "jaccard_score": RATE,
    "matthews_corrcoef": {},
    "multilabel_confusion_matrix": {"labels": ..., "samplewise": flag},
    "precision_recall_fscore_support": RATE
    | {
        "beta": betas,
        "warn_for": st.sampled_from([("precision", "recall", "f-score"), ["recall"]]),
    },
    "precision_score": RATE,
    "recall_score": RATE,
    "zero_one_loss": {"normalize": flag},
}
FIXED = {"average": None, "beta": 2, "output_dict": True}
ONE_LABEL_EACH = {
    "balanced_accuracy_score",
    "class_likelihood_ratios",
    "cohen_kappa_score",
    "confusion_matrix",
    "matthews_corrcoef",
}


def draw_options(draw, name, classes, rng, rows):
    own = {
        "labels": st.none() | st.lists(st.sampled_from(classes), min_size=1, unique=True),
        "pos_label": st.sampled_from([1, *classes[:2]]),
    }
    options = {key: draw(own.get(key, choice)) for key, choice in OPTIONS[name].items()}
    weights = [None, rng.integers(0, 4, rows), rng.integers(1, 64, rows) / 16]
    return options | {"sample_weight": weights[draw(st.integers(0, 2))]}


@pytest.mark.parametrize("name", OPTIONS)
@quick
@given(data=st.data())
def test_one_label_to_a_row(same, name, data):
    draw = data.draw
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    rows, size = draw(st.sampled_from([12, 1, 3, 40])), draw(st.sampled_from([2, 2, 4, 1]))
    coding, hold = draw(st.sampled_from(CODINGS)), draw(st.sampled_from(HOLDERS))
    truth, pred = (hold(coding[rng.integers(0, size, rows)]) for _ in range(2))
    same(name, truth, pred, **draw_options(draw, name, coding[: size + 1].tolist(), rng, rows))


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() - ONE_LABEL_EACH))
@quick
@given(data=st.data())
def test_sets_of_labels(same, name, data):
    draw = data.draw
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    rows, width = draw(st.sampled_from([12, 1, 3])), draw(st.integers(2, 4))
    holders = st.sampled_from([np.asarray, pd.DataFrame, sparse.csr_array, sparse.coo_matrix])
    dtype, share = draw(st.sampled_from([int, bool, float])), draw(st.sampled_from([0.5, 0.1, 0.9]))
    marks = rng.random((2, rows, width)) < share
    truth, pred = (draw(holders)(side.astype(dtype)) for side in marks)
    options = draw_options(draw, name, list(range(width)), rng, rows)
    if options["sample_weight"] is not None and not marks.any(axis=1).all():
        # With no mark to sum, scikit-learn's counts take the dtype of the weights.
        options["sample_weight"] = options["sample_weight"].astype(float)
    if options["sample_weight"] is not None and options.get("zero_division") == "warn":
        options["sample_weight"] += 1  # scikit-learn warns of 0/0 in any row of weight 0
    same(name, truth, pred, **options)


@pytest.mark.parametrize("width", [63, 64, 300])
@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_more_labels_and_rows_than_a_byte_can_count(same, hold, width):
    rng = np.random.default_rng(0)
    truth, pred = map(hold, rng.random((2, 1000, width)) < 0.97)
    weight = rng.random(1000)
    assert same("multilabel_confusion_matrix", truth, pred, samplewise=True)
    assert same("multilabel_confusion_matrix", truth, pred, sample_weight=weight)
    assert same("f1_score", truth, pred, average="samples", sample_weight=weight)
    assert metrics.hamming_loss(truth, pred, sample_weight=weight.astype(np.longdouble)) == (
        pytest.approx(np.average(sparse.csr_array(truth != pred).mean(axis=1), weights=weight))
    )


def test_stored_zeros_are_no_labels_and_a_sparse_matrix_is_left_as_it_was():
    truth, pred = sparse.csr_array([[1, 1, 0], [0, 1, 1]]), sparse.csr_array([[1, 1, 1], [0, 1, 0]])
    truth.data[0] = pred.data[1] = 0
    assert metrics.recall_score(truth, pred, average=None, zero_division=1).tolist() == [1, 0.5, 0]
    assert (truth.data.tolist(), pred.data.tolist()) == ([0, 1, 1, 1], [1, 0, 1, 1])


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize(
    ("rows", "classes", "weighted"),
    [
        (BLOCK - 1, 2, True),
        (BLOCK, 7, False),
        (4 * BLOCK + 1, 7, True),
        (BLOCK + 1, 300, True),
        (2 * BLOCK + 1, 2, False),
    ],
)
def test_either_side_of_a_block(same, name, rows, classes, weighted):
    rng = np.random.default_rng(rows)
    truth, noise = rng.integers(0, classes, (2, rows))
    options = {"sample_weight": rng.random(rows) if weighted else None}
    options |= {key: value for key, value in FIXED.items() if key in OPTIONS[name]}
    ran = same(name, truth, np.where(rng.random(rows) < 0.7, truth, noise), **options)
    assert ran or (name == "class_likelihood_ratios" and classes > 2)


@pytest.mark.parametrize("average", ["samples", "weighted"])
@pytest.mark.parametrize("rows", [BLOCK // 8, BLOCK // 8 + 1])
def test_sets_either_side_of_a_block(same, rows, average):
    rng = np.random.default_rng(rows)
    truth, pred = rng.random((2, rows, 8)) < 0.3
    weight = rng.random(rows)
    assert same("f1_score", truth, pred, average=average, sample_weight=weight)
    assert same("hamming_loss", truth, pred, sample_weight=weight)


@pytest.mark.parametrize("coding", CODINGS[3:], ids=str)
@pytest.mark.parametrize("hold", HOLDERS[:2])
def test_classes_that_first_occur_in_a_later_block(same, coding, hold):
    truth = np.repeat(coding, [BLOCK, 1, 1, 1, 1])
    assert same("confusion_matrix", hold(truth), hold(np.roll(truth, 1)))


@pytest.mark.parametrize("hold", HOLDERS[:2])
def test_more_text_classes_than_a_byte_holds(same, hold):
    truth = np.repeat(np.arange(300), 20).astype(str)
    assert same("recall_score", hold(truth), hold(np.roll(truth, 3)), average=None)


@pytest.mark.parametrize(
    "true_type", [int, bool, float, "Int64", "boolean", "int64[pyarrow]", "Sparse[int]"]
)
@pytest.mark.parametrize("pred_type", [int, bool, float])
@pytest.mark.parametrize("truth", [[0, 1, 1], [1, 1, 1]])
@pytest.mark.parametrize("weight", [None, [1, 2, 3]])
def test_the_report_spells_classes_alike(same, truth, true_type, pred_type, weight):
    truth, pred = pd.Series(truth).astype(true_type), np.array([0, 1, 0], pred_type)
    assert same("classification_report", truth, pred, sample_weight=weight)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([True, False, True], dtype="category"),
        ["a", 1, 1.0, True],
        [0, 1, 1.0],
        [1, True, 0],
        [True, False],
        [0, 255, 256, -1],
        [0, 2**15],
    ],
    ids=str,
)
def test_mixed_lists_and_categories_are_spelled_alike(same, column):
    assert same("classification_report", column, column[::-1])


@pytest.mark.parametrize("rows", [8 * BLOCK // 4, 8 * BLOCK // 4 + 50])
def test_kinds_of_row_add_up_across_blocks(same, rows):
    truth, pred = np.random.default_rng(rows).random((2, rows, 4)) < 0.3
    assert same("recall_score", truth, pred, average="samples", labels=[3, 0], zero_division=np.nan)


def test_a_samples_average_whose_defined_rows_have_no_weight(same):
    truth, pred = [[1, 0], [1, 0], [1, 1], [0, 0]], [[1, 0], [1, 0], [0, 0], [0, 0]]
    options = {"average": "samples", "zero_division": np.nan, "sample_weight": [0, 0, 0, 1]}
    assert same("recall_score", truth, pred, **options)


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("last", [-0.5, -1.5])  # the second takes a whole cell below 0
def test_negative_weights(same, name, last):
    options = {key: value for key, value in FIXED.items() if key in OPTIONS[name]}
    assert same(name, [0, 0, 1, 1, 0], [0, 1, 0, 1, 0], sample_weight=[1, 2, 3, 4, last], **options)


@pytest.mark.parametrize(
    ("truth", "pred", "options"),
    [
        ([], [], {}),
        ([0, 1], [0], {}),
        ([0, 1], [0.5, 1], {}),
        ([0, 1], [np.nan, 1], {}),
        ([0, 1], ["0", "1"], {}),
        (["a", None], ["a", "b"], {}),
        ([b"a", b"b"], [b"a", b"b"], {}),
        ([[0, 1], [1]], [[0, 1], [1]], {}),
        ([[0, 1], [1, 2]], [[0, 1], [1, 2]], {}),
        ([[0, 1], [1, 1]], [0, 1], {}),
        ([[0, 1], [1, 1]], [[0, 1, 0], [1, 1, 0]], {}),
        (np.array([0, 1], object), [0, 1], {}),
        (np.ma.array([0, 1], mask=[0, 1]), [0, 1], {}),
        (pd.Series([1, None], dtype="Int64"), [0, 1], {}),
        (pd.Series([1, None], dtype="category"), [0, 1], {}),
        (1, 1, {}),
        ([0, 1], [0, 1], {"average": "mean"}),
        ([0, 1], [0, 1], {"zero_division": 0.5}),
        ([0, 1], [0, 1], {"pos_label": [1]}),
        ([0, 1], [0, 1], {"sample_weight": [0, 0]}),
        ([0, 1], [0, 1], {"sample_weight": [1, np.inf]}),
        ([0, 1], [0, 1], {"sample_weight": [1]}),
    ],
)
def test_bad_input_raises_the_same_type(same, truth, pred, options):
    assert not same("f1_score", truth, pred, **{"average": "macro"} | options)
