import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine

THESIS_TABLE = np.array([[1, 2, 2, 1, 6], [2, 1, 1, 0, 6], [2, 2, 1, 7, 6], [8, 9, 2, 6, 7]])
LEVELS = [-0.1, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 1.1]
THETAS = st.sampled_from([0, 0.1, 0.2, 0.3, 0.4, 0.7, 5])


@pytest.fixture(autouse=True, scope="module")
def _split_small_tables_into_trees():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("patmine_concepts.round_robin._WORK_PER_TREE", 500)
        yield


def mine_boxes(recipe, data, overrides=None, **search):
    options = {f"search.{key}": value for key, value in search.items()} | (overrides or {})
    result, actual = patmine.run(recipe, data, overrides=options), []
    assert result.stopped == "complete"
    for pattern in result:
        sets = [labels for name, labels in pattern.fields.items() if name != "range"]
        actual.append(tuple(tuple(int(label) - 1 for label in labels) for labels in sets))
        assert pattern.support == len(sets[0])
        if "range" in pattern.fields:
            cells = data[np.ix_(*actual[-1])]
            assert pattern.fields["range"] == [cells.min(), cells.max()]
    return sorted(actual)


def list_subsets(size):
    return [s for n in range(1, size + 1) for s in itertools.combinations(range(size), n)]


def compute_range(cells):
    if np.isnan(cells).any():
        return math.inf
    return Fraction(str(cells.max())) - Fraction(str(cells.min()))


def enumerate_maximal_boxes(array, cost, limits):
    """Return the boxes whose cost is within one of `limits` that every extension exceeds."""
    costs = {
        box: cost(array[np.ix_(*box)]) for box in itertools.product(*map(list_subsets, array.shape))
    }

    def iter_extensions(box):
        for axis, labels in enumerate(box):
            for label in set(range(array.shape[axis])) - set(labels):
                yield (*box[:axis], tuple(sorted((*labels, label))), *box[axis + 1 :])

    min_extension_costs = {
        box: min(map(costs.get, iter_extensions(box)), default=math.inf) for box in costs
    }
    return sorted(
        box
        for box in costs
        if any(costs[box] <= threshold < min_extension_costs[box] for threshold in limits)
    )


@st.composite
def arrays(draw, shapes):
    shape, random = draw(st.sampled_from(shapes)), np.random.default_rng(draw(st.integers(0, 999)))
    array = random.choice(LEVELS[: draw(st.sampled_from([9, 5, 3, 2, 1]))], shape)
    array[random.random(shape) < draw(st.sampled_from([0, 0.15]))] = np.nan
    array.flat[0] = 0.2
    return array


TABLES = arrays([(5, 4), (4, 5), (6, 3), (3, 6), (2, 2), (1, 4), (4, 1), (1, 1)])
CUBES = arrays([(3, 3, 3), (2, 4, 3), (3, 2, 4), (2, 2, 3, 2), (3, 1, 2)])
ALL_THETAS = [Fraction(tenths, 10) for tenths in range(13)]


@settings(max_examples=80)
@given(TABLES, THETAS, st.integers(1, 3), st.integers(1, 3), st.integers(1, 6))
def test_trimax_matches_the_definition(table, theta, rows, columns, max_length):
    expected = enumerate_maximal_boxes(table, compute_range, [Fraction(str(theta))])
    assert mine_boxes("trimax", table, theta=theta) == expected
    rows, columns = min(rows, len(table)), min(columns, table.shape[1])
    limits = {"constraints.min_support": rows, "constraints.max_length": max_length}
    assert mine_boxes("trimax", table, limits, theta=theta, min_columns=columns) == [
        (a, b) for a, b in expected if len(a) >= rows and columns <= len(b) <= max_length
    ]


@given(TABLES)
def test_triadic_lists_the_biclusters_of_every_theta(table):
    assert mine_boxes("triadic", table) == enumerate_maximal_boxes(table, compute_range, ALL_THETAS)
    assert mine_boxes("triadic", table, max_theta=0.3) == enumerate_maximal_boxes(
        table, compute_range, ALL_THETAS[:4]
    )


@given(CUBES, THETAS)
def test_arrays_match_the_definition(cube, theta):
    expected = enumerate_maximal_boxes(cube, compute_range, [Fraction(str(theta))])
    assert mine_boxes("n-clusters", cube, theta=theta) == expected
    expected_with_min_size = [box for box in expected if len(box[2]) > 1]
    assert (
        mine_boxes("n-clusters", cube, theta=theta, min_sizes={"axis_3": 2})
        == expected_with_min_size
    )
    assert mine_boxes("n-clusters", cube, {"search": "triadic"}) == enumerate_maximal_boxes(
        cube, compute_range, ALL_THETAS
    )


@given(CUBES)
def test_relations_match_the_definition(cube):
    relation = cube < 0.45
    expected = enumerate_maximal_boxes(relation, lambda cells: not cells.all(), [0])
    assert mine_boxes("polyadic", relation) == expected
    result = patmine.run("polyadic", relation)
    tuples = np.argwhere(relation) + 1
    for pattern, members in zip(result, result.membership().T, strict=True):
        inside = map(np.isin, tuples.T, pattern.fields.values())
        assert (members == np.all(list(inside), axis=0)).all()


