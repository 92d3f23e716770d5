"""GeoJSON follows RFC 7946, and a result holds row positions only on request."""

import json
from pathlib import Path

import pytest

import patmine

TRIANGLE = "37.7,-122.4\n37.8,-122.3\n37.9,-122.5\n"
EXPECTED_RING = [[-122.5, 37.9], [-122.4, 37.7], [-122.3, 37.8]]  # counterclockwise
SHORT_RUN = {"budget.iterations": 20}


def export_geojson(cli, text, *settings):
    Path("in.csv").write_text(text)
    flags = [f"--set={setting}" for setting in settings]
    return cli("run", "polygons", "--data=in.csv", "--format=geojson", *flags)


def get_geometries(outcome, support):
    features = json.loads(outcome.out)["features"]
    return [f["geometry"] for f in features if f["properties"]["support"] == support]


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("pickupLat,pickupLon", []),
        ("GPSLatitude,GPSLongitude", []),
        ("lat1,lng1", []),
        ("decimallatitude,decimallongitude", []),
        ("lat,lon", ["language.x=lat", "language.y=lon"]),
        ("Breite,Laenge", ["language.x=Laenge", "language.y=Breite"]),
    ],
)
def test_latitude_first_columns_are_written_longitude_first(cli, header, settings):
    (geometry,) = get_geometries(export_geojson(cli, f"{header}\n{TRIANGLE}", *settings), 3)
    *ring, last = geometry["coordinates"][0]
    start = ring.index(EXPECTED_RING[0])
    assert (ring[start:] + ring[:start], last) == (EXPECTED_RING, ring[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n500000,4100000\n500100,4100300\n", "'x' has 500000, outside -180 to 180"),
        ("x,y\n181,1\n170,2\n", "'x' has 181"),
        ("flat,salon\n48.8,2.3\n48.9,2.4\n", "are not named as such"),
    ],
)
def test_axes_that_are_not_known_to_be_degrees_are_refused(cli, text, message):
    status, out, err = export_geojson(cli, text)
    assert (status, out) == (2, "")
    assert message in err
    assert "language.x" in err


def test_longitudes_above_180_are_wrapped_and_shapes_are_cut_at_the_antimeridian(cli):
    outcome = export_geojson(cli, "lon,lat\n179,0\n181,0\n181,2\n")
    assert sorted(g["coordinates"] for g in get_geometries(outcome, 1)) == [
        [-179, 0],
        [-179, 2],
        [179, 0],
    ]
    segments = [[[179, 0], [180, 1]], [[-180, 1], [-179, 2]]]
    assert {"type": "MultiLineString", "coordinates": segments} in get_geometries(outcome, 2)
    west = [[180, 1], [179, 0], [180, 0], [180, 1]]
    east = [[-180, 1], [-180, 0], [-179, 0], [-179, 2], [-180, 1]]
    assert get_geometries(outcome, 3) == [{"type": "MultiPolygon", "coordinates": [[west], [east]]}]


@pytest.mark.parametrize("recipe", ["polygons", "polygon-mcts"])
def test_a_stored_result_has_no_row_positions_and_its_report_draws_polygons(tmp_path, recipe):
    result = patmine.run(recipe, overrides=SHORT_RUN if recipe == "polygon-mcts" else {})
    assert "of the rows" in result.to_html()
    result.save(tmp_path / "result.json")
    stored = patmine.load(tmp_path / "result.json")
    assert stored.stats["plane"].keys() == {"axes", "degrees"}
    assert "<polygon " in stored.to_html()


def test_backdrop_stores_the_requested_number_of_positions():
    overrides = SHORT_RUN | {"summaries.backdrop.max_points": 50}
    plane = patmine.run("polygon-mcts", overrides=overrides).stats["plane"]
    assert len(plane["positives"] + plane["others"]) == 50
