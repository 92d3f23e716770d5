import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

import patmine
from patmine_polygons.plane import Plane
from patmine_polygons.triangulation import TARGET, Triangulation, remove_hull_vertex
from support import polygon_oracle as oracle

SEARCHES = ["extreme-points", "delaunay", "cbo"]
GRID = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=8)
# The last three have too many digits for exact float arithmetic; the last is also not a grid.
COORDINATE_TRANSFORMS = [
    lambda n: n,
    lambda n: float(f"45.{n}"),
    lambda n: 2**60 + n,
    lambda n: float(f"{n * 123456789012345}e-20"),
    lambda n: n * 0.1,
]


def mine_polygons(points, search="extreme-points", support=0, **limits):
    frame = pl.DataFrame(points, schema=["x", "y"], orient="row")
    overrides = {f"language.{name}": value for name, value in limits.items()}
    overrides |= {"search": search, "constraints.min_support": support}
    return patmine.run("polygons", frame, overrides=overrides)


def assert_polygons_equal(result, expected):
    found = [
        (
            list(map(oracle.to_exact_point, p.fields["vertices"])),
            p.support,
            rows.nonzero()[0].tolist(),
        )
        for p, rows in zip(result, result.membership().T, strict=True)
    ]
    expected_rows = [
        (oracle.sort_counterclockwise(vertices), len(rows), sorted(rows))
        for vertices, rows in expected.items()
    ]
    assert sorted(found) == sorted(expected_rows)


@given(GRID, st.sampled_from(COORDINATE_TRANSFORMS))
def test_every_search_gives_the_hulls_of_all_subsets(points, transform):
    points = [(transform(x), transform(y)) for x, y in points]
    expected = oracle.enumerate_polygons(points)
    for search in [*SEARCHES, "add-intent"]:
        assert_polygons_equal(mine_polygons(points, search), expected)


@given(
    GRID,
    st.integers(0, 4),
    st.fixed_dictionaries(
        {},
        optional={
            "min_vertices": st.integers(1, 3),
            "max_vertices": st.integers(3, 4),
            "min_area": st.sampled_from([0.005, 0.01]),
            "max_area": st.sampled_from([0.01, 0.02, 0.03]),
            "min_perimeter": st.sampled_from([0.2, 0.4]),
            "max_perimeter": st.sampled_from([0.4, 0.6, 0.8]),
        },
    ),
)
def test_limits_are_inclusive_and_results_match_oracle(points, support, limits):
    points, support = [(x / 10, y / 10) for x, y in points], min(support, len(points))

    def is_within_limits(vertices):
        length = Fraction(f"{oracle.compute_perimeter(vertices):.9f}")
        sizes = {
            "vertices": len(vertices),
            "area": oracle.compute_area(vertices),
            "perimeter": length,
        }
        return all(
            (sizes[name[4:]] - Fraction(str(limit))) * (1 if name[:3] == "min" else -1) >= 0
            for name, limit in limits.items()
        )

    all_polygons = oracle.enumerate_polygons(points).items()
    expected = {
        vertices: rows
        for vertices, rows in all_polygons
        if len(rows) >= support and is_within_limits(vertices)
    }
    for search in [*SEARCHES, "add-intent"]:
        assert_polygons_equal(mine_polygons(points, search, support, **limits), expected)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("points", "by_vertices"),
    [
        ([(0, 0), (1, 1), (2, 2), (3, 3)], [1, 4, 6]),
        ([(0.1, 0.3), (0.2, 0.6), (0.3, 0.9), (0.7, 2.1)], [1, 4, 6]),
        ([(0, 0), (2, 0), (0, 2), (2, 2)], [1, 4, 6, 4, 1]),
        ([(0, 0), (2, 0), (0, 2), (2, 2), (1, 1)], [1, 5, 10, 8, 1]),
        ([(3, 1), (4, 1), (1, 0), (4, 4)], [1, 4, 6, 4]),
        (list(itertools.product(range(3), repeat=2)), [1, 9, 36, 76, 70, 20, 2]),
        ([(1, 1), (1, 1)], [1, 1]),
    ],
)
def test_known_point_sets_give_expected_counts_by_vertex_count(search, points, by_vertices):
    sizes = Counter(len(pattern.fields["vertices"]) for pattern in mine_polygons(points, search))
    assert sizes == dict(enumerate(by_vertices))


