import itertools

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import patmine
from patmine_intervals.space import IntervalSpace
from support.subgroup_oracle import TOY_TABLE, get_result_extents, tables

numeric_tables = tables(nominal=False).map(
    lambda table: {
        name: cells
        for name, cells in table.items()
        if name != "y" and any(cell is not None for cell in cells)
    }
)


def list_intervals(cells):
    """Return the rows of each interval of `cells`. The key None is the unbounded interval."""
    values = sorted(set(cells) - {None})
    covers = {
        (low, high): {
            row for row, cell in enumerate(cells) if cell is not None and low <= cell <= high
        }
        for low, high in itertools.combinations_with_replacement(values, 2)
    }
    covers = {ends: rows for ends, rows in covers.items() if len(rows) < len(cells)}
    return covers | {None: set(range(len(cells)))}


def is_within(inner, outer):
    return all(
        b is None or (a is not None and b[0] <= a[0] and a[1] <= b[1])
        for a, b in zip(inner, outer, strict=True)
    )


def enumerate_boxes(table, search, min_support, max_length):
    columns, classes = [list_intervals(cells) for cells in table.values()], {}
    for box in itertools.product(*columns):
        rows = set.intersection(*(covers[ends] for covers, ends in zip(columns, box, strict=True)))
        if len(rows) >= min_support:
            classes.setdefault(frozenset(rows), []).append(box)
    dominates = is_within if search == "cbo" else lambda other, box: is_within(box, other)
    return {
        box
        for boxes in classes.values()
        for box in boxes
        if not any(other != box and dominates(other, box) for other in boxes)
        and len(box) - box.count(None) <= (max_length or len(box))
    }


def mine_boxes(table, search, min_support, max_length=None):
    constraints = {"min_support": min_support, "max_length": max_length}
    recipe = {"language": "interval", "search": search, "constraints": constraints}
    result = patmine.run(recipe, table)
    get_result_extents(table, result)
    boxes = []
    for pattern in result:
        conditions = pattern.fields["conditions"]
        ends = (
            [condition["value"] for condition in conditions if condition["column"] == name]
            for name in table
        )
        boxes.append(tuple((values[0], values[-1]) if values else None for values in ends))
    assert len(set(boxes)) == len(boxes)
    return set(boxes)


@pytest.mark.parametrize("search", ["cbo", "generators"])
@given(numeric_tables, st.integers(1, 2), st.sampled_from([None, None, 1, 2]))
def test_boxes_match_their_definition(search, table, min_support, max_length):
    assume(table)
    expected = enumerate_boxes(table, search, min_support, max_length)
    assert mine_boxes(table, search, min_support, max_length) == expected


@given(numeric_tables, st.integers(1, 2), st.sampled_from([None, 1]))
def test_cbo_by_generic_meet_matches_brute_force(table, min_support, max_length):
    assume(table)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(IntervalSpace, "branching", lambda *_: None)
        actual = mine_boxes(table, "cbo", min_support, max_length)
    assert actual == enumerate_boxes(table, "cbo", min_support, max_length)


def test_box_counts_match_thesis_table_4_1():
    supports = [{"constraints.min_support": rows} for rows in range(7)]
    results = [patmine.run("intervals", TOY_TABLE, overrides=overrides) for overrides in supports]
    assert list(map(len, results)) == [40, 39, 33, 22, 12, 5, 1]
    assert (results[0][-1].description, results[0][-1].support) == ("a > 152", 0)
    assert not results[0].membership()[:, -1].any()


def test_single_row_yields_one_box():
    assert [pattern.description for pattern in patmine.run("intervals", {"x": [3.5]})] == [
        "all rows"
    ]


def test_table_without_numeric_column_raises_input_error():
    with pytest.raises(patmine.InputError, match="needs a numeric column"):
        patmine.run("intervals", {"colour": ["red", "blue"]})
