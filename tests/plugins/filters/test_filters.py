from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.subgroup_oracle import (
    TOY_TABLE,
    compute_jaccard,
    compute_quality,
    get_result_extents,
    run_search,
    tables,
)

THRESHOLDS = st.sampled_from(["0", "0.3", "0.5", "0.75", "1"])


@pytest.fixture(autouse=True, params=[3, 2048])
def _batch_size(request, monkeypatch):
    monkeypatch.setattr("patmine.patterns.batch._MAX_BATCH_SIZE", request.param)


def select_greedily(ranked, threshold):
    kept = []
    for rows in ranked:
        if all(compute_jaccard(rows, other) <= Fraction(threshold) for other in kept):
            kept.append(rows)
    return kept


def get_filtered_extents(table, *filters, label=1):
    return get_result_extents(table, run_search(table, label=label, filters=filters))


@given(tables(), THRESHOLDS)
def test_diverse_equals_greedy_selection(table, threshold):
    expected = select_greedily(get_filtered_extents(table), threshold)
    assert get_filtered_extents(table, {"use": "diverse", "threshold": threshold}) == expected


@given(tables(), THRESHOLDS)
def test_local_optima_keeps_patterns_without_better_neighbour(table, threshold):
    ranked = get_filtered_extents(table)
    expected = [
        rows
        for rows in ranked
        if all(
            compute_quality(table, other) <= compute_quality(table, rows)
            for other in ranked
            if compute_jaccard(rows, other) >= Fraction(threshold)
        )
    ]
    assert get_filtered_extents(table, {"use": "local-optima", "threshold": threshold}) == expected


def test_local_optima_of_toy_table_match_reference():
    assert get_filtered_extents(TOY_TABLE, "local-optima", label="l1") == [{0, 5}]
    assert set(get_filtered_extents(TOY_TABLE, "local-optima", label="l2")) == set(
        map(frozenset, [{1, 2}, {1, 2, 4, 5}, {4}])
    )


def test_top_and_threshold_truncate_ranking():
    ranked = get_filtered_extents(TOY_TABLE, label="l2")
    assert get_filtered_extents(TOY_TABLE, {"use": "top", "k": 7}, label="l2") == ranked[:7]
    threshold_filter = {"use": "threshold", "min_quality": 0, "min_support": 2, "max_support": 4}
    expected = [
        rows
        for rows in ranked
        if 2 <= len(rows) <= 4 and compute_quality(TOY_TABLE, rows, label="l2") >= 0
    ]
    assert get_filtered_extents(TOY_TABLE, threshold_filter, label="l2") == expected


def test_summary_reports_diversity_and_redundancy():
    result = run_search(TOY_TABLE, label="l2", filters=[{"use": "top", "k": 10}])
    kept = select_greedily(get_result_extents(TOY_TABLE, result), "0.5")
    assert result.stats["diversity"] == pytest.approx(
        sum(compute_quality(TOY_TABLE, rows, label="l2") for rows in kept)
    )
    assert result.stats["redundancy"] == pytest.approx(1 - len(kept) / 10)
    high_threshold_result = run_search(
        TOY_TABLE, label="l2", filters=[{"use": "diverse", "threshold": 0.8}]
    )
    assert high_threshold_result.stats["redundancy"] == 0
