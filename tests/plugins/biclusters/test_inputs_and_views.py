import json
import re

import numpy as np
import pytest

import patmine
from patmine_biclusters.trilattice import Side, compute_line_positions


def get_descriptions(recipe, data=None, **overrides):
    options = {key.replace("__", "."): value for key, value in overrides.items()}
    return sorted(pattern.description for pattern in patmine.run(recipe, data, overrides=options))


def test_example_recipes_find_planted_biclusters():
    planted = "{g01, g04, g05, g10, g14, g18, g21} x {heat, cold, acid, dark}"
    assert any(text.startswith(f"{planted} in [9.") for text in get_descriptions("trimax"))
    assert planted in get_descriptions("similar-columns")
    assert "{east, north, west} x {coffee, tea} x {autumn, winter}" in get_descriptions("polyadic")
    assert get_descriptions("n-clusters")[0].startswith(
        "{g1, g3, g4} x {heat, salt} x {6, 24} in [8"
    )
    assert "{g1, g2, g3} x {m1, m2, m3} in [1, 2]" in get_descriptions("triadic")


@pytest.mark.parametrize(
    ("low", "high", "theta", "is_similar"),
    [
        ("0.1", "0.4", "0.3", True),
        ("-0.1", "0.2", "0.3", True),
        ("0", "0.30000000000000004", "0.3", False),
        ("1000000.1", "1000000.4", "0.3", True),
        ("9007199254740992", "9007199254740993", "0", False),
        ("9007199254740993", "9007199254740995", "2", True),
        ("-1.7e308", "1.7e308", "1e308", False),
    ],
)
def test_theta_compares_exact_decimal_values(cli, tmp_path, low, high, theta, is_similar):
    (tmp_path / "t.csv").write_text(f"a,b\n{low},{high}\n")
    outcome = cli("run", "trimax", "--data", "t.csv", "--set", f"search.theta={theta}", "--count")
    assert int(outcome.out) == (1 if is_similar else 2)


def test_arrays_keep_their_decimals_and_masks(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[0.1, 0.4]], np.float32))
    assert get_descriptions("trimax", tmp_path / "a.npy", search__theta=0.3) == [
        "{1} x {1, 2} in [0.1, 0.4]"
    ]
    assert get_descriptions("trimax", np.ma.masked_equal([[1, -9]], -9)) == ["{1} x {1} in [1, 1]"]


@pytest.mark.parametrize("recipe", ["trimax", "triadic", "similar-columns"])
def test_missing_cells_yield_no_bicluster(recipe):
    assert get_descriptions(recipe, np.full((2, 2), np.nan), data__types={"1": "numeric"}) == []


def test_similar_columns_applies_per_column_theta():
    table = {"age": [20, 24, 40], "pay": [1000, 1900, 1500]}
    actual = get_descriptions(
        "similar-columns", table, search={"theta": 5, "thetas": {"pay": 1000}}
    )
    assert actual == ["{1, 2, 3} x {pay}", "{1, 2} x {age, pay}", "{3} x {age, pay}"]


def test_scored_biclusters_rank_by_cell_count():
    options = {"language.scored": True, "filters": [{"use": "rank", "k": 2}]}
    assert [pattern.quality for pattern in patmine.run("trimax", overrides=options)] == [28, 20]


def test_bulk_output_equals_per_pattern_output(cli, tmp_path):
    table = np.random.default_rng(0).integers(0, 4, (90, 10))
    np.save(tmp_path / "t.npy", table)
    out = cli("run", "trimax", "--data", "t.npy", "--set", "search.theta=1", "--format", "json").out
    result = patmine.run("trimax", table, overrides={"search.theta": 1})
    assert json.loads(out)["patterns"] == [pattern.to_dict() for pattern in result]
    assert " more} x {" in out
    assert (np.flatnonzero(result.membership(1)) + 1).tolist() == result[0].fields["rows"]


@pytest.mark.parametrize(
    ("recipe", "data", "overrides", "message"),
    [
        ("trimax", None, {"search.theta": -1}, "theta"),
        ("trimax", None, {"search.theta": float("inf")}, "theta"),
        ("trimax", None, {"search.min_columns": 9}, "9 columns: the data has 8"),
        ("trimax", None, {"search.min_sizes": {"row": 2}}, "rows"),
        ("trimax", None, {"search": "cbo"}, "closure"),
        ("trimax", None, {"language": "interval"}, "needs the language"),
        ("trimax", {"a": ["x", "x"]}, {}, "numeric column"),
        ("trimax", {"a": [2**60 + 1], "b": [0.5]}, {}, "too long"),
        ("trimax", np.ones((2, 2, 2)), {}, "n-clusters"),
        ("trimax", np.ones(3), {}, "two axes"),
        ("polyadic", None, {"search": "similar-columns"}, "bicluster"),
        ("polyadic", {"a": [1, 2]}, {}, "each give an axis"),
        ("polyadic", dict.fromkeys("abc", np.arange(600)), {}, "600 x 600 x 600"),
        ("n-clusters", {"a": [1, 1], "b": [2, 2], "v": [3, 4]}, {}, r"\(1, 2\) a different value"),
        ("n-clusters", None, {"language.value": "gene"}, "not numeric"),
        ("similar-columns", None, {"search.thetas": {"het": 1}}, "heat"),
    ],
)
def test_invalid_options_or_data_raise_input_error(recipe, data, overrides, message):
    with pytest.raises(patmine.InputError, match=message):
        patmine.run(recipe, data, overrides=overrides)


def test_a_pickle_is_not_loaded(cli, tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}]], object))
    outcome = cli("run", "trimax", "--data", "t.npy")
    assert outcome.status == 2
    assert "cannot read t.npy" in outcome.err


def get_view_section(page, name):
    return re.search(f'<section id="view-{name}".*?</section>', page, re.DOTALL)[0]


def test_report_draws_heat_maps_and_trilattice_with_escaped_labels(tmp_path):
    table = {"name": ["<b>", "y"], "<i>": [1, 2], "v": [1, None]}
    result = patmine.run("trimax", table)
    page = result.to_html()
    assert "&lt;b&gt;, &lt;i&gt;: 1" in get_view_section(page, "heat-maps")
    assert get_view_section(page, "heat-maps").count("<rect") == 2 * (3 + 1)
    assert get_view_section(page, "trilattice").count("<circle") == 2 + 3 * 2
    assert "<i>" not in page
    result.save(tmp_path / "r.json")
    assert "Not shown" in get_view_section(patmine.load(tmp_path / "r.json").to_html(), "heat-maps")
    assert "season" in get_view_section(patmine.run("polyadic").to_html(), "trilattice")


def test_trilattice_lines_meet_when_a_straight_layout_exists():
    chain = [frozenset(range(size)) for size in (1, 2, 3)]
    set_indices = ([2, 0, 0, 1], [0, 2, 0, 1], [0, 0, 2, 0])
    lines = compute_line_positions(
        [Side("", chain, [], side_values) for side_values in set_indices]
    )
    assert sum(
        side_values[indices] for side_values, indices in zip(lines, set_indices, strict=True)
    ) == pytest.approx([1] * 4)
    assert all((np.diff(np.sort(side_values)) > 0.05).all() for side_values in lines)
