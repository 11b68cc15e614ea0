"""A filter from Rust, the command or Python answers alike in the other two."""

import json
import os
import subprocess
import sys

import pytest

from bloomline import BloomFilter

# scripts/check/python builds these.
RUST, COMMAND = os.environ.get("BLOOMLINE_RUST_PEER"), os.environ.get("BLOOMLINE_COMMAND")
pytestmark = pytest.mark.skipif(not (RUST and COMMAND), reason="run through scripts/check/python")

PYTHON = """
import sys
from bloomline import BloomFilter
verb, path = sys.argv[1:]
parse = {"int": int, "float": float, "text": str}
keys = [parse[kind](key) for kind, key in (line[:-1].split(" ", 1) for line in sys.stdin)]
if verb == "build":
    built = BloomFilter(len(keys), 0.01)
    built.update(set(keys))
    built.save(path)
else:
    print("".join("01"[hit] for hit in BloomFilter.load(path).contains_many(keys)))
"""

KEYS = {
    "int": [str((index - 3000) * 3**31) for index in range(6000)],
    "text": [f"clé {index} {'x' * (index % 70)}." for index in range(6000)],
}


def run(arguments, lines, **variables):
    text = "".join(f"{line}\n" for line in lines)
    env = {**os.environ, "PYTHONUTF8": "1", **variables}
    return subprocess.check_output(arguments, input=text, encoding="utf-8", env=env)


def rust(verb, path, kind, keys):
    return run([RUST, verb, path], [f"{kind} {key}" for key in keys]).strip()


def python(verb, path, kind, keys):
    lines, seed = [f"{kind} {key}" for key in keys], {"build": "1", "query": "random"}[verb]
    return run([sys.executable, "-c", PYTHON, verb, path], lines, PYTHONHASHSEED=seed).strip()


def command(verb, path, kind, keys):
    key_type = ["--type", {"int": "int64", "text": "text"}[kind]]
    if verb == "build":
        return run([COMMAND, "build", "-o", path, "-n", str(len(keys)), *key_type], keys)
    printed = set(run([COMMAND, "query", path, *key_type], keys).splitlines())
    return "".join("01"[key in printed] for key in keys)


@pytest.mark.parametrize("kind", KEYS)
def test_all_three_give_the_same_answers(kind, tmp_path):
    inserted, answers = KEYS[kind][::2], set()
    for builder in rust, command, python:
        path = tmp_path / builder.__name__
        builder("build", path, kind, inserted)
        answers |= {reader("query", path, kind, KEYS[kind]) for reader in (rust, command, python)}
    (shared,) = answers
    assert shared[::2] == "1" * len(inserted)
    assert 0 < shared[1::2].count("1") < 100


@pytest.mark.parametrize(
    ("kind", "keys"),
    [("int", [2**63, 2**64, -(2**100), 10**30]), ("float", [0.1, -0.0, 1e300, "inf", 5e-324])],
)
def test_rust_and_python_store_odd_numbers_alike(kind, keys, tmp_path):
    for builder in rust, python:
        builder("build", tmp_path / builder.__name__, kind, keys)
    assert (tmp_path / "rust").read_bytes() == (tmp_path / "python").read_bytes()


def test_a_text_rule_and_a_key_type_survive_python(tmp_path):
    path = tmp_path / "keys.bloom"
    run([COMMAND, "build", "-o", path, "-n", "100", "--ignore-case", "--trim"], [" Alice"])
    before = json.loads(run([COMMAND, "info", "--json", path], []))
    keys = BloomFilter.load(path)
    assert "ALICE " in keys
    keys.save(path)
    assert json.loads(run([COMMAND, "info", "--json", path], [])) == before
    keys.add("BOB ")
    keys.save(path)
    assert run([COMMAND, "query", path], ["bob"]) == "bob\n"
