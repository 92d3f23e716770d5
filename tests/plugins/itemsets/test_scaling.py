import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine

OPERATORS = {"==": operator.eq, "<=": operator.le, ">=": operator.ge, ">": operator.gt}


def get_scaled_rows(frame, **language):
    result = patmine.run({"search": "rows", "language": {"use": "itemset", **language}}, frame)
    return [pattern.fields["items"] for pattern in result]


@given(
    st.lists(st.none() | st.integers(-2, 9), min_size=1, max_size=12),
    st.sampled_from(
        [
            ("nominal", ["=="]),
            ("ordinal", ["<="]),
            ("reverse-ordinal", [">="]),
            ("interordinal", ["<=", ">="]),
        ]
    ),
)
def test_scales_follow_their_definitions(cells, case):
    scale, ops = case
    values = sorted(set(cells) - {None})
    assert get_scaled_rows({"x": cells}, scale=scale) == [
        [
            f"x {op.replace('==', '=')} {value}"
            for op in ops
            for value in values
            if cell is not None and OPERATORS[op](cell, value)
        ]
        for cell in cells
    ]


def test_auto_picks_a_scale_for_each_column():
    frame = {"age": list(range(10, 18)), "pet": ["cat", "dog"] * 4, "car": ["x", None] * 4}
    rows = get_scaled_rows(frame)
    assert rows[0] == ["age <= 11", "age <= 13", "age <= 15", "pet = cat", "car"]
    assert rows[5] == ["age <= 15", "age > 11", "age > 13", "pet = dog"]


def test_per_column_options_apply_to_their_column():
    frame = {"age": [20, 35, 60], "size": ["s", "l", "m"], "car": [1, 0, 0]}
    options = {"cuts": {"age": [50, 30]}, "order": {"size": ["s", "m", "l"]}}
    assert get_scaled_rows(frame, scales={"size": "ordinal", "car": "nominal"}, **options) == [
        ["age <= 30", "age <= 50", "size <= s", "size <= m", "size <= l", "car = 1"],
        ["age <= 50", "age > 30", "size <= l", "car = 0"],
        ["age > 30", "age > 50", "size <= m", "size <= l", "car = 0"],
    ]


def test_pattern_conditions_select_support_rows():
    frame = {"x": [1.5, 2, None, 7, 9, 11], "size": ["s", "l", "m", None, "s", "l"]}
    language = {"use": "itemset", "order": {"size": ["s", "m", "l"]}}
    operators = OPERATORS | {"in": lambda cell, values: cell in values}
    result = patmine.run({"search": "cbo", "language": language}, frame)
    assert len(result) > 10
    for pattern in result:
        rows = set(range(6))
        for condition in pattern.fields["conditions"]:
            cells, compare = frame[condition["column"]], operators[condition["op"]]
            rows = {
                row
                for row in rows
                if cells[row] is not None and compare(cells[row], condition["value"])
            }
        assert len(rows) == pattern.support


def test_name_column_is_scaled_only_when_configured():
    frame = {"animal": ["cat", "owl"], "fur": ["x", None]}
    assert get_scaled_rows(frame) == [["fur"], []]
    assert get_scaled_rows(frame, scales={"animal": "nominal"})[1] == ["animal = owl"]


@pytest.mark.parametrize(
    ("language", "message"),
    [
        ({"scale": "ordinal"}, "has no order"),
        ({"scale": "flag"}, "is not a flag"),
        ({"order": {"size": ["s"]}}, "lacks a value"),
        ({"scales": {"sise": "nominal"}}, "did you mean 'size'"),
        ({"scale": "nominal", "cuts": {"x": [1]}}, "takes no cuts"),
    ],
)
def test_inapplicable_scale_raises_input_error(language, message):
    with pytest.raises(patmine.InputError, match=message):
        get_scaled_rows({"x": [3, 4], "size": ["s", "l"]}, **language)


def test_scale_over_incidence_limit_raises_input_error():
    with pytest.raises(patmine.InputError, match="100,000,000 incidences"):
        get_scaled_rows({"x": list(range(11_000))}, scale="interordinal")
