import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hitmiss.errors import InputError
from hitmiss.io import cells
from hitmiss.io.formats import columnar


def parquet(table):
    pq.write_table(table, buffer := io.BytesIO(), row_group_size=2)
    return buffer.getvalue()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_nested_parquet_fields(read, opened):
    up, down = {"label": "up", "score": 0.75}, {"label": "down", "score": 0.25}
    table = pa.table(
        {
            "out": [{"a": 1, "b": {"c": "x"}}, None, {"a": 3, "b": None}],
            "all": [[up, down], [down, up], None],
            "top": [[up], [], [down]],
            "map": pa.array([{"k": 1}, {}, {"k": 2}], pa.map_(pa.string(), pa.int8())),
            "y": ["u", None, "w"],
        }
    )
    assert read(parquet(table)) == {
        "out.a": ["1", None, "3"],
        "out.b.c": ["x", None, None],
        "all.up": ["0.75", "0.75", None],
        "all.down": ["0.25", "0.25", None],
        "top.label": ["up", None, "down"],
        "top.score": ["0.75", None, "0.25"],
        "map.k": ["1", None, "2"],
        "y": ["u", None, "w"],
    }
    batch = next(opened(parquet(table)).batches(["y", "out.a"]))
    assert batch.columns["y"][0].as_py() == "u"


@pytest.mark.parametrize("order", [list, sorted])  # a trip through pandas may sort the fields
def test_spark_vectors_are_lists(opened, order):
    dense = {"type": 1, "size": None, "indices": None, "values": [0.2, 0.3, 0.5]}
    sparse = {"type": 0, "size": 3, "indices": [0, 2], "values": [0.4, 0.6]}
    dense = dict(order(dense.items()))
    column = opened(parquet(pa.table({"p": [dense, sparse, None]}))).head().columns["p"]
    expected = [[0.2, 0.3, 0.5], [0.4, 0, 0.6], [np.nan] * 3]
    np.testing.assert_array_equal(cells.number_rows(column, str), expected)


def test_rows_are_numbered_across_batches(lines, monkeypatch):
    monkeypatch.setattr(columnar, "_BATCH_ROWS", 2)
    assert lines(parquet(pa.table({"y": range(5)}))) == [1, 2, 3, 4, 5]


def test_a_file_without_rows_keeps_its_columns(opened):
    table = opened(parquet(pa.table({"y": ["a"], "s": [{"a": 1}]})[:0]))
    assert [len(table.head().columns[name]) for name in ("y", "s.a")] == [0, 0]


def test_npy_shapes(read, opened):
    assert read(npy(np.array(["a", "é"]))) == {"1": ["a", "é"]}
    matrix = np.asfortranarray([[1, 2], [3, 4]], ">i2")
    assert read(npy(matrix)) == {"1": ["1", "3"], "2": ["2", "4"]}
    assert read(npy(np.array([(True, b"x")], [("y", "?"), ("z", "S1")]))) == {
        "y": ["True"],
        "z": ["x"],
    }
    assert not opened(npy(matrix)).named
    with pytest.raises(InputError, match=r"shape \(2, 2, 2\)"):
        read(npy(np.zeros((2, 2, 2))))


def test_pickles_in_npy_are_never_loaded(read):
    with pytest.raises(InputError, match="pickled"):
        read(npy(np.array(["a", 1], object)))


def test_pandas_column_types(read):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            "flag": pd.array([None, True], "boolean"),
            "kind": pd.Categorical([None, "b"]),
            "mixed": [1.0, "tie"],
            "gaps": pd.array([pd.NA, np.float32(0.7)], object),
            "band": pd.cut([1, 9], [0, 5, 10]),
            "day": pd.to_datetime(["2024-03-05", None]).as_unit("s"),
            "out": [{"a": 1}, np.nan],
        }
    ).set_axis(pd.Index(["r", "s"], name="id"))
    assert read(frame) == {
        "0": ["1", None],
        "flag": [None, "True"],
        "kind": [None, "b"],
        "mixed": ["1", "tie"],
        "gaps": [None, "0.7"],
        "band": ["(0, 5]", "(5, 10]"],
        "day": ["2024-03-05T00:00:00", None],
        "out.a": ["1", None],
        "id": ["r", "s"],
    }


def test_polars_column_types(read):
    frame = pl.DataFrame(
        {"^y$": pl.Series(["a", None], dtype=pl.Categorical), "s": [{"a": 1}, {"a": 2}]}
    )
    assert read(frame) == read(frame.lazy()) == {"^y$": ["a", None], "s.a": ["1", "2"]}


def test_only_the_columns_asked_for_are_converted(opened):
    class Image:
        def __str__(self):
            raise AssertionError("converted")

    table = opened(pd.DataFrame({"image": [Image()], "y": [1]}))
    assert table.head().columns["y"].to_pylist() == [1]
    assert [batch.rows for batch in table.batches(["y"])] == [1]


def test_a_matrix_in_a_dict_is_a_list_column(opened):
    column = opened({"p": np.eye(2)}).head().columns["p"]
    assert cells.number_rows(column, str).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"y": [1, 2], "p": [1]}, "differ in length"),
        ({"y": "ab"}, "not a column"),
        ({}, "empty"),
        (pd.Series([1]), "not a table"),
        (pa.chunked_array([[1]]), "not a table"),
        (7, "not a table"),
    ],
)
def test_what_is_not_a_table(opened, data, message):
    with pytest.raises(InputError, match=message):
        opened(data)


@pytest.mark.parametrize("holder", [list, lambda values: np.array(values, object)])
@pytest.mark.parametrize(
    ("odd", "labels"),
    [
        ([None, float("nan"), " "], [None, None, None]),
        ([1, True, 1.0, 2.5], ["1", "True", "1", "2.5"]),
        (["é", "\udc00"], ["é", r"\udc00"]),
    ],
)
def test_odd_values_among_many_recurring_texts(read, holder, odd, labels):
    usual = ["a", "b"] * 1000
    assert read({"y": holder(usual + odd + usual)})["y"] == usual + labels + usual


@pytest.mark.parametrize("usual", [1, 0.5])
@pytest.mark.parametrize("large", [2**53 + 1, -(2**63), 2**64 + 1, 10**400], ids=range(4))
def test_large_whole_numbers_keep_their_digits(read, usual, large):
    assert read({"y": [usual, None, large]})["y"] == [str(usual), None, str(large)]


@pytest.mark.parametrize("dtype", ["U4", ">U4", "S4", object])
def test_recurring_texts_are_encoded_once(opened, dtype):
    texts = ["ham", "spam"] * 1000
    (batch,) = opened({"y": np.array(texts, dtype)}).batches(["y"])
    assert batch.columns["y"].to_pylist() == texts
    assert len(batch.columns["y"].dictionary) == 2
