import random

import numpy as np
import pytest

from hitmiss.counting.rows import Coded, Rows, Settings
from hitmiss.io.sets import lists_as_sets, with_sets
from hitmiss.meaning.separators import split_cells


def decoded(column):
    assert len(set(column.values)) == len(column.values)
    return [column.values[code] for code in column.codes]


@pytest.mark.parametrize("labels", [1, 5, 300])
def test_lists_become_sorted_sets(labels):
    rng, names = random.Random(labels), [f"é{k}" for k in range(labels)]
    lists = (tuple(rng.choices(names, k=rng.randrange(7))) for _ in range(400))
    values = tuple(dict.fromkeys(["a|b", *lists, None]))
    column = Coded(np.array(rng.choices(range(len(values)), k=2000)), values)
    expected = [tuple(sorted(set(v))) if isinstance(v, tuple) else v for v in decoded(column)]
    assert decoded(lists_as_sets(column)) == expected


def test_joined_cells_become_the_sets_that_they_spell():
    cells = {
        "b|a": ("a", "b"),
        "a | b|a": ("a", "b"),
        "|": (),
        "e\u0301||\u200b|\xe9": ("\xe9",),
        "x|y": ("x|y",),
        ("a", "b"): ("a", "b"),
        None: None,
    }
    rows = Rows(Coded(np.arange(len(cells)), tuple(cells)))
    (split,) = split_cells([rows], Settings(multilabel=True, labels=("x|y",)))
    assert decoded(split.truth) == list(cells.values())


def test_each_distinct_piece_is_read_once():
    read = []
    column = Coded(np.arange(3), ("b|a", "a|c", "c|b"))
    sets = with_sets(column, range(3), "baaccb", np.full(3, 2), lambda p: read.append(p) or p)
    assert decoded(sets) == [("a", "b"), ("a", "c"), ("b", "c")]
    assert sorted(read) == ["a", "b", "c"]
