"""`apply` replays the stored cleaning, so a row's membership does not depend on its batch."""

import json
from pathlib import Path

import pandas as pd
import pytest

import patmine
from patmine import InputError

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def mine_file(tmp_path):
    """Mine a file in which the `positives` cells have y = 1, and return the reloaded result."""

    def mine_file(positives, negatives, separator=",", other="k", **reader):
        rows = [(cell, other, "1") for cell in positives] + [
            (cell, other, "0") for cell in negatives
        ]
        lines = map(separator.join, [("x", "other", "y"), *rows * 3])
        (path := tmp_path / "mined.csv").write_text("\n".join(lines))
        recipe = {
            "data": {"reader": {"use": "csv", **reader}},
            "target": {"column": "y", "value": "1"},
            "measure": "wracc",
            "search": "beam",
            "filters": [{"use": "top", "k": 1}],
        }
        patmine.run(recipe, path).save(tmp_path / "result.json")
        return patmine.load(tmp_path / "result.json")

    return mine_file


@pytest.fixture
def apply_to_file(tmp_path):
    def apply_to_file(result, cells, **options):
        (path := tmp_path / "new.csv").write_text(
            "x,n\n" + "".join(f'"{cell}",1\n' for cell in cells)
        )
        return result.apply(path, **options)[:, 0].astype(int).tolist()

    return apply_to_file


@pytest.mark.parametrize(
    ("positives", "negatives", "settings", "cells", "expected"),
    [
        (
            ["1.500", "2.000"],
            ["1.499"],
            {"separator": ";", "other": "0,5"},
            "1.500|2.500|900",
            "110",
        ),
        (["2.5", "3"], ["2.25"], {}, "1.500|1,500|NA", "010"),
        (["$20", "$30"], ["$19"], {}, "$25|25|$3", "110"),
        (["yes", "yes", "Yes"], ["no", "maybe"], {}, "yes|Yes| YES|no", "1110"),
        (["Aa"], ["aa", "AA"], {}, "Aa|aa", "10"),
        (["true"], ["false", "maybe"], {}, "true|false", "10"),
        (
            ["25/03/2024", "26/03/2024"],
            ["24/03/2024"],
            {},
            "01/04/2024|04/01/2024|2024-04-01",
            "101",
        ),
        (["11/30/85", "1/19/99"], ["3/14/52", "11/29/85"], {}, "3/14/55|1/2/03|1/2/90", "011"),
        (["", "NA"], ["1", "2"], {}, "NA|?|3", "110"),
        (["5", "6"], ["4", "999"], {"missing": ["999"]}, "999|7", "01"),
    ],
)
def test_row_membership_is_independent_of_batch(
    mine_file, apply_to_file, positives, negatives, settings, cells, expected
):
    result, cells = mine_file(positives, negatives, **settings), cells.split("|")
    expected = list(map(int, expected))
    assert apply_to_file(result, cells) == expected
    assert result.apply(pd.DataFrame({"x": cells}))[:, 0].tolist() == expected
    assert [apply_to_file(result, [cell])[0] for cell in cells] == expected


def test_blank_line_in_one_column_file_is_a_row(mine_file, tmp_path):
    (path := tmp_path / "new.csv").write_text("x\n25\n\n70\n30\n")
    assert mine_file(["50", "60"], ["49"]).apply(path)[:, 0].tolist() == [False, False, True, False]


def test_declared_marker_is_missing_in_numeric_frame(mine_file):
    result = mine_file(["5", "6"], ["4", "999"], missing=["999"])
    assert result.apply({"x": [999, 7]})[:, 0].tolist() == [False, True]


def test_ambiguous_cell_raises_unless_reader_option_is_set(mine_file, apply_to_file):
    result = mine_file(["2024-03-25", "2024-03-26"], ["2024-03-24"])
    with pytest.raises(InputError, match=r"'01/04/2024'.*date_order"):
        apply_to_file(result, ["26/03/2024", "01/04/2024"])
    assert apply_to_file(result, ["01/04/2024"], date_order="dmy") == [1]
    result = mine_file(["1500"], ["1499"], separator=";")
    with pytest.raises(InputError, match=r"'1\.500'.*decimal"):
        apply_to_file(result, ["1.500"])
    assert apply_to_file(result, ["1.500"], decimal=",") == [1]


def test_cell_with_different_unit_is_rejected(mine_file, apply_to_file):
    with pytest.raises(InputError, match="'500 g' in column 'x' is not a number"):
        apply_to_file(mine_file(["3 kg"], ["2 kg"]), ["500 g"])


def test_result_of_release_0_2_0_opens_and_applies():
    result, path = patmine.load(STORED / "result-0.2.0.json"), STORED / "result-0.2.0.csv"
    assert result[0].cleaning is None
    assert (result.apply(path) == result.membership()).all()
    df = pd.read_csv(path)
    assert [len(df[p.to_pandas()]) for p in result] == [p.support for p in result]


@pytest.mark.parametrize("fields", [{"decimal": "'); --"}, {"missing_cells": [1]}, {"other": 1}, 5])
def test_damaged_cleaning_raises_input_error(mine_file, tmp_path, fields):
    document = json.loads(mine_file(["2"], ["1"]).to_json())
    document["cleaning"]["columns"]["x"] = fields
    (path := tmp_path / "damaged.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        patmine.load(path)


def test_negative_zero_bound_is_printed_as_zero():
    result = patmine.run("intervals", {"x": [-0.0, 1.5]}, overrides={"constraints.min_support": 1})
    assert "x = 0" in [pattern.description for pattern in result]
    assert "-0" not in json.dumps([pattern.to_dict() for pattern in result])
