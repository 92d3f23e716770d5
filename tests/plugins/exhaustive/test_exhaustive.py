import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from support.size_aware_oracle import SIZE_AWARE_MEASURES, compute_size_aware_score
from support.subgroup_oracle import (
    MEASURES,
    TOY_TABLE,
    compute_jaccard,
    compute_quality,
    enumerate_extents,
    get_result_extents,
    make_noisy_table,
    run_search,
    tables,
)

CONSTRAINTS = st.fixed_dictionaries(
    {"min_support": st.integers(1, 2), "max_length": st.sampled_from([None, 1, 2])}
)
SEARCHES = st.sampled_from(["exhaustive", {"use": "exhaustive", "warm_start": None}])


def make_top_filters(k):
    return [{"use": "top", "k": k}]


def compute_sorted_qualities(table, measure, constraints):
    return sorted(
        (compute_quality(table, rows, measure) for rows in enumerate_extents(table, **constraints)),
        reverse=True,
    )


@settings(max_examples=150)
@given(
    tables(max_rows=12),
    SEARCHES,
    st.sampled_from(list(MEASURES)),
    CONSTRAINTS,
    st.sampled_from([1, 2, 7]),
)
def test_top_k_equals_brute_force(table, search, measure, constraints, k):
    result = run_search(
        table, search, measure=measure, constraints=constraints, filters=make_top_filters(k)
    )
    extents = get_result_extents(table, result)
    expected = compute_sorted_qualities(table, measure, constraints)[:k]
    assert result.stopped == "complete"
    assert len(set(extents)) == len(extents)
    assert set(extents) <= enumerate_extents(table, **constraints)
    assert [compute_quality(table, rows, measure) for rows in extents] == pytest.approx(
        expected, abs=1e-12
    )
    assert result.stats["quality_bound"] == pytest.approx(expected[0], abs=1e-12)


@given(tables(), st.sampled_from(["wracc", "gini"]), CONSTRAINTS)
def test_search_without_limit_finds_every_extent(table, measure, constraints):
    result = run_search(table, "exhaustive", measure=measure, constraints=constraints)
    assert set(get_result_extents(table, result)) == enumerate_extents(table, **constraints)


@given(tables(max_rows=12), st.sampled_from(list(MEASURES)), CONSTRAINTS)
def test_quality_bound_is_valid_and_monotone_for_every_budget(table, measure, constraints):
    optimum, bounds = compute_sorted_qualities(table, measure, constraints)[0], []
    for iterations in (1, 2, 3, 5, 8, 13, 40):
        sections = {
            "constraints": constraints,
            "filters": make_top_filters(1),
            "budget": {"iterations": iterations},
        }
        result = run_search(
            table, {"use": "exhaustive", "warm_start": None}, measure=measure, **sections
        )
        bounds.append(result.stats["quality_bound"])
        assert result.stopped == "budget" or result[0].quality == pytest.approx(optimum)
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1] >= optimum - 1e-12


def count_all_boxes(table):
    """Return the distinct (positives, negatives) of all boxes, by prefix sums and no pruning."""
    *columns, labels = map(np.array, table.values())
    counts = np.zeros([2, *(column.max() + 1 for column in columns)], int)
    np.add.at(counts, (1 - labels, *columns), 1)
    for axis in range(1, counts.ndim):
        sums = np.cumsum(np.insert(counts, 0, 0, axis), axis)
        low, high = np.triu_indices(sums.shape[axis], 1)
        counts = sums.take(high, axis) - sums.take(low, axis)
    return [(p, n) for p, n in np.unique(counts.reshape(2, -1), axis=1).T.tolist() if p + n]


@pytest.mark.parametrize(("columns", "values"), [(2, 30), (3, 10), (4, 6)])
def test_optimum_with_weak_signal_equals_brute_force(columns, values, monkeypatch):
    monkeypatch.setattr("patmine_tables.index._MAX_TOTAL_CHECKPOINT_BYTES", 0)
    table = make_noisy_table(columns, 200, columns, values)
    boxes, positives = count_all_boxes(table), sum(table["y"])
    for measure, support in itertools.product(MEASURES, (1, 40)):
        scores = (
            MEASURES[measure](p, n, positives, 200 - positives)
            for p, n in boxes
            if p + n >= support
        )
        optimum = float(max(scores))
        for search, k in (("exhaustive", 1), ("exhaustive", 5), ("refine-and-mine", 1)):
            sections = {
                "measure": measure,
                "constraints": {"min_support": support},
                "filters": make_top_filters(k),
            }
            assert run_search(table, search, **sections)[0].quality == pytest.approx(optimum)
            partial_result = run_search(
                table, search, budget={"iterations": 60 if k == 5 else 6}, **sections
            )
            assert partial_result.stats["quality_bound"] >= optimum - 1e-9


parametrize_size_aware_measures = pytest.mark.parametrize(
    "measure", SIZE_AWARE_MEASURES, ids=lambda measure: "-".join(measure.values())
)


@parametrize_size_aware_measures
@settings(max_examples=40)
@given(
    table=tables(max_rows=12),
    search=SEARCHES,
    constraints=CONSTRAINTS,
    k=st.sampled_from([1, 2, 7]),
)
def test_size_aware_top_k_equals_brute_force(measure, table, search, constraints, k):
    def compute_score(rows):
        labels = [table["y"][row] for row in rows]
        counts = labels.count(1), labels.count(0), table["y"].count(1), table["y"].count(0)
        return compute_size_aware_score(measure, *counts)

    all_extents = enumerate_extents(table, **constraints)
    expected = sorted(map(compute_score, all_extents), reverse=True)[:k]
    result = run_search(
        table, search, measure=measure, constraints=constraints, filters=make_top_filters(k)
    )
    extents = get_result_extents(table, result)
    assert result.stopped == "complete"
    assert len(set(extents)) == len(extents)
    assert set(extents) <= all_extents
    assert list(map(compute_score, extents)) == pytest.approx(expected, abs=1e-12)
    assert result.stats["quality_bound"] == pytest.approx(expected[0], abs=1e-12)


