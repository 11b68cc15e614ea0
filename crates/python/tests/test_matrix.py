"""A key that any interface added is found through every other, or the call is refused."""

import functools
import json

import pytest
from interfaces import (
    COMMAND,
    INTERFACES,
    KINDS,
    LIBRARIES,
    RUST,
    SHELL,
    Refused,
    needs_peers,
    run,
)

from bloomline import BloomFilter

pytestmark = needs_peers

HELD, ABSENT, RATE = 2000, 10_000, 0.01
FOUND, REFUSED = "all found", "refused"

NUMBERS = {"int32", "int64", "float32", "float64", "decimal", "bool"}
# The kinds that each declared type takes, besides text that spells one of its keys.
ACCEPTED = {
    "text": {"bytes"},
    "int32": NUMBERS,
    "int64": NUMBERS,
    "hex": {"bytes", "uuid"},
    "time": {"date", "instant"},
    "ip": {"address"},
    "domain": set(),
}


@functools.cache
def keys_of(kind):
    """Return the keys that are added, and others of the kind, from between and beyond them."""
    if kind == "bool":
        return [True, False], []
    keys = list(map(KINDS[kind].value, range(HELD + ABSENT)))
    return keys[: 2 * HELD : 2], keys[1 : 2 * HELD : 2] + keys[2 * HELD :]


def probe(interface, path, kind, as_text=False, options=()):
    """Return a cell of the matrix: its outcome, and the absent keys that passed."""
    held, absent = keys_of(kind)
    keys = held + absent
    if as_text:
        kind, keys = "text", list(map(KINDS[kind].text, keys))
    try:
        found = interface.query(path, kind, keys, *options)
    except Refused:
        return REFUSED, None
    missed = found[: len(held)].count(False)
    return (f"{missed} missed" if missed else FOUND), tuple(found[len(held) :])


def check(cells, refused=()):
    """Check each cell's outcome, and that those which answer share one set of false positives."""
    outcomes = {name: outcome for name, (outcome, _) in cells.items()}
    assert outcomes == {name: REFUSED if name in refused else FOUND for name in cells}
    (passed,) = {passed for _, passed in cells.values() if passed is not None}
    if passed:
        assert 0.6 * RATE < sum(passed) / len(passed) < 1.35 * RATE


def cases(builders, is_wanted=lambda kind: True):
    return [
        pytest.param(builder, kind, id=f"{builder.name}-{kind}")
        for builder in builders
        for kind in KINDS
        if builder.has(kind) and is_wanted(kind)
    ]


def by_value(path, kind):
    return {each.name: probe(each, path, kind) for each in INTERFACES if each.has(kind)}


def by_text(path, kind):
    return {f"{each.name} text": probe(each, path, kind, as_text=True) for each in LIBRARIES}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "keys.bloom"


@pytest.mark.parametrize(("builder", "kind"), cases(LIBRARIES))
def test_a_filter_with_no_declared_type(builder, kind, path):
    builder.build(path, kind, keys_of(kind)[0])
    cells = by_value(path, kind)
    if kind == "bytes":
        # A line could be the bytes themselves, or spell them.
        cells["command hex"] = probe(SHELL, path, kind, options=["--type", "hex"])
    check(cells, refused={"command"} if kind == "bytes" else ())


@pytest.mark.parametrize(("builder", "kind"), cases(LIBRARIES, lambda kind: not SHELL.has(kind)))
def test_the_command_refuses_a_filter_of_keys_that_no_line_spells(builder, kind, path):
    builder.build(path, kind, keys_of(kind)[0])
    with pytest.raises(Refused):
        SHELL.query(path, "text", ["1"])


@pytest.mark.parametrize(("builder", "kind"), cases(INTERFACES, lambda kind: KINDS[kind].key_type))
def test_a_filter_with_a_declared_type(builder, kind, path):
    builder.build(path, kind, keys_of(kind)[0], KINDS[kind].key_type)
    check(by_value(path, kind) | by_text(path, kind))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if KINDS[kind].key_type])
@pytest.mark.parametrize("builder", LIBRARIES, ids=lambda builder: builder.name)
def test_text_that_a_library_adds_to_a_declared_type(builder, kind, path):
    lines = list(map(KINDS[kind].text, keys_of(kind)[0]))
    builder.build(path, "text", lines, KINDS[kind].key_type)
    check(by_value(path, kind) | by_text(path, kind))


# To a text filter, bytes are text as they stand, so a digest is not the line that spells it.
@pytest.mark.parametrize(("builder", "kind"), cases([SHELL], lambda kind: kind != "bytes"))
def test_the_command_with_no_type_declares_text(builder, kind, path):
    builder.build(path, kind, keys_of(kind)[0])
    refused = () if kind in {"text", "domain"} else {each.name for each in LIBRARIES}
    check(by_value(path, kind) | by_text(path, kind), refused)


@pytest.mark.parametrize("key_type", ACCEPTED)
@pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library.name)
def test_each_declared_type_takes_its_own_kinds_and_refuses_the_rest(library, key_type, path):
    def outcome(kind):
        keys = keys_of(kind)[0][:20]
        try:
            library.build(path, kind, keys, key_type)
        except Refused:
            BloomFilter(10, key_type=key_type).save(path)
            with pytest.raises(Refused, match=key_type):
                library.query(path, kind, keys)
            return REFUSED
        return FOUND if all(library.query(path, kind, keys)) else "missed"

    kinds = [kind for kind in KINDS if library.has(kind) and kind not in {"text", "domain"}]
    expected = {kind: FOUND if kind in ACCEPTED[key_type] else REFUSED for kind in kinds}
    assert {kind: outcome(kind) for kind in kinds} == expected


@pytest.mark.parametrize(
    ("kind", "parse", "lines"),
    [
        ("int128", int, [2**63, 2**64, -(2**100), 10**30]),
        ("float64", float, [0.1, -0.0, 1e300, "inf", "nan", 5e-324]),
    ],
)
def test_rust_and_python_store_odd_numbers_alike(kind, parse, lines, path):
    run([RUST, "rust", "build", path, kind], lines)
    keys = BloomFilter(len(lines), 0.01)
    keys.update(map(parse, lines))
    assert path.read_bytes() == keys.to_bytes()


def test_a_text_rule_and_a_key_type_survive_python(path):
    run([COMMAND, "build", "-o", path, "-n", "100", "--ignore-case", "--trim"], [" Alice"])
    before = json.loads(run([COMMAND, "info", "--json", path]))
    keys = BloomFilter.load(path)
    assert "ALICE " in keys
    keys.save(path)
    assert json.loads(run([COMMAND, "info", "--json", path])) == before
    keys.add("BOB ")
    keys.metadata = b"from Python"
    keys.save(path)
    assert BloomFilter.load(path).key_type == "text"
    assert run([COMMAND, "query", path], ["bob"]) == "bob\n"


def test_shards_from_the_command_and_from_python_merge(path):
    SHELL.build(path, "int64", range(500), "int64")
    theirs, ours = BloomFilter.load(path), BloomFilter(500, 0.01)
    ours.update(range(400, 500))
    for merged in ours | theirs, theirs | ours:
        assert merged.key_type == "int64"
        assert all(merged.contains_many(map(str, range(500))))
