"""Every language excludes a first column of row IDs by the same rule."""

import logging

import pytest

import patmine

TABLE = {"id": [3, 1, 2, 4], "a": [1.5, 2.5, 2.5, 4.5], "b": [7.5, 5.5, 6.5, 5.5]}
EXPECTED_MESSAGE = "column 'id' names the rows; list it in data.columns to mine it"


@pytest.mark.parametrize("recipe", ["intervals", "polygons", "gradual", "concepts", "trimax"])
def test_ids_are_mined_only_on_request(recipe, caplog):
    caplog.set_level(logging.INFO, "patmine")

    def mine_supports(table, **overrides):
        caplog.clear()
        return [p.support for p in patmine.run(recipe, table, overrides=overrides)]

    without_ids = mine_supports({"a": TABLE["a"], "b": TABLE["b"]})
    as_numbers = mine_supports({"c": TABLE["id"], "a": TABLE["a"], "b": TABLE["b"]})
    assert without_ids != as_numbers
    assert (mine_supports(TABLE), EXPECTED_MESSAGE in caplog.text) == (without_ids, True)
    requested = mine_supports(TABLE, **{"data.columns": list(TABLE)})
    assert (requested, EXPECTED_MESSAGE in caplog.text) == (as_numbers, False)


def test_listed_names_still_name_the_rows_of_a_context():
    table = {"name": ["ant", "bee"], "flies": [0, 1], "digs": [1, 0]}
    result = patmine.run("concepts", table, overrides={"data.columns": ["name", "flies"]})
    assert {"items": ["flies"], "extent": ["bee"]}.items() <= result[1].fields.items()


def test_ids_as_only_numeric_column_are_rejected_by_name():
    with pytest.raises(patmine.InputError, match="numeric column beside the row ids 'id'"):
        patmine.run("intervals", {"id": [1, 2, 3], "colour": ["red", "red", "blue"]})