@settings(max_examples=80)
@given(TABLES, THETAS, st.integers(1, 3), st.integers(1, 4))
def test_similar_columns_match_the_definition(table, theta, min_rows, max_length):
    expected = enumerate_maximal_boxes(
        table, lambda cells: max(map(compute_range, cells.T)), [Fraction(str(theta))]
    )
    assert mine_boxes("similar-columns", table, theta=theta) == expected
    rows, columns = min(min_rows, len(table)), min(2, table.shape[1])
    limits = {"constraints.max_length": max_length}
    assert mine_boxes(
        "similar-columns", table, limits, theta=theta, min_rows=rows, min_columns=columns
    ) == [(a, b) for a, b in expected if len(a) >= rows and columns <= len(b) <= max_length]


@pytest.mark.parametrize("rows", [63, 64, 65, 300])
@pytest.mark.parametrize("recipe", ["trimax", "similar-columns"])
def test_biclusters_of_long_tables_match_brute_force(recipe, rows):
    table, theta = np.random.default_rng(rows).integers(0, 8, (rows, 3)), 2
    candidates = set()
    for columns in list_subsets(3):
        for lows in itertools.product(range(8), repeat=1 if recipe == "trimax" else len(columns)):
            inside = (table[:, columns] >= lows) & (table[:, columns] <= np.add(lows, theta))
            candidates.add((frozenset(np.flatnonzero(inside.all(axis=1))), frozenset(columns)))
    expected = [
        (tuple(sorted(a)), tuple(sorted(b)))
        for a, b in candidates
        if a and not any(a <= c and b <= d and (a, b) != (c, d) for c, d in candidates)
    ]
    assert mine_boxes(recipe, table, theta=theta) == sorted(expected)
    for min_rows in (rows // 7, rows // 3):
        expected_with_min_rows = sorted(box for box in expected if len(box[0]) >= min_rows)
        assert mine_boxes(recipe, table, theta=theta, min_rows=min_rows) == expected_with_min_rows
    if recipe == "trimax":
        assert mine_boxes(recipe, table.T, theta=theta) == sorted((b, a) for a, b in expected)


def test_trimax_grows_its_stack_on_a_deep_path():
    lower_triangle = np.where(np.tri(40) > 0, 1.0, np.nan)
    expected = [(tuple(range(n, 40)), tuple(range(n + 1))) for n in range(40)]
    assert mine_boxes("trimax", lower_triangle) == sorted(expected)
    missing_diagonal = np.where(np.eye(20) > 0, np.nan, 1.0)
    assert len(mine_boxes("trimax", missing_diagonal, min_columns=18)) == 190 + 20


def test_biclusters_match_thesis_example():
    counts = [len(mine_boxes("trimax", THESIS_TABLE, theta=theta)) for theta in range(10)]
    assert counts == [15, 9, 7, 6, 11, 11, 10, 8, 4, 1]
    assert len(mine_boxes("triadic", THESIS_TABLE)) == 59
    actual = mine_boxes("trimax", THESIS_TABLE, theta=1)
    listed = {"|".join("".join(str(n + 1) for n in labels) for labels in box) for box in actual}
    assert " ".join(sorted(listed)) == "1234|3 1234|5 123|123 12|4 1|1234 2|234 34|45 4|12 4|15"


def test_concept_extensible_in_another_block_is_not_listed():
    expected = [((0,), (0, 1)), ((0, 1), (1,)), ((1,), (0,))]
    assert mine_boxes("trimax", np.array([[0, 1], [3, 0]]), theta=2) == expected


@pytest.mark.parametrize(("name", "counts"), [("sample", [15, 9, 7]), ("bcw8", [592, 966, 1081])])
def test_trimax_counts_match_reference(reference_data, name, counts):
    path = reference_data / "biclusters" / f"{name}.tsv"
    runs = (
        patmine.run(
            "trimax", path, overrides={"search.theta": threshold, "constraints.min_support": 1}
        )
        for threshold in range(3)
    )
    assert list(map(len, runs)) == counts


def test_a_theta_that_spans_all_values_is_one_block():
    table = np.random.default_rng(0).random((300, 40))
    assert mine_boxes("trimax", table, theta=1) == [(tuple(range(300)), tuple(range(40)))]


def test_planted_biclusters_are_found():
    random = np.random.default_rng(0)
    table = random.uniform(0, 100, (1000, 30))
    planted = [(tuple(range(n, 600, 9)), tuple(range(n, 30, 4))) for n in range(3)]
    for level, box in zip((10, 50, 80), planted, strict=True):
        table[np.ix_(*box)] = level + random.uniform(0, 2, tuple(map(len, box)))
    assert set(planted) <= set(mine_boxes("trimax", table, theta=2, min_rows=40, min_columns=5))


@pytest.mark.parametrize("recipe", ["trimax", "similar-columns", "triadic"])
@pytest.mark.parametrize("budget", [{}, {"iterations": 19}, {"patterns": 700}])
def test_parallel_output_equals_sequential_output(recipe, budget, caplog):
    table = np.random.default_rng(1).integers(0, 6, (40, 10 if recipe == "trimax" else 8))
    options = {"budget": budget} | ({} if recipe == "triadic" else {"search.theta": 3})
    sequential, parallel = (
        patmine.run(recipe, table, overrides=options | {"workers": n}) for n in (1, 3)
    )
    assert (sequential.stopped, sequential.to_csv()) == (parallel.stopped, parallel.to_csv())
    assert len(sequential) >= 500
    assert "one thread" not in caplog.text


@pytest.mark.parametrize("workers", [1, 2])
def test_huge_enumeration_stops_at_time_budget(workers, caplog):
    table = np.random.default_rng(0).random((200, 60))
    options = {"search.theta": 0.8, "budget.seconds": 0.2, "workers": workers}
    result = patmine.run("trimax", table, overrides=options | {"constraints.min_support": 1})
    assert (result.stopped, result.stats["limit"]) == ("budget", "seconds")
    assert "partial" in caplog.text
