"""Counts from other programs. pyfim omits the top concept, hence the `+ 1`."""

import pytest

IRIS, TAB_SEPARATED = ["data.ignore=[row id]"], ["data.reader=csv", "data.ignore=[row ID]"]
CONTEXTS = {
    "livingbeings_en": 19,
    "planets_en": 12,
    "bodiesofwater_en": 12,
    "driveconcepts_en": 24,
    "tealady": 65,
    "seasoningplanner_de": 532,
    "mushroom500": 17_782,
    "tictactoe": 59_505,
}
CLOSED_COUNTS = {
    "mushroom": {813: 4_884, 82: 51_639, 1: 238_708},
    "chess": {2557: 5_083, 1918: 98_392, 1279: 1_361_157, 959: 5_316_467},
}
CASES = [
    *(("concepts", f"contexts/{name}.cxt", 0, [], count) for name, count in CONTEXTS.items()),
    *(
        ("concepts", f"itemsets/{name}.dat.gz", support, [], count + 1)
        for name, counts in CLOSED_COUNTS.items()
        for support, count in counts.items()
    ),
    ("concepts", "itemsets/europarl.data.gz", 0, [], 1_307),
    ("concepts", "itemsets/haberman12.data.gz", 0, [], 106_625),
    ("intervals", "intervals/BL.dat", 1, TAB_SEPARATED, 272_222),
    ("intervals", "intervals/BK.dat", 80, TAB_SEPARATED, 571_700),
    ("intervals", "intervals/AP.dat", 110, TAB_SEPARATED, 232_385),
    ("intervals", "intervals/iris.csv", 1, IRIS, 6_516_291),
    ("intervals", "polygons/irisSLSW-150.csv", 1, IRIS, 14_805),
    ("interval-generators", "intervals/BL.dat", 20, TAB_SEPARATED, 66_350),
]


@pytest.mark.parametrize(("recipe", "path", "min_support", "settings", "count"), CASES)
def test_pattern_count_matches_reference(
    cli, reference_data, recipe, path, min_support, settings, count
):
    settings = [
        f"--set={setting}" for setting in (*settings, f"constraints.min_support={min_support}")
    ]
    outcome = cli("run", recipe, "--count", "--data", reference_data / path, *settings)
    assert outcome.out == f"{count}\n", outcome.err


@pytest.mark.parametrize(("name", "count"), [("europarl", 1_307), ("haberman12", 106_625)])
def test_cboi_pattern_count_matches_reference(cli, reference_data, name, count):
    stem = reference_data / "itemsets" / name
    implications = f"--set=search.implications={stem}.implications"
    outcome = cli("run", "cboi", "--count", "--data", f"{stem}.data.gz", implications)
    assert outcome.out == f"{count}\n", outcome.err
