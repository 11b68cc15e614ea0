"""Drives python-bitcoinlib and DuckDB, with the `make` and `probe` commands of Peer.java.

make  bip37 bytes CAPACITY RATE KEYS FILTER
probe bip37 bytes FILTER PROBES
probe duckdb TYPE FILTER PROBES
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
from bitcoin.bloom import CBloomFilter

TWEAK = 0x80000001
PARSERS: dict[str, Callable[[str], object]] = {
    "int": int,
    "long": int,
    "string": str,
    "bytes": bytes.fromhex,
}


def read_keys(key_type: str, path: str) -> Iterable[object]:
    return map(PARSERS[key_type], Path(path).read_text("utf-8").split("\n")[:-1])


def thrift_integer(value: int) -> bytes:
    """A number that is not negative, in the compact protocol."""
    value *= 2
    *first, last = (value >> shift & 127 for shift in range(0, value.bit_length() or 1, 7))
    return bytes([*(group | 128 for group in first), last])


def parquet_file_around(filter_path: str, sample_key: object, key_type: str) -> str:
    """Writes a file of one column, `key`, whose footer points at that filter."""
    path = Path(filter_path).with_suffix(".parquet")
    sql_type = {"int": "INTEGER", "long": "BIGINT", "string": "VARCHAR", "bytes": "BLOB"}[key_type]
    # DuckDB writes a filter only for a column that repeats its values.
    rows = f"SELECT $1::{sql_type} AS key FROM range(1000)"
    duckdb.execute(f"COPY ({rows}) TO $2 (FORMAT parquet)", [sample_key, str(path)])
    query = "SELECT bloom_filter_offset, bloom_filter_length FROM parquet_metadata(?)"
    [(offset, length)] = duckdb.execute(query, [str(path)]).fetchall()

    def fields(offset: int, length: int) -> bytes:
        return thrift_integer(offset) + b"\x15" + thrift_integer(length)

    # A reader sees only the last footer.
    file, ours = path.read_bytes(), Path(filter_path).read_bytes()
    footer = file[-8 - int.from_bytes(file[-8:-4], "little") : -8]
    before, after = footer.split(fields(offset, length))
    footer = before + fields(len(file), len(ours)) + after
    path.write_bytes(file + ours + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    return str(path)


def duckdb_may_contain(path: str, key: object) -> bool:
    query = "FROM parquet_bloom_probe(?, 'key', ?) WHERE NOT bloom_filter_excludes"
    return bool(duckdb.execute(query, [path, key]).fetchall())


def print_answers(answers: Iterable[bool]) -> None:
    print("".join(str(int(answer)) for answer in answers), end="")


def main() -> None:
    match sys.argv[1:]:
        case ["make", "bip37", "bytes", capacity, rate, keys, path]:
            bloom = CBloomFilter(int(capacity), float(rate), TWEAK, CBloomFilter.UPDATE_ALL)
            for key in read_keys("bytes", keys):
                bloom.insert(key)
            Path(path).write_bytes(bloom.serialize())
        case ["probe", "bip37", "bytes", path, probes]:
            bloom = CBloomFilter.deserialize(Path(path).read_bytes())
            if not bloom.IsWithinSizeConstraints():
                sys.exit("the filter is past BIP37's limits")
            print_answers(map(bloom.contains, read_keys("bytes", probes)))
        case ["probe", "duckdb", key_type, path, probes]:
            asked = list(read_keys(key_type, probes))
            path = parquet_file_around(path, asked[0], key_type)
            print_answers(duckdb_may_contain(path, key) for key in asked)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
