from dataclasses import replace

import pytest

import hitmiss as hm

OPTIONS = {"sample_weight": "weight", "cluster": "user", "columns": "site", "doubtful_labels": True}


def assert_as_on_one_machine(frame, table):
    there, here = (hm.find_errors(data=data, **OPTIONS) for data in (frame, table))
    assert here.doubtful > 100
    assert there.suspects == tuple(replace(row, index=None) for row in here.suspects)
    assert there.pairs == here.pairs
    assert there.to_flat() == pytest.approx(here.to_flat())


def test_doubtful_labels_on_dask(rows):
    dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
    with dask.config.set(scheduler="synchronous"):
        assert_as_on_one_machine(dd.from_pandas(rows, npartitions=11), rows)


def test_doubtful_labels_on_spark(spark, rows, tmp_path):
    rows.to_parquet(tmp_path / "rows.parquet")
    frame = spark.read.parquet(str(tmp_path / "rows.parquet")).repartition(3).cache()
    assert_as_on_one_machine(frame, frame.toArrow())
