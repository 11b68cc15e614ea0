"""Files of format version 1, as that release's command and package wrote them."""

import pyarrow as pa
import pytest
from interfaces import INTERFACES, SHELL, needs_peers
from version1.make import DIGESTS, FOLDER, NESTED, NUMBERS, UUIDS, WORDS

from bloomline import BloomFilter

# Each file's declared type, and its keys.
FILES = {
    "text": ("text", [WORDS, NUMBERS]),
    "int64": ("int64", [NUMBERS, WORDS, [str(number) for number in NUMBERS]]),
    "hex": ("hex", [DIGESTS, [digest.hex() for digest in DIGESTS]]),
    "growing": (None, [NUMBERS, WORDS]),
    "rule": (None, [UUIDS, [f" {word.upper()}" for word in WORDS]]),
    "nested": (None, [NESTED]),
}


def as_arrow(keys):
    if keys is NESTED:
        return pa.array([{"a": a, "b": {"c": c, "d": d}} for a, (c, d) in keys])
    return pa.array([key.bytes for key in keys], pa.uuid()) if keys is UUIDS else pa.array(keys)


@pytest.mark.parametrize("name", FILES)
def test_a_file_opens_whole_takes_keys_and_is_saved_again(name):
    key_type, batches = FILES[name]
    keys = BloomFilter.load(FOLDER / f"{name}.bloom")
    assert (keys.key_type, keys.kinds, keys.metadata) == (key_type, {"unknown"}, b"")
    keys.update([-1, "not a number", ("new", (1, 2))])
    for loaded in keys, BloomFilter.from_bytes(keys.to_bytes()):
        assert all(loaded.contains_many([-1, "not a number", ("new", (1, 2))]))
        for batch in batches:
            assert all(key in loaded for key in batch)
            assert all(loaded.contains_many(batch))
            assert loaded.contains_many(as_arrow(batch)).all()
            assert not any(loaded.add_many(batch))


@pytest.mark.parametrize("name", ["text", "int64", "hex", "nested"])
def test_a_file_merges_with_a_new_filter(name):
    key_type, batches = FILES[name]
    old, new = BloomFilter.load(FOLDER / f"{name}.bloom"), BloomFilter(500, key_type=key_type)
    new.add("1234")
    for merged in old | new, new | old, old.empty_like() | old | new:
        assert "1234" in merged
        assert all(key in merged for batch in batches for key in batch)


@needs_peers
@pytest.mark.parametrize("interface", INTERFACES, ids=lambda interface: interface.name)
@pytest.mark.parametrize(
    ("name", "kind", "keys"),
    [
        ("text", "text", WORDS),
        ("text", "int64", NUMBERS),
        ("int64", "text", WORDS),
        ("int64", "int64", NUMBERS),
        ("hex", "text", [digest.hex() for digest in DIGESTS]),
        ("growing", "text", WORDS),
        ("growing", "int64", NUMBERS),
        ("rule", "text", WORDS),
        ("rule", "uuid", UUIDS),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_every_interface_finds_its_keys(interface, name, kind, keys):
    # The file does not say that it holds UUIDs.
    options = ["--type", "hex"] if (interface, kind) == (SHELL, "uuid") else []
    assert all(interface.query(FOLDER / f"{name}.bloom", kind, keys, *options))
