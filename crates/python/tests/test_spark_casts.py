"""Where a join casts its keys, `prefilter` keeps every row that it matches, or refuses."""

import pickle

import pytest

from bloomline import BloomFilter
from bloomline.spark import build, prefilter

KEPT, REFUSED = "kept", "refused"

DAY = "date_add(date'2024-03-01', int(id))"
# Every quarter of an hour, over the hour that New York's clocks skipped.
LOCAL = "timestamp_ntz'2024-03-10 00:00' + make_dt_interval(0, 0, int(id) * 15)"
LARGE = "4611686018427387905 + id * 4096"
TENTHS = "cast(id / 10 as decimal(10, 2))"

# Two sides that join, and the outcome with the first in the filter, then with the second.
JOINS = {
    "text and long": ("string(id)", "id", REFUSED, REFUSED),
    "text and date": (f"string({DAY})", DAY, REFUSED, REFUSED),
    "text and binary": ("string(id)", "binary(string(id))", KEPT, KEPT),
    "date and timestamp": (DAY, f"timestamp({DAY})", KEPT, KEPT),
    "date and local time": (DAY, f"cast({DAY} as timestamp_ntz)", KEPT, KEPT),
    "local time and timestamp": (LOCAL, f"timestamp({LOCAL})", KEPT, KEPT),
    "int and decimal": ("int(id)", "cast(id as decimal(10, 2))", KEPT, KEPT),
    "double and decimal": ("id / 10", TENTHS, KEPT, REFUSED),
    "double and large long": (f"double({LARGE})", LARGE, KEPT, KEPT),
}


def outcome(small, large, on, stored=lambda keys: keys):
    keys = stored(build(small, on, 40, 1e-6))
    try:
        kept = {row.id for row in prefilter(large, on, keys).select("id").collect()}
    except TypeError as error:
        return REFUSED if "cast" in str(error) or "trim" in str(error) else error
    joined = {row.id for row in large.join(small.drop("id"), on).select("id").collect()}
    assert len(joined) >= 20
    return KEPT if joined <= kept else f"{len(joined - kept)} rows lost"


def sides(spark, ours, theirs):
    return (
        spark.range(0, rows, 1, 1).selectExpr("id", f"{key} as key", "string(id % 2) as other")
        for key, rows in [(ours, 20), (theirs, 60)]
    )


def reloaded(keys):
    """The filter as a file holds it, with its kinds but not its columns' types."""
    return BloomFilter.from_bytes(keys.to_bytes())


@pytest.mark.parametrize("name", JOINS)
@pytest.mark.parametrize("on", ["key", ["other", "key"]], ids=["alone", "in a row"])
def test_a_join_that_casts(spark, name, on):
    first, second, *expected = JOINS[name]
    outcomes = [
        outcome(*sides(spark, *order), on, reloaded) for order in [(first, second), (second, first)]
    ]
    assert outcomes == expected


def test_the_other_forms_let_few_rows_through(spark):
    small, large = sides(spark, DAY, f"timestamp({DAY})")
    assert prefilter(large, "key", build(small, "key", 40, 1e-6)).count() == 20


def test_the_legacy_mode_compares_an_integer_with_a_float_as_floats(spark):
    integers = "16777217 + id * 4"
    spark.conf.set("spark.sql.ansi.enabled", "false")
    try:
        for order in (f"float({integers})", integers), (integers, f"float({integers})"):
            assert outcome(*sides(spark, *order), "key") == KEPT
    finally:
        spark.conf.unset("spark.sql.ansi.enabled")


def test_chars_of_two_widths(spark):
    for width in 3, 5:
        spark.sql(f"create table chars{width} (id long, key char({width})) using parquet")
        spark.sql(f"insert into chars{width} select id, string(id) from range(0, 30, 1, 1)")
    narrow, wide = spark.table("chars3"), spark.table("chars5")
    assert outcome(narrow, wide, "key") == outcome(wide, narrow, "key", reloaded) == KEPT
    with pytest.raises(TypeError, match="trim=True"):
        prefilter(wide, "key", build(narrow, "key", 30, trim=False))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["cast(id + 0.25 as decimal(38, 18))"], ["cast(id as decimal(38, 0))"]),
        (["id / 10", TENTHS], [TENTHS, "id / 10"]),
        (["id", "id", "string(id)", "id"], ["id", "id", "id", "string(id)"]),
        (["id", "id"], ["id", "id", "id"]),
    ],
    ids=["rounded decimals", "swapped numbers", "swapped late columns", "another count"],
)
def test_the_columns_that_built_a_filter_follow_it_through_copies(spark, ours, theirs):
    def frame(keys):
        named = spark.range(0, 20, 1, 1).selectExpr(*(f"{k} as k{n}" for n, k in enumerate(keys)))
        return named, named.columns

    keys = build(*frame(ours), 20)
    shared = spark.sparkContext.broadcast(keys)
    for copy in keys, keys.empty_like() | keys, pickle.loads(pickle.dumps(keys)), shared:
        with pytest.raises(TypeError, match=r"cast both sides|built on 2 columns"):
            prefilter(*frame(theirs), copy)


def test_a_declared_type_reads_a_column_of_text(spark):
    keys = BloomFilter(10, 1e-9, key_type="int64")
    keys.add(7)
    frame = spark.range(0, 10, 1, 1).selectExpr("string(id) as key")
    assert prefilter(frame, "key", keys).collect() == [("7",)]
