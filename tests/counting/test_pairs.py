from collections import Counter

import numpy as np
import pytest

from hitmiss.counting.blocks import BLOCK, THREADED_ROWS
from hitmiss.counting.pairs import count_bits, count_bytes, count_classes, count_pairs


def draw(rows, size_a, size_b, weighted, dtype=np.int64):
    rng = np.random.default_rng(rows + size_a)
    a, b = (rng.integers(0, size, rows).astype(dtype) for size in (size_a, size_b))
    return a, b, rng.integers(0, 3, rows) / 4 if weighted else None


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rows", "size_a", "size_b", "dtype"),
    [
        (0, 0, 0, np.int64),
        (0, 9999, 9999, np.int64),
        (50, 2, 1, np.int8),
        (50, 1, 2, np.bool_),
        (2 * BLOCK + 1, 2, 2, np.int64),
        (BLOCK - 1, 20, 20, np.uint8),
        (BLOCK + 1, 3, 7, np.uint64),
        (BLOCK + 1, 300, 300, np.int16),
        (4 * BLOCK + 9, 800, 800, np.int32),
        (100, 3_000_000, 3_000_000, np.int32),
    ],
)
def test_cells_are_those_of_a_plain_loop(rows, size_a, size_b, dtype, weighted):
    a, b, weight = draw(rows, size_a, size_b, weighted, dtype)
    expected = Counter()
    masses = weight.tolist() if weighted else [1] * rows
    for first, second, mass in zip(a.tolist(), b.tolist(), masses, strict=True):
        expected[first, second] += mass
    row, column, total = count_pairs(a, b, size_a, size_b, weight)
    assert list(zip(row.tolist(), column.tolist(), strict=True)) == sorted(expected)
    assert total.tolist() == [expected[cell] for cell in sorted(expected)]
    assert total.dtype == np.float64


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rows", "classes"), [(9, 30), (BLOCK + 1, 5), (BLOCK + 1, 40_000), (THREADED_ROWS + 3, 300)]
)
def test_classes_are_the_diagonal_and_the_margins(rows, classes, weighted):
    truth, pred, weight = draw(rows, classes, classes, weighted)
    pred[::3] = truth[::3]
    mass = weight if weighted else np.ones(rows)
    tp, fp, fn, seen = count_classes(truth, pred, classes, weight)
    assert np.array_equal(tp, np.bincount(truth, mass * (truth == pred), classes))
    assert np.array_equal(fp, np.bincount(pred, mass * (truth != pred), classes))
    assert np.array_equal(fn, np.bincount(truth, mass * (truth != pred), classes))
    assert np.array_equal(np.flatnonzero(seen), np.union1d(truth, pred))


@pytest.mark.parametrize(
    ("dtype", "stray"),
    [("i8", 256), ("i8", -1), ("i8", 1 << 32), ("u1", 2), ("f4", 0.5), ("f8", np.nan)],
)
def test_one_value_that_is_not_a_bit_is_noticed_in_any_block(dtype, stray):
    a, b, _ = draw(THREADED_ROWS + 1, 2, 2, False)
    expected = tuple(np.bincount(2 * a + b))
    a, b = a.astype(dtype), b.astype(dtype)
    assert count_bits(a, b).rows == expected
    weight = np.arange(len(a)) % 5 / 4
    assert count_bits(a, b, weight).mass == np.bincount((2 * a + b).astype(int), weight).tolist()
    b[-1] = stray
    assert count_bits(a, b) is None
    assert count_bits(b, a) is None


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("dtype", "size", "stray"), [("i8", 256, 256), ("i8", 3, -1), ("i1", 128, -128), ("u2", 9, 300)]
)
def test_bytes_are_counted_unless_one_is_out_of_range(dtype, size, stray, weighted, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    a, b, weight = draw(THREADED_ROWS + 1, size, size, weighted, dtype)
    assert np.array_equal(count_bytes(a, b, weight), count_pairs(a, b, size, size, weight))
    b[-1] = stray
    assert count_bytes(a, b, weight) is None
    assert count_bytes(b, a, weight) is None
