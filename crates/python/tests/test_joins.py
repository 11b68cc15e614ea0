"""The manual's recipes for thinning a join, against the same join without them."""

import datetime as dt
import itertools
from collections import Counter
from decimal import Decimal

import duckdb
import manual
import numpy as np
import polars as pl
import pytest

thin_polars, thin_duckdb = (manual.recipes()[name] for name in ["thin_polars", "thin_duckdb"])

NAN = float("nan")
NOON = dt.datetime(2024, 3, 10, 12)
TIMES = [NOON, NOON + dt.timedelta(microseconds=1), dt.datetime(1960, 1, 1)]
TEXTS = ["", "a", "A", "é", "5", "a text that is too long to be inlined"]
FRACTIONS = [Decimal("5"), Decimal("-0.1"), Decimal("0.25")]

POLARS_COLUMNS = [
    pl.Series("key", [*values, None], dtype)
    for dtype, values in [
        (pl.Boolean, [True, False]),
        (pl.Int8, [-128, 0, 5]),
        (pl.Int64, [-(2**63), 2**53 + 1, 5]),
        (pl.UInt64, [2**64 - 1, 2**53, 5]),
        (pl.Int128, [2**100, -1, 5]),
        (pl.Float32, [0.0, -0.0, NAN, -NAN, 0.1, 5.0]),
        (pl.Float64, [0.0, -0.0, NAN, -NAN, 0.1, 5.0, 2.0**53, float("inf")]),
        (pl.Decimal(10, 2), FRACTIONS),
        (pl.Decimal(38, 10), [*FRACTIONS, Decimal(10**27)]),
        (pl.String, TEXTS),
        (pl.Categorical, TEXTS),
        (pl.Enum(TEXTS), TEXTS),
        (pl.Binary, [b"", b"a", b"\xff\0"]),
        (pl.Date, [time.date() for time in TIMES]),
        (pl.Datetime("ms"), TIMES),
        (pl.Datetime("ns"), TIMES),
        (pl.Datetime("us", "America/New_York"), TIMES),
        (pl.Time, [time.time() for time in TIMES]),
        (pl.Duration("us"), [time - NOON for time in TIMES]),
        (pl.Struct({"a": pl.Int64, "b": pl.String}), [{"a": 1, "b": None}, {"a": None, "b": None}]),
    ]
]


def polars_matches(large, small, on, nulls_equal):
    joined = large.join(small.lazy(), on=on, nulls_equal=nulls_equal)
    return Counter(joined.select("row").collect()["row"])


@pytest.mark.parametrize("column", POLARS_COLUMNS, ids=lambda column: str(column.dtype)[:30])
@pytest.mark.parametrize("on", [["key"], ["part", "key"]], ids=" ".join)
def test_polars_keeps_the_rows_of_the_join(column, on):
    rows = column.to_frame().join(pl.DataFrame({"part": [1, None]}), how="cross")
    large = rows.with_row_index("row").lazy()
    # One key at a time, so that a filter which lost it has nothing else to answer with.
    for small in rows.iter_slices(1):
        thinned = thin_polars(large, small, on)
        for nulls_equal in (False, True):
            exact = polars_matches(large, small, on, nulls_equal)
            assert polars_matches(thinned, small, on, nulls_equal) == exact
        assert exact


def test_polars_refuses_sides_of_different_types():
    for ours, theirs in itertools.permutations(POLARS_COLUMNS, 2):
        with pytest.raises(TypeError, match="cast both sides"):
            thin_polars(ours.to_frame().lazy(), theirs.to_frame(), ["key"])


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("count", [0, 1000])
def test_polars_drops_most_other_rows_of_a_file(tmp_path, engine, count):
    keys = np.random.default_rng(1).permutation(100_000)
    pl.DataFrame({"key": keys}).write_parquet(tmp_path / "large", row_group_size=7000)
    small = pl.DataFrame({"key": np.arange(count)})
    kept = thin_polars(pl.scan_parquet(tmp_path / "large"), small, ["key"]).collect(engine=engine)
    assert set(small["key"]) <= set(kept["key"])
    assert len(kept) <= 3 * count


