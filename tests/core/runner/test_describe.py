import json
import shlex
from pathlib import Path

import pytest

import patmine

TABLE = "row no;size;day;colour;left;copy\n" + "".join(
    f"{n};{'NA' if n == 3 else f'{n % 7},5'};{n % 28 + 1}.01.2024;{'red' if n % 3 else 'blue'};"
    f"{'no' if n % 4 else 'yes'};{int(n % 4 == 0)}\n"
    for n in range(60)
)


@pytest.fixture
def describe(cli):
    def describe(*arguments, table=TABLE):
        Path("t.csv").write_text(table)
        return cli("describe", "t.csv", *arguments)

    return describe


def parse_columns(outcome):
    assert outcome.status == 0, outcome.err
    return {column.pop("name"): column for column in json.loads(outcome.out)["columns"]}


def test_json_format_reports_type_range_and_role_of_each_column(describe):
    summaries = parse_columns(describe("--format", "json", "--target", "left=yes"))
    assert summaries["size"] == {
        "type": "numeric", "missing": 1, "distinct": 7, "min": 0.5, "max": 6.5, "role": "mined",
    }  # fmt: skip
    assert (summaries["day"]["min"], summaries["day"]["max"]) == ("2024-01-01", "2024-01-28")
    assert summaries["colour"]["commonest"][0] == {"value": "red", "rows": 40}
    assert (summaries["row no"]["role"], summaries["row no"]["reason"]) == (
        "left out",
        "row numbers",
    )
    assert summaries["left"]["role"] == "target"
    assert [name for name in summaries if "leak" in summaries[name]] == ["copy"]


def test_printed_override_includes_dropped_column(describe):
    lines = describe().out.splitlines()
    assert max(map(len, lines)) <= 80
    hint = next(line for line in lines if line.startswith("To mine")).split(":")[1]
    assert (
        parse_columns(describe("--format", "json", *shlex.split(hint)))["row no"]["role"] == "mined"
    )


def test_reader_option_without_reader_name_is_applied(describe):
    summaries = parse_columns(describe("--format", "json", "--set", "data.reader.skip_lines=[2]"))
    assert summaries["row no"]["min"] == 1
    assert "did you mean 'skip_lines'" in describe("--set", "data.reader.skip_line=[2]").err


def test_control_characters_in_data_are_escaped(describe):
    outcome = describe(table='a\x1b[2J,"b\nc",k\x07\n' + "x\x1b]0;t\x07,\u202ey,1\nz,w,1\n")
    assert outcome.status == 0
    assert "a\\x1b[2J" in outcome.out
    assert (outcome.out + outcome.err).replace("\n", "").isprintable()


def test_describe_function_returns_overview_of_mapping():
    summaries = patmine.describe({"x": [1, 5, None], "none": [None] * 3})
    assert summaries.rows == 3
    assert [column["role"] for column in summaries.columns] == ["mined", "left out"]
    assert "1 to 5" in repr(summaries)
