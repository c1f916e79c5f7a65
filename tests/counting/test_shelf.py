import numpy as np
import pytest

import hitmiss as hm
from hitmiss.counting.part import count, merge
from hitmiss.counting.rows import Coded, Rows, Settings
from hitmiss.counting.shelf import Shelf, end_to_end
from hitmiss.io import arrays

SCORES = np.random.default_rng(0).dirichlet(np.ones(4), 300)
SETTINGS = Settings(scores=(None,) * 4)


def shelved(*sizes):
    shelf, parts = (
        Shelf(sum(sizes), SETTINGS),
        np.split(SCORES[: sum(sizes)], np.cumsum(sizes)[:-1]),
    )
    return [np.add(part, 0.0, shelf.room(part)) for part in parts]


def test_neighbours_are_joined_in_place():
    parts = shelved(5, 7, 3)[1:]
    whole = end_to_end(parts)
    assert np.array_equal(whole, SCORES[5:15])
    assert np.shares_memory(whole, parts[0])


@pytest.mark.parametrize("order", [(0, 2), (1, 0), (0, 0), (2, 2)])
def test_any_others_are_copied(order):
    every = shelved(5, 5, 5)
    parts = [every[place] for place in order]
    assert np.array_equal(end_to_end(parts), np.concatenate(parts))


def test_a_full_shelf_has_no_room():
    assert Shelf(10, SETTINGS).room(SCORES) is None


def test_batches_on_a_shelf_give_the_same_report(monkeypatch):
    truth = np.arange(300) % 4
    whole = hm.evaluate(truth, y_score=SCORES)
    monkeypatch.setattr(arrays, "_CHUNK_ROWS", 70)
    assert hm.evaluate(truth, y_score=SCORES).to_dict() == whole.to_dict()


@pytest.mark.parametrize("width", [1, 4])
def test_rows_without_scores_take_no_room(width):
    scores, settings = SCORES[:10, :width].copy(), Settings(scores=(None,) * width)
    scores[3] = np.nan
    rows, shelf = Rows(Coded(np.zeros(10, int), ("a",)), scores=scores), Shelf(20, settings)
    parts = [count(rows, settings, shelf) for _ in range(2)]
    whole = merge(parts).scores.values
    assert np.array_equal(whole, np.tile(np.delete(scores, 3, axis=0), (2, 1)))
    assert np.shares_memory(whole, parts[0].scores.values)
