"""Drives python-bitcoinlib and DuckDB, with the `make` and `probe` commands of Peer.java.

make  bip37 bytes CAPACITY RATE KEYS FILTER
probe bip37 bytes FILTER PROBES
probe duckdb TYPE PARQUET_FILE PROBES      asks the filter of the column `key`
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
            print_answers(duckdb_may_contain(path, key) for key in read_keys(key_type, probes))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
