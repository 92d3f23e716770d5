import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from support.subgroup_oracle import (
    compute_quality,
    enumerate_extents,
    get_result_extents,
    run_search,
    tables,
)


@settings(max_examples=100)
@given(
    tables(max_rows=12),
    st.sampled_from(["wracc", "f1"]),
    st.sampled_from([None, 1, 2]),
    st.integers(1, 2),
)
def test_each_round_maximises_union_quality(table, measure, max_length, min_support):
    constraints = {"max_length": max_length, "min_support": min_support}
    result = run_search(table, {"use": "fssd", "k": 3}, measure=measure, constraints=constraints)
    all_extents, union, previous_quality = enumerate_extents(table, **constraints), frozenset(), 0

    def compute_best_union_quality():
        unions = (union | rows for rows in all_extents if len(rows - union) >= min_support)
        return max((compute_quality(table, rows, measure) for rows in unions), default=0)

    for pattern, rows in zip(result, get_result_extents(table, result), strict=True):
        expected, union = compute_best_union_quality(), union | rows
        assert pattern.fields["union_quality"] == pytest.approx(expected)
        assert compute_quality(table, union, measure) == pytest.approx(expected)
        assert pattern.fields["gain"] == pytest.approx(expected - previous_quality)
        assert pattern.quality == pytest.approx(compute_quality(table, rows, measure))
        previous_quality = expected
    assert len(result) == 3 or compute_best_union_quality() <= previous_quality + 1e-12
    assert result.stats["union_quality"] == pytest.approx(previous_quality)


@pytest.mark.parametrize(
    ("name", "target", "first_quality", "union"),
    [
        ("haberman", {"column": "class", "value": 2}, 0.07709, 0.11025),
        ("tictactoe", {"column": "positive"}, 0.06965, 0.16370),
        ("mushroom", {"column": "class", "value": "p"}, 0.19377, 0.23923),
        ("breastcancer", {"column": "benign", "value": 0}, 0.20574, 0.21621),
    ],
)
def test_union_quality_on_reference_data_matches_known_value(
    reference_data, name, target, first_quality, union
):
    frame = pl.read_csv(reference_data / f"tables/{name}.csv").drop_nulls()
    result = patmine.run("fssd", frame, overrides={"target": target})
    assert result[0].quality == pytest.approx(first_quality, abs=5e-6)
    assert result.stats["union_quality"] == pytest.approx(union, abs=5e-6)
