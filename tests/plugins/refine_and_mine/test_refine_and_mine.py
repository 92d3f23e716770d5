import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patmine_refine_and_mine import Cut, NextCut
from support.subgroup_oracle import (
    MEASURES,
    compute_quality,
    enumerate_extents,
    filter_relevant_extents,
    get_result_extents,
    make_noisy_table,
    run_search,
    tables,
)

# Substitutes for figure 5.1, whose data the thesis does not list.
POINTS = {"m1": [1, 1, 2, 3, 5, 2, 4], "m2": [1, 3, 1, 5, 4, 4, 4], "y": [1, 1, 1, 1, 1, 0, 0]}
DISCRIMINANT = [name for name in MEASURES if name not in {"gini", "entropy-gain", "chi-squared"}]
SEARCHES = st.fixed_dictionaries(
    {
        "use": st.just("refine-and-mine"),
        "mode": st.sampled_from(["prove", "enumerate"]),
        "discretisation": st.sampled_from(["none", "equal-frequency"]),
        "next_cut": st.sampled_from(["random", "bound"]),
        "warm_start": st.sampled_from([None, "beam"]),
    }
)
CONSTRAINTS = st.fixed_dictionaries(
    {"min_support": st.sampled_from([1, 1, 2]), "max_length": st.sampled_from([None, None, 1, 2])}
)


def compute_specificity(table, relevant, extents):
    extents = {frozenset(), *extents}
    distances = (min(len(rows ^ other) for other in extents) for rows in relevant)
    return max(distances, default=0) / len(table["y"])


def make_scripted_search(*cuts):
    queue = iter(cuts)

    class Scripted(NextCut):
        name = "scripted"

        def choose(self, grid, borders, random):
            return Cut(*next(queue))

    return {
        "use": "refine-and-mine",
        "mode": "enumerate",
        "discretisation": "none",
        "next_cut": Scripted(),
    }


def test_trace_matches_worked_example():
    cuts = [(0, 1), (0, 2), (1, 2), (1, 3), (0, 3), (0, 4)]
    result = run_search(POINTS, make_scripted_search(*cuts), filters=["relevant"])
    trace = result.stats["trace"]
    applied_cuts = [step["cut"] and (step["cut"]["column"], step["cut"]["value"]) for step in trace]
    assert applied_cuts == [None, ("m1", 2), ("m1", 3), ("m2", 4), ("m2", 5), ("m1", 4), ("m1", 5)]
    expected = {
        "patterns": [1, 3, 6, 6, 10, 12, 12],  # excluding the empty pattern
        "quality": [0, 2 / 5, 2 / 5, 3 / 5, 3 / 5, 3 / 5, 3 / 5],
        "accuracy_bound": [1, 3 / 5, 3 / 5, 2 / 5, 0, 0, 0],
        "theorem_2_bound": [1, 1, 1, 1, 1 / 2, 1 / 2, 0],
        "specificity_bound": [1 / 2, 1 / 2, 1 / 2, 2 / 7, 2 / 7, 3 / 14, 0],
    }
    for name, values in expected.items():
        assert [step[name] for step in trace] == pytest.approx(values), name
    extent_labels = {
        "".join(str(row + 1) for row in sorted(rows)) for rows in get_result_extents(POINTS, result)
    }
    assert extent_labels == {"4", "5", "123", "457", "12346", "1234567"}


def test_specificity_bound_never_increases():
    table = {"a": [4, 1, 5, 2, 1, 1, 1, 4], "b": [5, 2, 5, 3, 4, 3, 5, 1], "y": [1] * 5 + [0] * 3}
    search = make_scripted_search((0, 1), (1, 2), (1, 4), (1, 3), (1, 1))
    trace = run_search(table, search, budget={"iterations": 5}).stats["trace"]
    assert [step["specificity_bound"] for step in trace[3:]] == [3 / 8, 3 / 8]


@settings(max_examples=60)
@given(tables(), SEARCHES, st.sampled_from(list(MEASURES)), CONSTRAINTS)
def test_guarantees_are_valid_after_every_iteration(table, search, measure, constraints):
    all_extents = enumerate_extents(table, **constraints)
    optimum = max(compute_quality(table, rows, measure) for rows in all_extents)
    relevant = filter_relevant_extents(table, all_extents)
    for iteration_count in itertools.count(1):
        result = run_search(
            table,
            search,
            measure=measure,
            constraints=constraints,
            budget={"iterations": iteration_count},
        )
        stats, extents = result.stats, get_result_extents(table, result)
        gap = 0 if result[0].quality == optimum else optimum - result[0].quality
        assert stats["quality_bound"] >= optimum - 1e-12
        assert min(stats["accuracy_bound"], stats["theorem_2_bound"]) >= gap - 1e-12
        assert stats["specificity_bound"] >= compute_specificity(table, relevant, extents)
        if result.stopped == "complete":
            break
    assert relevant <= set(extents) <= all_extents
    for name in ("quality_bound", "accuracy_bound", "theorem_2_bound", "specificity_bound"):
        values = [step[name] for step in stats["trace"]]
        assert values == sorted(values, reverse=True)
    assert (stats["accuracy_bound"], stats["specificity_bound"]) == (0, 0)


@settings(max_examples=150)
@given(
    tables(max_rows=12),
    SEARCHES,
    st.sampled_from(DISCRIMINANT),
    CONSTRAINTS,
    st.sampled_from([1, 3, 10**6]),
)
def test_result_equals_top_k_relevant_extents(table, search, measure, constraints, k):
    filters = ["relevant", {"use": "top", "k": k}]
    result = run_search(table, search, measure=measure, constraints=constraints, filters=filters)
    relevant = filter_relevant_extents(table, enumerate_extents(table, **constraints))
    expected = sorted((compute_quality(table, rows, measure) for rows in relevant), reverse=True)[
        :k
    ]
    assert set(get_result_extents(table, result)) <= relevant
    assert [pattern.quality for pattern in result] == pytest.approx(expected, abs=1e-12)


@given(
    tables(max_rows=12),
    SEARCHES,
    st.sampled_from(["gini", "entropy-gain", "chi-squared"]),
    CONSTRAINTS,
)
def test_convex_measure_optimum_equals_brute_force(table, search, measure, constraints):
    optimum = max(
        compute_quality(table, rows, measure) for rows in enumerate_extents(table, **constraints)
    )
    filters = ["relevant", {"use": "top", "k": 1}]
    result = run_search(table, search, measure=measure, constraints=constraints, filters=filters)
    assert math.isclose(result[0].quality, optimum, abs_tol=1e-12)


def test_prove_mode_matches_enumerate_mode_with_fewer_patterns():
    table, filters = make_noisy_table(0, 150, 3, 8), ["relevant", {"use": "top", "k": 20}]
    pruned_result, enumerated_result = (
        run_search(table, {"use": "refine-and-mine", "mode": mode}, filters=filters)
        for mode in ("prove", "enumerate")
    )
    assert [p.quality for p in pruned_result] == [p.quality for p in enumerated_result]
    assert (
        pruned_result.stats["trace"][-1]["patterns"]
        < enumerated_result.stats["trace"][-1]["patterns"] / 10
    )


def test_repeated_cut_raises_value_error():
    with pytest.raises(ValueError, match="is not pending"):
        run_search(POINTS, make_scripted_search((0, 1), (0, 1)))
