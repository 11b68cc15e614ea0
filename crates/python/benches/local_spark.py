"""The Spark session that the tests and the shuffle benchmark share."""

import os
import sys

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "4",
    # Tables this small would otherwise be broadcast, and nothing shuffled.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
}


def start(**settings: str) -> SparkSession:
    """Start a session with two workers that listens on the loopback address alone."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.Builder().master("local[2]")
    return builder.config(map={**SETTINGS, **settings}).getOrCreate()