@parametrize_size_aware_measures
@pytest.mark.parametrize("min_support", [1, 40])
def test_size_aware_optimum_with_weak_signal_equals_brute_force(measure, min_support):
    table = make_noisy_table(3, 200, 3, 10)
    totals = table["y"].count(1), table["y"].count(0)
    optimum = max(
        compute_size_aware_score(measure, *counts, *totals)
        for counts in count_all_boxes(table)
        if sum(counts) >= min_support
    )
    sections = {
        "measure": measure,
        "constraints": {"min_support": min_support},
        "filters": make_top_filters(1),
    }
    for name in ("exhaustive", "refine-and-mine"):
        search = {"use": name, "warm_start": None}
        assert run_search(table, search, **sections)[0].quality == pytest.approx(optimum)
        partial_result = run_search(table, search, budget={"iterations": 6}, **sections)
        assert partial_result.stats["quality_bound"] >= optimum - 1e-9


@given(tables(max_rows=12), st.sampled_from(["precision", "growth-rate"]))
def test_tied_perfect_subgroups_are_ranked_by_support(table, measure):
    pure_supports = [
        len(rows) for rows in enumerate_extents(table) if all(table["y"][row] for row in rows)
    ]
    result = run_search(
        table,
        {"use": "exhaustive", "warm_start": None},
        measure=measure,
        filters=make_top_filters(2),
    )
    assert [pattern.support for pattern in result][: len(pure_supports)] == sorted(
        pure_supports, reverse=True
    )[:2]


@pytest.mark.parametrize("seed", range(3))
def test_diverse_result_equals_greedy_brute_force(seed):
    table = make_noisy_table(seed, 60, 2, 8)
    remaining_extents = enumerate_extents(table)
    for rows in get_result_extents(
        table, run_search(table, "exhaustive", filters=["diverse", *make_top_filters(6)])
    ):
        assert compute_quality(table, rows) == max(
            compute_quality(table, other) for other in remaining_extents
        )
        remaining_extents = {
            other for other in remaining_extents if compute_jaccard(rows, other) <= 0.5
        }


def test_quality_threshold_prunes_without_changing_result():
    table = make_noisy_table(0, 100, 3, 6)
    unfiltered = run_search(table, "exhaustive")
    min_quality = unfiltered[30].quality
    result = run_search(
        table, "exhaustive", filters=[{"use": "threshold", "min_quality": min_quality}]
    )
    assert [p.quality for p in result] == [
        p.quality for p in unfiltered if p.quality >= min_quality
    ]
    assert result.stats["iterations"] < unfiltered.stats["iterations"] / 4


def test_full_queue_does_not_change_result(monkeypatch):
    table = make_noisy_table(1, 400, 4, 20)
    expected = [
        pattern.quality for pattern in run_search(table, "exhaustive", filters=make_top_filters(5))
    ]
    monkeypatch.setattr("patmine_exhaustive.engine._QUEUE_BYTES", 500)
    assert [
        pattern.quality for pattern in run_search(table, "exhaustive", filters=make_top_filters(5))
    ] == expected


@pytest.mark.parametrize("search", ["exhaustive", "refine-and-mine"])
def test_unbounded_measure_raises_input_error_with_reason(search):
    class Odd(patmine.Measure):
        name = "odd"

        def score(self, positives, negatives, all_positives, all_negatives):
            return positives % 2

    with pytest.raises(patmine.InputError, match="discriminant or convex: for any other"):
        run_search(TOY_TABLE, search, "l1", measure=Odd())


@pytest.mark.parametrize("recipe", ["exhaustive", "refine-and-mine"])
@pytest.mark.parametrize(
    ("name", "columns", "length", "target", "informedness", "wracc"),
    [
        ("haberman", 3, None, ("class", 2), 0.39605, 0.077086),
        ("glass", 4, None, ("class", 1), 0.75377, 0.165910),
        ("cmc", 4, None, ("class", 1), 0.22195, 0.054305),
        ("abalone", 2, None, ("sex", "M"), 0.23973, 0.055615),
        ("abalone", 3, None, ("sex", "M"), 0.24033, 0.055755),
        ("wdbc", 30, 2, ("diagnosis", "malignant"), 0.87145, 0.203715),
        ("wdbc", 30, 3, ("diagnosis", "malignant"), 0.88074, 0.205886),
    ],
)
def test_optimum_on_reference_data_matches_known_value(
    reference_data, recipe, name, columns, length, target, informedness, wracc
):
    path = reference_data / f"tables/{name}.csv"
    features = [column for column in pl.scan_csv(path).collect_schema() if column != target[0]]
    options = {"data.columns": features[:columns], "constraints.max_length": length}
    options["target"] = dict(zip(("column", "value"), target, strict=True))
    for measure, optimum in (("informedness", informedness), ("wracc", wracc)):
        result = patmine.run(recipe, path, overrides=options | {"measure": measure})
        assert result.stopped == "complete"
        assert (
            result[0].quality == result.stats["quality_bound"] == pytest.approx(optimum, rel=2e-5)
        )
