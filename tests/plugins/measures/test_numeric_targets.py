import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from support.subgroup_oracle import (
    compute_quality,
    enumerate_extents,
    get_result_extents,
    make_noisy_table,
    run_search,
    tables,
)

DIRECTIONS = {"higher": lambda shift: shift, "lower": lambda shift: -shift, "both": abs}
MEAN_SHIFT_OPTIONS = st.fixed_dictionaries(
    {
        "use": st.just("mean-shift"),
        "exponent": st.sampled_from([0, 0.3, 0.5, 1]),
        "direction": st.sampled_from(list(DIRECTIONS)),
    }
)


@st.composite
def numeric_tables(draw):
    table = draw(tables(max_rows=12))
    values = st.sampled_from([-4, 0, 0.1, 1, 2.5, 100])
    return table | {"y": [label + 3 * draw(values) for label in table["y"]]}


def compute_shift(table, rows, exponent, direction, **_):
    difference = statistics.mean(table["y"][row] for row in rows) - statistics.mean(table["y"])
    return len(rows) ** exponent * DIRECTIONS[direction](difference)


@settings(max_examples=150)
@given(
    numeric_tables(),
    MEAN_SHIFT_OPTIONS,
    st.sampled_from([1, 3, 50]),
    st.integers(1, 2),
    st.booleans(),
)
def test_exhaustive_mean_shift_top_k_equals_brute_force(table, measure, k, min_support, value_sets):
    sections = {
        "measure": measure,
        "language": {"use": "table", "value_sets": value_sets},
        "constraints": {"min_support": min_support},
        "filters": [{"use": "top", "k": k}],
    }
    search = {"use": "exhaustive", "warm_start": None}
    all_extents = enumerate_extents(table, min_support, value_sets=value_sets)
    expected = sorted(
        (compute_shift(table, rows, **measure) for rows in all_extents), reverse=True
    )[:k]
    result = run_search(table, search, None, **sections)
    actual_scores = [
        compute_shift(table, rows, **measure) for rows in get_result_extents(table, result)
    ]
    assert [p.quality for p in result] == pytest.approx(actual_scores, abs=1e-9) == expected
    partial_result = run_search(table, search, None, budget={"iterations": 3}, **sections)
    assert partial_result.stats["quality_bound"] >= expected[0] - 1e-9


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_exhaustive_z_score_with_weak_signal_equals_brute_force(direction):
    table = make_noisy_table(3, 150, 2, 14)
    table["y"] = (np.random.default_rng(0).standard_t(3, 150) + table["y"]).tolist()
    optimum = max(
        compute_shift(table, rows, 0.5, direction) for rows in enumerate_extents(table, 5)
    )
    sections = {"constraints": {"min_support": 5}, "filters": [{"use": "top", "k": 1}]}
    measure = {"use": "z-score", "direction": direction}
    search = {"use": "exhaustive", "warm_start": None}
    result = run_search(table, search, None, measure=measure, **sections)
    assert result[0].quality == pytest.approx(optimum / statistics.pstdev(table["y"]))


@given(tables(), st.sampled_from(["wracc", "precision", "f1", "gini", "entropy-gain"]), st.data())
def test_integer_weight_equals_repeated_row(table, measure, data):
    weights = [data.draw(st.integers(1, 3)) for _ in table["y"]]
    target = {"column": "y", "weights": "w"}
    result = run_search(table | {"w": weights}, measure=measure, target=target)
    source_rows = [row for row, weight in enumerate(weights) for _ in range(weight)]
    repeated = {"y": [table["y"][row] for row in source_rows]}
    extents = get_result_extents(table, result)
    assert set(extents) == enumerate_extents(table)
    for pattern, rows in zip(result, extents, strict=True):
        copies = [copy for copy, row in enumerate(source_rows) if row in rows]
        assert pattern.quality == pytest.approx(
            compute_quality(repeated, copies, measure), abs=1e-9
        )


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"measure": "mean-shift", "target": {"column": "word"}}, "one numeric target"),
        ({"measure": "mean-shift", "target": {"column": "flat"}}, "does not vary"),
        ({"target": {"column": "y", "weights": "x"}}, "not negative"),
        ({"target": {"column": "y", "weights": "flat"}, "search": "exhaustive"}, "without weights"),
        ({"measure": "mean-shift", "target": "x", "search": "fssd"}, "a discriminant measure"),
    ],
)
def test_unsupported_target_raises_input_error(sections, message):
    table = {"x": [-1, 2, 3], "word": list("abc"), "flat": [1, 1, 1], "y": [0, 1, 1]}
    with pytest.raises(patmine.InputError, match=message):
        patmine.run({"search": "beam"} | sections, table)
