import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patmine_tables.rounding import find_roundest_value
from support.subgroup_oracle import (
    MEASURES,
    compute_quality,
    enumerate_extents,
    get_result_extents,
    run_search,
    tables,
)

LANGUAGE = {"use": "table", "value_sets": True, "round": True}
CONSTRAINTS = st.fixed_dictionaries(
    {"min_support": st.integers(1, 2), "max_length": st.sampled_from([None, 1, 2])}
)


@st.composite
def nominal_tables(draw):
    table = draw(tables(max_rows=12, max_columns=2))
    cells = st.sampled_from([*"abcde", None] if draw(st.booleans()) else "abcde")
    return table | {
        "kind": draw(st.lists(cells, min_size=len(table["y"]), max_size=len(table["y"])))
    }


@given(nominal_tables(), st.sampled_from(["exhaustive", "direct", "label"]), CONSTRAINTS)
def test_search_with_value_sets_and_rounding_finds_every_extent(table, variant, constraints):
    search = (
        variant if variant == "exhaustive" else {"use": "mcts", "expand": {"refinement": variant}}
    )
    result = run_search(table, search, language=LANGUAGE, constraints=constraints)
    assert set(get_result_extents(table, result)) == enumerate_extents(
        table, value_sets=True, **constraints
    )


@settings(max_examples=150)
@given(nominal_tables(), st.sampled_from(list(MEASURES)), CONSTRAINTS, st.sampled_from([1, 4]))
def test_exhaustive_top_k_with_value_sets_equals_brute_force(table, measure, constraints, k):
    sections = {"measure": measure, "constraints": constraints, "filters": [{"use": "top", "k": k}]}
    result = run_search(
        table, {"use": "exhaustive", "warm_start": None}, language=LANGUAGE, **sections
    )
    qualities = (
        compute_quality(table, rows, measure)
        for rows in enumerate_extents(table, value_sets=True, **constraints)
    )
    assert [p.quality for p in result] == pytest.approx(
        sorted(qualities, reverse=True)[:k], abs=1e-12
    )


@given(nominal_tables())
def test_single_sweep_finds_optimal_set_under_wracc(table):
    table = {"kind": table["kind"], "y": table["y"]}
    optimum = max(
        compute_quality(table, rows) for rows in enumerate_extents(table, value_sets=True)
    )
    assert run_search(table, {"use": "beam", "depth": 1}, language=LANGUAGE)[
        0
    ].quality == pytest.approx(optimum)


@pytest.mark.parametrize(
    ("kinds", "labels", "description"),
    [
        ("abcd", [1, 1, 1, 0], "kind != d"),
        ("abcd", [1, 1, 0, 0], "kind in {a, b}"),
        ([*"abcd", None], [1, 1, 1, 0, 0], "kind in {a, b, c}"),
        (["a, b", "c", "d", "e"], [1, 1, 0, 0], 'kind in {"a, b", c}'),
    ],
)
def test_value_set_description_uses_shortest_form(kinds, labels, description):
    assert (
        run_search({"kind": list(kinds), "y": labels}, "exhaustive", language=LANGUAGE)[
            0
        ].description
        == description
    )


def test_value_set_supports_62_values():
    table = {"kind": [f"v{number:02}" for number in range(62)], "y": [0, 1] * 31}
    result = run_search(table, "exhaustive", language=LANGUAGE, filters=[{"use": "top", "k": 1}])
    assert get_result_extents(table, result) == [set(range(1, 62, 2))]


@pytest.mark.parametrize(
    ("included", "excluded", "expected"),
    [
        (0.3504, 0.3497, 0.35),
        (0.5499, 0.5503, 0.55),
        (102.2, 101.9, 102),
        (1987, 2013, 2000),
        (17, 16, 17),
        (-3.2, 4.0, 0),
        (-7.3, -7.9, -7.5),
        (0.1 + 0.2, 0.3, 0.1 + 0.2),
        (2**62 + 1, 2**62, 2**62 + 1),
        (1.7e308, 1.79e308, 1.7e308),
        (datetime.date(2024, 3, 4), datetime.date(2024, 2, 20), datetime.date(2024, 3, 1)),
        (datetime.date(2023, 12, 24), datetime.date(2024, 1, 3), datetime.date(2023, 12, 31)),
    ],
)
def test_find_roundest_value_returns_expected_threshold(included, excluded, expected):
    pair = np.array(
        [included, excluded], "datetime64[D]" if isinstance(included, datetime.date) else None
    )
    assert find_roundest_value(*pair).item() == expected
