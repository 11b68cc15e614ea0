"""The manual's examples, so that tests and benchmarks run the very code that it shows."""

import ast
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
TEXT = "".join((ROOT / page).read_text("utf-8") for page in ["README.md", "docs/python.md"])
EXAMPLES: list[str] = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)


def recipes() -> dict[str, Any]:
    """Return the functions that the examples define, without running the rest."""
    source = "".join(example for example in EXAMPLES if "spark." not in example)
    kept = (ast.Import, ast.ImportFrom, ast.FunctionDef)
    module = ast.Module([node for node in ast.parse(source).body if isinstance(node, kept)], [])
    names: dict[str, Any] = {}
    exec(compile(module, "manual", "exec"), names)
    return names
