"""Draws the plots and writes the tables of figures, from the CSV files in results/.

A page asks for a table with the lines `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re

import plots
import tpch
from contests import CONTESTS
from data import RESULTS
from tables import details, named_tables

PAGES = ("README.md", "docs/benchmarks.md")
MARKED = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)

PREFACE = """# Ratios, with both sides' figures

Each ratio is the other side's time over bloomline's, from one run. It is bold where it is under its
goal, or under 1 where it has none. [Benchmarks](../docs/benchmarks.md) gives the method and
the machines: the section for AVX2 alone is from a Zen 3, and the others are from a Zen 5.
`scripts/bench/record report` writes this page.
"""


def main() -> None:
    plots.draw_all()
    tpch.plot()
    sections = (f"\n## {title}\n\n{details(ratios())}" for title, ratios in CONTESTS.values())
    (RESULTS / "ratios.md").write_text(PREFACE + "".join(sections))
    tables = named_tables()
    for page in (RESULTS.parent / name for name in PAGES):
        page.write_text(MARKED.sub(lambda at: at[1] + tables[at[2]] + at[3], page.read_text()))


main()
