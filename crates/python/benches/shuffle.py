"""Prints the bytes that a join shuffles, with and without a prefilter on its large side."""

from typing import Any

import local_spark
from pyspark.sql import DataFrame, SparkSession

from bloomline.spark import build, prefilter

LARGE_ROWS = 1_000_000


def shuffled(spark: SparkSession) -> int:
    """The bytes that this session has written to shuffles so far."""
    context: Any = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return int(context.statusStore().executorSummary("driver").totalShuffleWrite())


def digest(joined: DataFrame) -> tuple[int, int]:
    """The number of rows, and a checksum that reads every column."""
    rows, checksum = joined.selectExpr("count(*)", "bit_xor(xxhash64(*))").collect()[0]
    return rows, checksum


def main() -> None:
    spark = local_spark.start()
    large = spark.range(LARGE_ROWS, numPartitions=8).selectExpr(
        "xxhash64(id) as key", "md5(string(id)) as payload"
    )
    print("large_rows,small_rows,filter_bytes,plain_bytes,build_bytes,prefiltered_bytes,saved")
    for step in 100, 10, 1:
        small = spark.range(0, LARGE_ROWS, step, 8).selectExpr("xxhash64(id) as key", "id")
        start = shuffled(spark)
        expected = digest(large.join(small, "key"))
        after_plain = shuffled(spark)
        keys = build(small, "key")
        after_build = shuffled(spark)
        if digest(prefilter(large, "key", keys).join(small, "key")) != expected:
            raise SystemExit("the prefiltered join gave other rows")
        plain, building = after_plain - start, after_build - after_plain
        joining = shuffled(spark) - after_build
        saved = f"{1 - (building + joining) / plain:.3f}"
        print(LARGE_ROWS, expected[0], keys.size_in_bytes, plain, building, joining, saved, sep=",")
    spark.stop()


if __name__ == "__main__":
    main()