def test_segment_extension_yields_no_duplicates_unlike_published_pseudocode():
    assert len(mine_polygons([(0, 3), (1, 2), (4, 1), (1, 1), (0, 0)])) == 27


@pytest.mark.parametrize(
    ("rows", "count", "searches"),
    [(10, 355, 3), (20, 3870, 3), (30, 38126, 3), (60, 1673147, 2), (80, 8606534, 1)],
)
def test_iris_polygon_counts_match_reference(cli, reference_data, rows, count, searches):
    path = reference_data / f"polygons/irisSLSW-{rows}.csv"
    for search in SEARCHES[:searches]:
        settings = "--set", "constraints.min_support=0", "--set", f"search={search}"
        assert cli("run", "polygons", "--data", path, "--count", *settings).out == f"{count}\n"


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("rows", [63, 64, 65])
def test_collinear_points_give_every_point_and_segment(search, rows):
    assert len(mine_polygons([(1, n) for n in range(rows)], search, 1)) == math.comb(rows + 1, 2)


@pytest.mark.parametrize("search", SEARCHES)
def test_every_subset_of_a_parabola_is_a_polygon(search):
    assert len(mine_polygons([(n, n * n) for n in range(12)], search)) == 2**12


@pytest.mark.parametrize("search", [*SEARCHES, "add-intent"])
def test_a_row_without_a_coordinate_is_in_no_polygon(search):
    result = mine_polygons([(0, 0), (None, 1), (2, 2), (1, None)], search, 1)
    assert sorted(result.membership().T.astype(int).tolist()) == [
        [0, 0, 1, 0],
        [1, 0, 0, 0],
        [1, 0, 1, 0],
    ]


@pytest.mark.parametrize(
    ("search", "support", "limits"),
    [
        ("extreme-points", 1, {"max_perimeter": 0.2}),
        ("extreme-points", 1, {"max_vertices": 1}),
        ("extreme-points", 1, {"max_area": 0}),
        ("extreme-points", 99, {}),
        ("delaunay", 98, {}),
        ("delaunay", 1, {"min_area": 0.88}),
        ("cbo", 1, {"max_perimeter": 0.2}),
    ],
)
def test_monotone_limits_prune(search, support, limits):
    """Unpruned, these points have far more than a million polygons."""
    result = mine_polygons(
        np.random.default_rng(0).random((100, 2)).tolist(), search, support, **limits
    )
    assert len(result)
    assert result.stats["iterations"] < 1_000_000


@pytest.mark.parametrize("search", SEARCHES)
def test_large_enumeration_stops_at_budget_and_logs_partial_result(search, caplog):
    frame = pl.DataFrame(np.random.default_rng(0).random((3000, 2)), schema=["x", "y"])
    result = patmine.run("polygons", frame, overrides={"search": search, "budget.iterations": 500})
    assert (result.stopped, result.stats["iterations"]) == ("budget", 500)
    assert "partial" in caplog.text


def test_triangulation_stays_delaunay_after_hull_vertex_removal():
    points = np.array(sorted(np.random.default_rng(1).random((60, 2)).tolist()))
    columns = (patmine.Column("", "numeric", axis, np.zeros(60, bool)) for axis in points.T)
    mesh = Triangulation.create(Plane.create(*columns, is_geographic=False))
    mesh.undo_log = np.empty((100_000, 3), np.int32)
    for removed_count in range(50):
        pairs = mesh.cells[TARGET, : mesh.half_edge_count].reshape(-1, 2).tolist()
        triangles = (Delaunay(points[removed_count:]).simplices + removed_count).tolist()
        expected = {
            frozenset(pair)
            for triangle in triangles
            for pair in itertools.combinations(triangle, 2)
        }
        assert {frozenset(pair) for pair in pairs if min(pair) >= removed_count} == expected
        remove_hull_vertex(mesh, removed_count, np.empty(60, np.int32))
