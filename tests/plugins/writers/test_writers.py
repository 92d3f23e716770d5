import csv
import io
import json

import polars as pl

from support.subgroup_oracle import run_search


def test_all_formats_contain_the_same_patterns(cli):
    for suffix in ("json", "csv", "parquet", "txt"):
        outcome = cli("run", "mcts4dm", "--set=budget.iterations=300", "--output", f"o.{suffix}")
        assert (outcome.status, outcome.out) == (0, "")
    with open("o.json") as stored, open("o.txt") as table:  # noqa: PTH123
        expected = [
            (p["description"], p["support"], p["quality"]) for p in json.load(stored)["patterns"]
        ]
        assert expected[0][0] in table.read()
    for frame in (pl.read_csv("o.csv"), pl.read_parquet("o.parquet")):
        assert frame.select("description", "support", "quality").rows() == expected


def test_csv_escapes_a_spreadsheet_formula():
    result = run_search({"=cmd()": ["a", "b"], "y": [1, 0]})
    assert next(csv.DictReader(io.StringIO(result.to_csv())))["description"] == "'=cmd() = a"


def test_table_escapes_control_characters():
    output = str(run_search({"x": ["\x1b[2J", "b"], "y": [1, 0]}))
    assert "x = \\x1b[2J" in output
    assert "\x1b" not in output