SQL_TEXTS = ["", "a", "A", "ä", "a\u0308", "5", "05", "a text that is too long to be inlined"]
SQL_TIMES = ["2024-03-10 12:00:00", "2024-03-10 12:00:00.000001", "1960-01-01", "infinity"]
SQL_COLUMNS = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": [-128, 0, 5],
    "BIGINT": [-(2**63), 2**53 + 1, 5],
    "UBIGINT": [2**64 - 1, 5],
    "HUGEINT": [2**126, 2**126 + 1, 5],
    "FLOAT": ["0.0", "-0.0", "nan", "-nan", "0.1"],
    "DOUBLE": ["0.0", "-0.0", "nan", "-nan", "0.1", 2**53],
    "DECIMAL(10, 2)": FRACTIONS,
    "DECIMAL(38, 10)": [*FRACTIONS, 10**27],
    "VARCHAR": SQL_TEXTS,
    "ENUM('a', 'A')": ["a", "A"],
    "BLOB": ["", "a", r"\xFF\x00"],
    "UUID": ["0" * 32, "f" * 32],
    "DATE": ["2024-03-10", "1960-01-01", "infinity"],
    "TIMESTAMP": SQL_TIMES,
    "TIMESTAMP_NS": SQL_TIMES,
    "TIMESTAMPTZ": [*SQL_TIMES, "2024-03-10 13:00:00+01"],
    "TIME": ["12:00:00", "00:00:00", "24:00:00"],
    "TIMETZ": ["12:00:00+01", "11:00:00+00"],
    "INTERVAL": ["1 month", "30 days", "720 hours", "1 day"],
    "INTEGER[]": ["[]", "[1, NULL]"],
}


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        yield connection


def create(db, name, sql_type, values):
    db.sql(f"CREATE OR REPLACE TABLE {name} (row INTEGER, key {sql_type}, part INTEGER)")
    rows = itertools.product([*(f"'{value}'" for value in values), "NULL"], ["1", "NULL"])
    listed = (f"({row}, {key}, {part})" for row, (key, part) in enumerate(rows))
    db.sql(f"INSERT INTO {name} VALUES {', '.join(listed)}")


def check_each_key(db, on):
    """Join `large` with each row of `candidates` alone, and return how many rows matched."""
    matched = 0
    for (row,) in db.sql("SELECT row FROM candidates WHERE part = 1 OR key IS NULL").fetchall():
        db.sql(f"CREATE OR REPLACE TABLE small AS FROM candidates WHERE row = {row}")
        thin_duckdb(db, "large", "small", on).create_view("thinned")
        for equals in ("=", "IS NOT DISTINCT FROM"):
            condition = " AND ".join(f"side.{part} {equals} small.{part}" for part in on)
            query = f"SELECT side.row FROM {{}} AS side JOIN small ON {condition} ORDER BY 1"
            exact = db.sql(query.format("large")).fetchall()
            assert db.sql(query.format("thinned")).fetchall() == exact
            matched += len(exact)
    return matched


@pytest.mark.parametrize("sql_type", SQL_COLUMNS)
@pytest.mark.parametrize("on", [["key"], ["part", "key"]], ids=" ".join)
def test_duckdb_keeps_the_rows_of_the_join(db, sql_type, on):
    for name in ("large", "candidates"):
        create(db, name, sql_type, SQL_COLUMNS[sql_type])
    assert check_each_key(db, on)


def test_duckdb_refuses_a_collation_on_either_side(db):
    collations = [name for (name,) in db.sql("PRAGMA collations").fetchall()]
    assert {"nocase", "noaccent", "nfc", "de"} <= set(collations)
    db.sql("CREATE TABLE plain (key VARCHAR)")
    for collation in collations:
        db.sql(f'CREATE OR REPLACE TABLE collated (key VARCHAR COLLATE "{collation}")')
        for large, small in itertools.permutations(["plain", "collated"]):
            with pytest.raises(TypeError, match=r"collated\.key may match text that differs"):
                thin_duckdb(db, large, small, ["key"])


@pytest.mark.parametrize(
    ("sql_type", "default"), [("VARCHAR", "nfc"), ("VARCHAR[]", ""), ("STRUCT(a VARCHAR)", "")]
)
def test_duckdb_refuses_a_default_collation_and_nested_text(db, sql_type, default):
    db.sql(f"SET default_collation = '{default}'; CREATE TABLE side (key {sql_type})")
    with pytest.raises(TypeError, match="may match text that differs"):
        thin_duckdb(db, "side", "side", ["key"])


def test_duckdb_refuses_sides_of_different_types(db):
    for index, (sql_type, values) in enumerate(SQL_COLUMNS.items()):
        create(db, f"side{index}", sql_type, values)
    for ours, theirs in itertools.permutations(range(len(SQL_COLUMNS)), 2):
        with pytest.raises(TypeError, match="cast both sides"):
            thin_duckdb(db, f"side{ours}", f"side{theirs}", ["key"])


@pytest.mark.parametrize("count", [0, 1000])
def test_duckdb_drops_most_other_rows(db, count):
    db.sql("CREATE TABLE large AS SELECT range AS key FROM range(300000)")
    db.sql(f"CREATE TABLE small AS SELECT range * 300 AS key FROM range({count})")
    kept = set(thin_duckdb(db, "large", "small", ["key"]).fetchall())
    assert set(db.table("small").fetchall()) <= kept
    assert len(kept) <= 6 * count
