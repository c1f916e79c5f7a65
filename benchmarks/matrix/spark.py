"""A frame on Spark, against Spark's own evaluator."""

import json
from dataclasses import replace

from benchmarks.matrix.data import Shape
from benchmarks.matrix.processes import Bench, script
from benchmarks.matrix.targets import HEADER, MILLION, row
from benchmarks.timing import check_agreement, print_table

START = """
from pyspark.sql import SparkSession
settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
            "spark.driver.memory": "4g"}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
frame = spark.read.parquet(path)
"""
REPORT = """
import hitmiss
print(hitmiss.evaluate(data=frame).to_json())
"""
EVALUATOR = """
from pyspark.ml.evaluation import BinaryClassificationEvaluator
frame = frame.withColumn("label", (frame.label == "spam").cast("double"))
print(BinaryClassificationEvaluator(rawPredictionCol="score").evaluate(frame))
"""


def main(bench: Bench) -> None:
    """One round, since the rival takes minutes. The JVM's CPU time and memory are not known."""
    paths = bench.files(Shape(10 * MILLION, "parquet"))
    once = replace(bench, rounds=1, cpu=False)
    ours, theirs = once.race(*(script(START + code, paths) for code in (REPORT, EVALUATOR)))
    exact = json.loads(ours.printed)["metrics"]["roc_auc"]["value"]
    check_agreement("Spark", {"hitmiss": exact, "evaluator": float(theirs.printed)}, 1e-3)
    title = "10M rows on Spark, against `BinaryClassificationEvaluator`"
    print_table(HEADER, [row(title, ours.seconds, theirs.seconds, None, 1 / 3)])
