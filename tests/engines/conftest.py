import re
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def rows():
    """Sorted by label, so that most partitions lack a class."""
    rng = np.random.default_rng(0)
    spam = np.sort(rng.random(3000) < 0.3)
    return pd.DataFrame(
        {
            "label": np.where(spam, "spam", "ham"),
            "p_spam": 1 / (1 + np.exp(-rng.normal(2.0 * spam - 1))),
            "weight": rng.lognormal(size=3000),
            "user": rng.integers(300, size=3000),
            "site": rng.choice(["a", "b"], 3000),
            "note": "unread",
        }
    )


def java_version():
    if not shutil.which("java"):
        return 0
    said = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
    return int(found[1]) if (found := re.search(r'version "(\d+)', said)) else 0


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def spark(require):
    require(find_spec("pyspark"), "the spark extra is not installed")
    require(java_version() >= 17, "Spark needs Java 17 or later")
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            # Tiny jobs never repay the optimising compiler, or 200 tasks to a shuffle.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.shuffle.partitions": "4",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
            # The same JVM serves Spark Connect.
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(free_port()),
        }
        # The second number lets a task that fails run again.
        with SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate() as spark:
            yield spark


@pytest.fixture(scope="session")
def connect_session(spark, require):
    require(find_spec("grpc"), "the spark extra is not installed")
    from pyspark.sql.connect.session import SparkSession

    port = spark.conf.get("spark.connect.grpc.binding.port")
    session = SparkSession(f"sc://127.0.0.1:{port}")
    yield session
    session.stop()


@pytest.fixture
def connect(connect_session, monkeypatch):
    """PySpark's functions learn from this variable which kind of session is in use."""
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    return connect_session
