"""Runs code in an interpreter of its own."""

import subprocess
import sys
import textwrap


def run_alone(*parts, status=0, **options):
    code = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run([sys.executable, "-c", code], check=False, timeout=120, **options)
    assert done.returncode == status
