"""The examples in the manual and the docstrings."""

import doctest

from manual import EXAMPLES

import bloomline


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, names = [example for example in EXAMPLES if "spark." not in example], {}
    assert examples
    for example in examples:
        exec(example, names)


def test_the_manual_on_spark(spark):
    (example,) = (example for example in EXAMPLES if "spark." in example)
    exec(example, {"spark": spark})


def test_the_docstrings():
    failed, attempted = doctest.testmod(bloomline)
    assert attempted > failed == 0
