import itertools
import math

import numpy as np
import pytest
from hypothesis import given

import patmine
from support.subgroup_oracle import (
    compute_quality,
    enumerate_extents,
    get_result_extents,
    run_search,
    select_rows,
    tables,
)


@given(tables(max_rows=12))
def test_best_single_condition_equals_brute_force(table):
    result = run_search(table, "box-ascent", constraints={"max_length": 1})
    optimum = max(compute_quality(table, rows) for rows in enumerate_extents(table, 1, 1))
    assert (
        max((pattern.quality for pattern in result), default=0) == pytest.approx(optimum)
        or not optimum
    )


@given(tables(max_rows=12))
def test_qualities_and_supports_match_the_conditions(table):
    result = run_search(table, "box-ascent", language={"use": "table", "value_sets": True})
    expected = [compute_quality(table, rows) for rows in get_result_extents(table, result)]
    assert [pattern.quality for pattern in result] == pytest.approx(expected)


def test_thresholds_are_exact_between_bin_edges():
    random = np.random.default_rng(0)
    x, z = random.random((2, 5000))
    is_positive = (x >= 0.3137) & (x <= 0.7219) & (z <= 0.4471)
    result = run_search({"x": x, "z": z, "y": is_positive.astype(int)}, "box-ascent")
    assert np.array_equal(result.membership()[:, 0], is_positive)


class EvenSupport(patmine.Constraint):
    name = "even-support"

    def accepts(self, fields, support):
        return support % 2 == 0 and all(c["column"] != "b" for c in fields["conditions"])


CONSTRAINTS = {
    "max_support": ({"max_support": 25}, lambda conditions, rows: len(rows) <= 25),
    "require": (
        {"require": ["c"]},
        lambda conditions, _: any(c["column"] == "c" for c in conditions),
    ),
    "one_sided": (
        {"one_sided": True},
        lambda conditions, _: len({c["column"] for c in conditions}) == len(conditions),
    ),
    "custom": (
        {"custom": [EvenSupport]},
        lambda conditions, rows: EvenSupport().accepts({"conditions": conditions}, len(rows)),
    ),
}


def generate_table(seed):
    random = np.random.default_rng(seed)
    a, b = random.integers(0, 6, (2, 200))
    rates = np.where((a >= 2) & (a <= 3) & (b >= 2), 0.85, 0.15)
    columns = {
        "a": a,
        "b": b,
        "c": random.choice(list("uvw"), 200),
        "d": random.integers(0, 4, 200),
    }
    return {k: v.tolist() for k, v in (columns | {"y": (random.random(200) < rates) * 1}).items()}


def list_column_conditions(name, cells):
    values = sorted(set(cells))
    if isinstance(values[0], str):
        return [[{"column": name, "op": "==", "value": value}] for value in values]
    lower = [[{"column": name, "op": ">=", "value": value}] for value in values[1:]]
    upper = [[{"column": name, "op": "<=", "value": value}] for value in values[:-1]]
    intervals = [
        a + b for a, b in itertools.product(lower, upper) if a[0]["value"] <= b[0]["value"]
    ]
    return lower + upper + intervals


def find_best_quality(table, accepts):
    choices = [list_column_conditions(name, table[name]) for name in "abcd"]
    best = -math.inf
    for first, second in itertools.combinations(choices, 2):
        for left, right in itertools.product([[], *first], [[], *second]):
            rows = select_rows(table, left + right)
            if 0 < len(rows) < 200 and accepts(left + right, rows):
                best = max(best, compute_quality(table, rows))
    return best


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", CONSTRAINTS)
@pytest.mark.parametrize("search", ["box-ascent", "exhaustive"])
def test_best_pattern_under_a_constraint_equals_brute_force(search, name, seed):
    table, (constraints, accepts) = generate_table(seed), CONSTRAINTS[name]
    result = run_search(table, search, constraints=constraints | {"max_length": 2}, filters=["top"])
    for pattern, rows in zip(result, get_result_extents(table, result), strict=True):
        assert accepts(pattern.fields["conditions"], rows)
    assert result[0].quality == pytest.approx(find_best_quality(table, accepts))


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_discover_lists_only_findings_that_satisfy_a_constraint(name):
    table, (constraints, accepts) = generate_table(0), CONSTRAINTS[name]
    result = patmine.discover(table, "y", overrides={"constraints": constraints})
    assert len(result)
    for pattern, rows in zip(result, get_result_extents(table, result), strict=True):
        assert accepts(pattern.fields["conditions"], rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"require": "e"}, "unknown column 'e'"),
        ({"require": ["a", "b"], "max_length": 1}, "2 columns are required"),
        ({"max_support": 3}, r"max_support \(3 rows\) is below min_support \(5\)"),
    ],
)
def test_unsatisfiable_constraint_is_rejected(arguments, message):
    with pytest.raises(patmine.InputError, match=message):
        patmine.discover(generate_table(0), "y", **arguments)
