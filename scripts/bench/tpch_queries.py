"""Prints TPC-H's 22 queries as a SQL file, from the templates in the `tpchgen` crate.

usage: tpch_queries.py SCALE
"""

import json
import re
import subprocess
import sys
from pathlib import Path

# The specification's validation parameters. That of query 11 depends on the scale.
PARAMETERS = {
    1: "90",
    2: "15|BRASS|EUROPE",
    3: "BUILDING|1995-03-15",
    4: "1993-07-01",
    5: "ASIA|1994-01-01",
    6: "1994-01-01|0.06|24",
    7: "FRANCE|GERMANY",
    8: "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    9: "green",
    10: "1993-10-01",
    11: "GERMANY|0.0001 / {scale}",
    12: "MAIL|SHIP|1994-01-01",
    13: "special|requests",
    14: "1995-09-01",
    15: "1996-01-01",
    16: "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    17: "Brand#23|MED BOX",
    18: "300",
    19: "Brand#12|Brand#23|Brand#34|1|10|20",
    20: "forest|1994-01-01|CANADA",
    21: "SAUDI ARABIA",
    22: "13|31|23|29|30|18|17",
}
ROW_LIMITS = {2: 100, 3: 10, 10: 20, 18: 100, 21: 100}


def templates() -> list[str]:
    metadata = subprocess.check_output(["cargo", "metadata", "--format-version=1", "--locked"])
    (manifest,) = (
        package["manifest_path"]
        for package in json.loads(metadata)["packages"]
        if package["name"] == "tpchgen"
    )
    source = Path(manifest).with_name("src") / "q_and_a/queries.rs"
    return re.findall(r'r#"(.*?)"#', source.read_text(), re.DOTALL)


def query(number: int, template: str, scale: str) -> str:
    values = PARAMETERS[number].format(scale=scale).split("|")
    text = re.sub(r":(\d+)", lambda match: values[int(match[1]) - 1], " ".join(template.split()))
    text = text.replace("day (3)", "day").replace("revenue:s", "revenue")
    # Query 15's view becomes a `WITH` clause, so that each query is one statement.
    text = re.sub(r"create view (.*? as) (.*?); (.*;) drop view .*", r"with \1 (\2) \3", text)
    limit = f" limit {ROW_LIMITS[number]}" if number in ROW_LIMITS else ""
    return f"{text.removesuffix(';')}{limit};"


if __name__ == "__main__":
    for number, template in enumerate(templates(), 1):
        print(query(number, template, sys.argv[1]))
