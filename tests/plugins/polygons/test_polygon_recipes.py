import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from support import polygon_oracle as oracle

LABELLED = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from("abc")), min_size=2, max_size=7
).filter(lambda rows: {"a"} < {row[2] for row in rows})
TARGET = {"target": {"column": "kind", "value": "a"}}
SQUARE = pl.DataFrame({"x": [0, 2, 0, 2, 1], "y": [0, 0, 2, 2, 1], "kind": list("aaabb")})


def get_vertices(pattern):
    return frozenset(map(oracle.to_exact_point, pattern.fields["vertices"]))


@given(
    LABELLED,
    st.sampled_from(["wracc", "density", "homogeneity"]),
    st.sampled_from([{}, {"min_vertices": 3}, {"max_vertices": 3}, {"max_area": 1}]),
    st.sampled_from(["tournament", "large-freq"]),
)
def test_complete_mcts_run_scores_every_polygon(rows, measure, limits, rollout):
    labels = [row[2] for row in rows]

    def compute_quality(vertices, covered):
        counts = [sum(labels[row] == label for row in covered) for label in "abc"]
        if measure == "homogeneity":
            return sum(count**2 for count in counts) / len(covered) ** 2
        if measure == "density":
            return (
                float(counts[0] / oracle.compute_area(vertices))
                if oracle.compute_area(vertices)
                else 0
            )
        return (counts[0] - len(covered) * labels.count("a") / len(rows)) / len(rows)

    expected = {
        vertices: compute_quality(vertices, covered)
        for vertices, covered in oracle.enumerate_polygons([row[:2] for row in rows]).items()
        if limits.get("min_vertices", 1) <= len(vertices) <= limits.get("max_vertices", 9)
        and oracle.compute_area(vertices) <= limits.get("max_area", 9)
    }
    recipe = {"language": {"use": "polygon", **limits}, "measure": measure, **TARGET}
    recipe["search"] = {"use": "mcts", "rollout": rollout}
    result = patmine.run(recipe, pl.DataFrame(rows, schema=["x", "y", "kind"], orient="row"))
    assert (result.stopped, len(result)) == ("complete", len(expected))
    assert {get_vertices(pattern): pattern.quality for pattern in result} == pytest.approx(expected)


@pytest.fixture(scope="module")
def band():
    points = np.random.default_rng(0).random((1500, 2))
    kind = np.where(abs(points[:, 0] - points[:, 1]) < 0.15, "a", "b")
    return pl.DataFrame({"x": points[:, 0], "y": points[:, 1], "kind": kind})


def test_polygon_outscores_box_on_diagonal_band(band):
    polygon = patmine.run("polygon-mcts", band, overrides=TARGET | {"budget.iterations": 2000})[0]
    boxes = patmine.run("mcts4dm", band, overrides=TARGET | {"budget.iterations": 2000})
    positive_rate = (band["kind"] == "a").mean()
    assert polygon.quality > 0.95 * positive_rate * (1 - positive_rate) > 1.5 * boxes[0].quality


@pytest.mark.parametrize("search", ["mcts", "beam"])
def test_ranked_polygons_satisfy_limits_and_cover_the_enclosed_rows(band, search):
    language = {"use": "polygon", "max_vertices": 5, "max_area": 0.1, "min_perimeter": 0.5}
    recipe = {"language": language, "search": search, "budget": {"iterations": 300}, **TARGET}
    result = patmine.run(recipe | {"filters": [{"use": "top", "k": 40}, "geometry"]}, band)
    assert len(result) == 40
    points = band["x"].to_numpy() + 1j * band["y"].to_numpy()
    for pattern, rows in zip(result, result.membership().T, strict=True):
        ring = np.array([complex(*vertex) for vertex in pattern.fields["vertices"]])
        sides = ((points[:, None] - ring) * (np.roll(ring, -1) - ring).conj()).imag
        assert ((sides > -1e-14).all(axis=1) == rows).all()
        assert pattern.support == rows.sum()
        assert len(ring) == pattern.fields["corners"] <= 5
        assert pattern.fields["area"] == pytest.approx(oracle.compute_area(get_vertices(pattern)))
        assert pattern.fields["area"] <= 0.1
        assert pattern.fields["perimeter"] >= 0.5


def get_hull_fields(frame, **overrides):
    overrides |= {"constraints.min_support": len(frame), "filters": ["geometry"]}
    (pattern,) = patmine.run("polygons", frame, overrides=overrides)
    return pattern.fields


def test_geometry_filter_adds_expected_metrics_for_a_square():
    fields = get_hull_fields(SQUARE, target="kind")
    assert fields.pop("vertices") == [[0, 0], [2, 0], [2, 2], [0, 2]]
    assert fields == {"corners": 4, "area": 4, "perimeter": 8, "density": 1.25, "homogeneity": 0.52}


