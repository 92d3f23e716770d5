import json
from pathlib import Path

import pytest
import yaml


@pytest.fixture
def table(cli):
    rows = (
        f"{n % 7},{'yes' if n % 7 > 4 else 'n=o'},{'>=50' if n % 2 else '<50'}" for n in range(40)
    )
    Path("t.csv").write_text("\n".join(["x,a=b,pay", *rows]))
    return "t.csv"


@pytest.mark.parametrize(
    ("target", "column", "value"),
    [("a=b", "a=b", None), ("A=b=n=o", "A=b", "n=o"), ("pay=>=50", "pay", ">=50")],
)
def test_target_argument_is_split_after_column_name(cli, table, target, column, value):
    printed = yaml.safe_load(cli("discover", table, "--target", target, "--print-recipe").out)
    assert (printed["target"]["column"], printed["target"]["value"]) == (column, value)
    described = json.loads(cli("describe", table, "--target", target, "--format=json").out)
    assert [summary["name"] for summary in described["columns"] if summary["role"] == "target"] == [
        column.lower()
    ]


def test_discover_accepts_target_name_with_equals_sign(cli, table):
    outcome = cli("discover", table, "--target=a=b=yes", "--seconds=0.2", "--output=o.json")
    assert outcome.status == 0
    assert json.loads(Path("o.json").read_text())["patterns"][0]["description"] == "x >= 5"
    assert "unknown column 'z'" in cli("discover", table, "--target=z=b").err


def test_describe_appends_utc_suffix_to_zoned_timestamps(cli):
    Path("t.csv").write_text("z,t\n2024-01-01T01:00+01:00,2024-01-01\n2024-01-02T10:30Z,2024-01-02")
    zoned, naive = json.loads(cli("describe", "t.csv", "--format=json").out)["columns"]
    assert (zoned["min"], zoned["max"]) == ("2024-01-01T00:00Z", "2024-01-02T10:30Z")
    assert naive["min"] == "2024-01-01"


def test_plugins_command_filters_by_kind_and_name(cli):
    components = json.loads(cli("plugins", "writer", "csv", "--format=json").out)["components"]
    assert [(entry["kind"], entry["name"]) for entry in components] == [("writer", "csv")]
    assert "did you mean 'writer" in cli("plugins", "writter").err
