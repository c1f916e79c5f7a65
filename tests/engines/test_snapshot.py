"""A frame's plan is evaluated once, on classic Spark and on Connect, and leaves nothing behind."""

import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hitmiss as hm
from hitmiss.engines.snapshot import snapshot
from tests.tally.cases import assert_same


@pytest.fixture(params=["classic", "connect"])
def session(request, spark):
    """Both share the server's caches, which the classic session can see."""
    chosen = spark if request.param == "classic" else request.getfixturevalue("connect")

    def state():
        held = set(spark.sparkContext._jsc.getPersistentRDDs())
        return held, chosen.sql("SHOW VIEWS").collect(), chosen.conf.getAll

    spark.catalog.clearCache()
    before = state()
    yield chosen
    assert state() == before


def fickle(session, folder):
    """A frame that has other rows each time, and writes down all that it gives."""

    def draw(batches):
        from pyspark import TaskContext

        rng, rows = np.random.default_rng(), sum(map(len, batches))
        label = np.sort(rng.integers(2, size=rows))  # so that the first rows may mislead
        batch = pa.record_batch({"label": label, "score": rng.beta(2 + label, 3 - label)})
        name = f"{TaskContext.get().partitionId()}-{uuid.uuid4().hex}.parquet"
        pq.write_table(pa.table(batch), folder / name)
        yield batch

    # Connect seeds this rand() anew for each request that names the frame.
    source = session.sql("SELECT rand() FROM range(0, 3000, 1, 2)")
    return source.mapInArrow(draw, "label long, score double")


def given(folder):
    rows = pa.concat_tables(map(pq.read_table, sorted(folder.iterdir())))
    assert len(rows) == 3000
    return rows


def test_a_report_evaluates_the_plan_once(session, tmp_path):
    report = hm.evaluate(data=fickle(session, tmp_path), show_errors=3)
    here = hm.evaluate(data=given(tmp_path), show_errors=3)
    assert_same(report, here)
    assert report.mistakes == here.mistakes


def test_two_passes_see_the_same_rows(spark, tmp_path):
    found = hm.find_errors(data=fickle(spark, tmp_path), doubtful_labels=True)
    assert found.suspects == hm.find_errors(data=given(tmp_path), doubtful_labels=True).suspects


def test_bad_input_comes_back_from_a_worker(session):
    frame = session.sql(
        "SELECT id % 2 label, if(id = 2500, 'high', string(id / 3000)) score "
        "FROM range(0, 3000, 1, 1)"
    )
    with pytest.raises(hm.InputError, match="row 2501 of partition 0"):
        hm.evaluate(data=frame)


def test_only_computed_rows_are_copied_and_the_users_cache_stays(session, rows, tmp_path):
    def is_copied(frame):
        with snapshot(frame):
            (view,) = session.sql("SHOW VIEWS").collect()
            return session.catalog.isCached(view.viewName)

    rows.to_parquet(tmp_path / "rows.parquet")
    stored = session.read.parquet(str(tmp_path / "rows.parquet"))
    computed = stored.selectExpr("label", "rand(0) AS score")
    assert not is_copied(stored.where("user IN (1, 2)").selectExpr("label AS truth"))
    assert is_copied(stored.where("user < unix_timestamp()"))
    assert is_copied(computed)
    assert not is_copied(computed.cache())
    assert is_copied(computed.where("score > rand()"))
    assert computed.storageLevel.useMemory
    computed.unpersist(blocking=True)


def test_a_small_shuffle_is_still_coalesced(spark):
    with snapshot(spark.range(100).selectExpr("id % 50").distinct()) as rows:
        assert {row[0] for row in rows.selectExpr("spark_partition_id()").collect()} == {0}


@pytest.mark.parametrize(
    ("said", "kind", "advice"),
    [
        ("ModuleNotFoundError: No module named 'hitmiss'", hm.InputError, "Install this version"),
        ("Python worker exited unexpectedly (crashed)", hm.ResourceError, "out of memory"),
        ("ModuleNotFoundError: No module named 'torch'", OSError, "torch"),
    ],
)
def test_faults_of_the_cluster_are_named(spark, monkeypatch, said, kind, advice):
    def fail(*_):
        raise OSError(said)

    frame = spark.range(3)
    monkeypatch.setattr(type(frame), "mapInArrow", fail)
    with pytest.raises(kind, match=advice):
        hm.evaluate(data=frame)
