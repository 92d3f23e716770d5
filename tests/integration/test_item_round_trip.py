"""Items that look like spreadsheet formulas survive an export and an import."""

import csv
from pathlib import Path

import pytest

import patmine

ITEMS = ["-5% off", "=1+1", "+x", "@home", "'-quoted", "'tis", "tea"]


@pytest.mark.parametrize(
    ("output_format", "reader"),
    [
        ("baskets", "baskets"),
        ("baskets", None),
        ("cross-table", "cross-table"),
        ("cross-table", None),
    ],
)
def test_exported_items_are_escaped_and_read_back_unchanged(cli, output_format, reader):
    marks = ["XXXXXXX", "X.X.X.X", ".X.X.X."]
    lines = ["B", "", "3", str(len(ITEMS)), "", "-a", "=b", "c", *ITEMS, *marks]
    Path("in.cxt").write_text("\n".join(lines))
    flags = "--data=in.cxt", f"--format={output_format}", "--output=out.csv"
    assert cli("run", "context", *flags).status == 0
    cells = [cell for row in csv.reader(Path("out.csv").read_text().splitlines()) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    original = patmine.run("context", "in.cxt")
    imported = patmine.run("context", "out.csv", overrides={"data.reader": reader})
    assert get_items_by_row(imported) == get_items_by_row(original)


def get_items_by_row(result):
    return {row.fields["name"]: set(row.fields["items"]) for row in result}


def test_fimi_items_that_start_like_a_formula_read_back_unchanged(cli):
    rows = [[item, "zucchini"] for item in ITEMS]
    Path("in.csv").write_text(
        "basket,item\n" + "".join(f"{n},{i}\n" for n, row in enumerate(rows) for i in row)
    )
    assert cli("run", "context", "--data=in.csv", "--output=out.fimi").status == 0
    imported = patmine.run("context", "out.fimi")
    assert sorted(sorted(row.fields["items"]) for row in imported) == sorted(rows)
