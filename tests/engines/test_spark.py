import pytest

import hitmiss as hm
from tests.engines.cases import assert_filters_and_census, assert_same_costs, assert_same_families
from tests.tally.cases import assert_same

EVERYTHING = {"y_score": "p_spam", "sample_weight": "weight", "cluster": "user", "by": "site"}


@pytest.fixture
def spread(spark, tmp_path):
    def read(rows, partitions):
        rows.to_parquet(tmp_path / "rows.parquet")
        frame = spark.read.parquet(str(tmp_path / "rows.parquet"))
        return frame.repartitionByRange(partitions, "label", "user") if partitions > 1 else frame

    return read


def test_spark_agrees_with_one_machine(spread, rows, monkeypatch):
    monkeypatch.setattr("hitmiss.engines.spark.FAN_IN", 2)  # a tree with two shuffles
    report = hm.evaluate("label", data=spread(rows, 5), **EVERYTHING)
    assert_same(report, hm.evaluate("label", data=rows, **EVERYTHING))


def test_classes_are_merged_as_on_one_machine(spread, rows):
    assert_same_families(spread, rows, 3)


def test_unlabelled_rows_are_adjusted_as_on_one_machine(spread, rows):
    rows = rows.assign(label=rows["label"].where((rows["p_spam"] > 0.6) | (rows.index % 9 == 0)))
    frame, options = spread(rows, 3), {"missing": "adjust", **EVERYTHING}
    assert_same(*(hm.evaluate("label", data=data, **options) for data in (frame, rows)))
    options["sampled"] = "by-prediction"
    there, here = (hm.estimate_rate("label", data=data, **options) for data in (frame, rows))
    assert there.to_flat() == pytest.approx(here.to_flat())


def test_mistakes_keep_their_positions_through_the_shuffles(spread, rows, monkeypatch):
    monkeypatch.setattr("hitmiss.engines.spark.FAN_IN", 2)
    frame = spread(rows, 3).cache()  # ranges are cut from a sample, which differs each time
    here = hm.find_errors(data=frame.toArrow(), top=5)
    assert hm.find_errors(data=frame, top=5).mistakes == here.mistakes


def test_a_task_that_runs_again_counts_once(spread, rows, tmp_path):
    def fail_once(batches):
        from pyspark import TaskContext

        for number, batch in enumerate(batches):
            if number == 12 and not TaskContext.get().attemptNumber():
                (tmp_path / f"failed-{TaskContext.get().stageId()}").touch()
                raise OSError("as if a disk had gone")
            yield batch

    frame = spread(rows, 1)
    report = hm.evaluate(data=frame.mapInArrow(fail_once, frame.schema))
    assert list(tmp_path.glob("failed-*"))
    assert_same(report, hm.evaluate(data=rows))


def test_the_output_of_an_mllib_model_is_read_as_it_is(spread, rows):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql.functions import array, col

    p = col("p_spam")
    frame = spread(rows, 1).select(
        array_to_vector(array("weight", "user")).alias("features"),
        (col("label") == "spam").cast("double").alias("label"),
        array_to_vector(array(-p, p)).alias("rawPrediction"),
        array_to_vector(array(1 - p, p)).alias("probability"),
        (p >= 0.5).cast("double").alias("prediction"),
    )
    report, local = hm.evaluate(data=frame), hm.evaluate(data=rows)
    for name in ("f1", "roc_auc", "log_loss"):
        assert report[name].value == pytest.approx(local[name].value)


def test_bad_input_in_a_task_is_an_input_error(spread, rows):
    typed = rows.assign(p_spam=rows["p_spam"].astype(str).mask(rows.index == 2500, "high"))
    frame = spread(typed, 1)
    with pytest.raises(hm.InputError, match="row 2501 of partition 0"):
        hm.evaluate(data=frame)
    with pytest.raises(hm.InputError, match="no rows"):
        hm.evaluate(data=frame.where("user < 0"))


def test_a_score_that_only_later_partitions_have_is_found(spread, rows):
    spam = rows["label"] == "spam"
    late = rows[["label", "user"]].assign(
        prediction=rows["label"], score=rows["p_spam"].where(spam)
    )
    with pytest.raises(hm.InputError, match=f"^{(~spam).sum():,} rows .* no value in 'score'"):
        hm.evaluate(data=spread(late, 4))


def test_a_joined_frame_with_a_null_vector_and_no_cache(spark, monkeypatch):
    from pyspark.errors import AnalysisException
    from pyspark.ml.linalg import Vectors

    vectors = [Vectors.dense(0.8, 0.2), Vectors.sparse(2, {1: 1.0}), None, Vectors.dense(0.4, 0.6)]
    rows = [(n, n % 2, vector, "a") for n, vector in enumerate(vectors)]
    left = spark.createDataFrame(rows, ["k", "label", "probabilities", "note"])
    right = spark.createDataFrame([(n, "b", "c") for n in range(4)], ["k", "note", "Note"])
    frame = left.join(right, left.k == right.k).repartition(2)

    def forbidden(*_):
        raise AnalysisException("CACHE TABLE is not supported on this platform")

    monkeypatch.setattr(type(spark.catalog), "cacheTable", forbidden)
    report = hm.evaluate(data=frame, missing="drop")
    assert (report.rows, report["roc_auc"].value) == (3, 1)


def test_filters_and_the_census_span_partitions(spread):
    assert_filters_and_census(spread)


def test_costs_are_those_of_one_machine(spread, rows):
    assert_same_costs(spread(rows, 3), rows)
