"""The Spark recipe, on a real local session."""

import os
import pickle
from collections import Counter

import pytest
from pyspark import cloudpickle
from pyspark.sql import functions

from bloomline import BloomFilter, CapacityWarning, SparkFilter
from bloomline.spark import build, prefilter

# One column of each kind of key, with nulls.
COLUMNS = [
    "nullif(id * 7, 70) as number",
    "nullif(concat('clé ', id * 7), 'clé 77') as text",
    "cast(id * 7 / 4 as decimal(20, 2)) as price",
    "case id when 0 then double('nan') when 1 then -0.0d else id / 3 end as ratio",
    "date_add(date'2000-01-01', cast(id as int)) as day",
    "timestamp_micros(id * 1000003) as instant",
]


def complete(on):
    return " and ".join(f"{name} is not null" for name in ([on] if isinstance(on, str) else on))


@pytest.fixture(scope="module")
def small(spark):
    return spark.range(0, 2000, numPartitions=7).selectExpr(*COLUMNS)


@pytest.fixture(scope="module")
def large(spark):
    return spark.range(0, 20_000, numPartitions=3).selectExpr("id", *COLUMNS)


@pytest.mark.parametrize("on", ["number", ["text", "price", "ratio", "day", "instant"]], ids=str)
def test_the_filter_is_the_single_process_one_and_the_join_loses_no_row(small, large, on):
    built, alone = build(small, on, 2000, 0.001, seed=3), BloomFilter(2000, 0.001, seed=3)
    alone.update(small.select(on).where(complete(on)).toArrow())
    assert built.to_bytes() == alone.to_bytes()

    kept = prefilter(large, on, built).cache()
    assert 1999 <= kept.count() < 2200
    joined, plain = (frame.join(small, on).select("id").collect() for frame in (kept, large))
    assert sorted(joined) == sorted(plain)
    assert len(plain) == 1999


def test_the_capacity_is_estimated_or_warned_about(small):
    built = build(small.coalesce(1), functions.col("number") % 1000)
    assert 1000 <= built.capacity < 1200
    assert all(built.contains_many(range(1000)))
    with pytest.warns(CapacityWarning) as caught:
        build(small.coalesce(2), "number", 100)
    assert [warning.category for warning in caught].count(CapacityWarning) == 1


def test_an_empty_frame_gives_an_empty_filter(small):
    assert build(small.coalesce(2).where("number < 0"), "text", 10) == BloomFilter(10)


def test_each_worker_loads_the_filter_once(spark, tmp_path):
    log = tmp_path / "loads"

    def load(data):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return BloomFilter.from_bytes(data)

    class Loader:
        def __reduce__(self):
            return load, (keys.to_bytes(),)

    # A broadcast uses plain pickle, which cannot send a local function.
    class Logged:
        def __reduce__(self):
            return pickle.loads, (cloudpickle.dumps(Loader()),)

    keys = BloomFilter(10, 1e-9)
    keys.add(5)
    kept = prefilter(spark.range(0, 6000, 1, 12), "id", spark.sparkContext.broadcast(Logged()))
    assert kept.collect() == [(5,)]
    loads = Counter(log.read_text().split())
    assert set(loads.values()) == {1}
    assert len(loads) < 12


@pytest.mark.parametrize("key", ["array(id)", "struct(id)", "collate(string(id), 'UTF8_LCASE')"])
def test_a_key_that_spark_compares_in_its_own_way_is_refused(spark, key):
    frame = spark.range(1).selectExpr(f"{key} as key")
    with pytest.raises(TypeError, match="not a key type"):
        build(frame, "key", 10)
    with pytest.raises(TypeError, match="not a key type"):
        prefilter(frame, "key", BloomFilter(10))


def test_a_null_is_skipped_though_python_could_add_it(spark):
    frame = spark.range(3).selectExpr("nullif(id, 1) as key")
    keys = build(frame, "key", 10, 1e-9)
    assert keys.kinds == {"integer"}
    keys.add(None)
    assert sorted(prefilter(frame, "key", keys).collect()) == [(0,), (2,)]


def test_a_filter_too_large_for_spark_is_refused_at_once(small):
    with pytest.raises(ValueError, match="at most 2000 MiB"):
        build(small, "number", 2_000_000_000)


def test_sparks_own_filter_has_the_same_bytes(spark, small):
    theirs = small._jdf.stat().bloomFilter("text", 2000, 0.01)
    stream = spark._jvm.java.io.ByteArrayOutputStream()
    theirs.writeTo(stream)
    ours = SparkFilter(2000, 0.01, key_type="text")
    ours.update(small.toArrow()["text"])
    assert ours.to_bytes() == stream.toByteArray()