def test_density_field_equals_density_measure():
    result = patmine.run("polygon-mcts", SQUARE, overrides=TARGET | {"measure": "density"})
    assert result[0].quality == 2
    assert all(pattern.quality == pattern.fields["density"] for pattern in result)


def test_geometry_filter_applies_min_density_and_min_homogeneity():
    filters = [{"use": "geometry", "min_homogeneity": 1, "min_density": 0.1}]
    frame = SQUARE.with_columns(kind=pl.Series(list("aabba")))
    result = patmine.run("polygons", frame, overrides={"target": "kind", "filters": filters})
    assert [pattern.fields["vertices"] for pattern in result] == [[[0, 0], [2, 0], [1, 1]]]


def test_geographic_coordinates_give_sizes_in_kilometres():
    frame = pl.DataFrame({"Latitude": [60, 60, 61, 61], "Longitude": [10, 11, 10, 11]})
    fields, radius, degree = get_hull_fields(frame), 6371.0072, math.radians(1)
    zone = radius**2 * degree * (math.sin(61 * degree) - math.sin(60 * degree))
    sides = radius * degree * (2 + math.cos(60 * degree) + math.cos(61 * degree))
    assert fields["vertices"][0] == [10, 60]
    assert (fields["area"], fields["perimeter"]) == pytest.approx((zone, sides), rel=1e-5)
    assert get_hull_fields(frame, **{"language.coordinates": "planar"})["area"] == 1


def test_geographic_area_treats_edges_as_linear_in_degrees():
    frame = pl.DataFrame({"lon": [0, 90, 0], "lat": [0, 0, 90]})
    assert get_hull_fields(frame)["area"] == pytest.approx(6371.0072**2)  # the integral of sin is 1


def test_row_id_column_is_not_selected_as_an_axis():
    frame = pl.DataFrame({"row id": [7, 3], "a": [1.5, 2.5], "b": [4, 5]})
    assert get_hull_fields(frame)["vertices"] == [[1.5, 4], [2.5, 5]]
    assert get_hull_fields(frame, **{"language.x": "b", "language.y": "a"})["vertices"][0] == [
        4,
        1.5,
    ]


@pytest.mark.parametrize(
    ("columns", "overrides", "message"),
    [
        ({"a": [1, 2]}, {}, "two numeric columns"),
        ({"x": [1.0, None], "y": [None, 2.0]}, {}, "no row has both"),
        ({"x": ["a", "b"], "y": [1, 2]}, {}, "not numeric"),
        ({"x": [1e200, 0], "y": [1, 2]}, {}, "magnitude exceeds"),
        ({"lon": [1, 2], "lat": [1, 200]}, {}, "not degrees"),
        ({"lon": [179, -179], "lat": [1, 2]}, {}, "0 to 360"),
        ({"x": [1], "y": [1]}, {"language.x": "x"}, "both x and y"),
        ({"x": [1], "y": [1]}, {"language.min_area": 2, "language.max_area": 1}, "above"),
        ({"x": [1], "y": [1]}, {"language": "interval"}, "the polygon language"),
        ({"x": [1], "y": [1]}, {"filters": [{"use": "geometry", "min_homogeneity": 1}]}, "target"),
    ],
)
def test_invalid_coordinates_or_options_raise_input_error(columns, overrides, message):
    with pytest.raises(patmine.InputError, match=message):
        patmine.run("polygons", pl.DataFrame(columns), overrides=overrides)


def test_geojson_writer_emits_each_geometry_type_and_rejects_other_languages(cli, tmp_path):
    (tmp_path / "in.csv").write_text("lat,lon\n50,4\n50,5.5\n51,4\n")
    settings = "--set", "constraints.min_support=0", "--output", "out.geojson"
    assert cli("run", "polygons", "--data", "in.csv", *settings).status == 0
    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    shapes = {f["properties"]["support"]: f["geometry"] for f in features}
    assert len(features) == 8
    assert [shapes[0], shapes[1]["type"], shapes[2]["type"]] == [None, "Point", "LineString"]
    assert shapes[3]["coordinates"] == [[[4, 50], [5.5, 50], [4, 51], [4, 50]]]
    refused = cli("run", "intervals", "--format", "geojson")
    assert (refused.status, refused.out) == (2, "")


def test_plot_escapes_axis_names():
    frame = SQUARE.rename({"x": "<b>", "y": "</svg>"})
    page = patmine.run("polygon-mcts", frame, overrides=TARGET).to_html()
    plot = page.split('id="view-polygons"')[1].split("</section>")[0]
    assert "<polygon " in plot
    assert "over 5 of the rows" in plot
    assert "&lt;b&gt;" in plot
    assert "<b>" not in plot


def test_shipped_recipes_give_expected_results_on_example_data():
    assert patmine.run("polygons").stopped == "complete"
    best = patmine.run("polygon-mcts", overrides={"budget.iterations": 100})[0]
    assert best.fields["positives"] > 0.5 * best.support > 500
