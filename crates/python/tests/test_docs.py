"""The examples in the manual and the docstrings."""

import doctest
import re
from pathlib import Path

import bloomline

ROOT = Path(__file__).resolve().parents[3]
MANUAL = "".join((ROOT / page).read_text("utf-8") for page in ["README.md", "docs/python.md"])
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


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
