"""Reference results, input formats, limits and the report."""

import datetime
import gzip
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import patmine
from support.dependency_oracle import get_dependencies
from support.paths import REPOSITORY_ROOT

TUPLES = REPOSITORY_ROOT / "recipes/data/tuples.csv"
EXPECTED_FD_COUNTS = {
    "iris": 4,
    "breast-cancer-wisconsin": 46,
    "abalone": 137,
    "diagnostics": 37,
    "servo": 1,
    "hughes": 3,
    "cmc": 1,
    "caulkins": 227,
    "credit": 1099,
    "adult": 78,
    "mushroom": 3584,
    "horse-colic": 128_726,
}


def get_descriptions(recipe, data=None, overrides=()):
    return {pattern.description for pattern in patmine.run(recipe, data, overrides=overrides)}


@pytest.mark.parametrize("name", EXPECTED_FD_COUNTS)
def test_minimal_dependencies_match_reference_lists(reference_data, name):
    lists = json.loads(
        gzip.decompress((reference_data / "expected/minimal_fds.json.gz").read_bytes())
    )
    [expected] = (value for key, value in lists.items() if key.split(".")[0] == name)
    [path] = (reference_data / "fd").glob(f"{name}.*")
    result = patmine.run("dependencies", path, overrides={"data.header": False})
    assert len(result) == EXPECTED_FD_COUNTS[name]
    assert {p.description for p in result} == {
        f"{{{', '.join(f'column_{c + 1}' for c in sorted(lhs))}}} -> {{column_{rhs + 1}}}"
        for lhs, rhs in expected
    }


def test_recipes_on_thesis_table_give_published_results():
    for recipe in ("dependencies", "dependency-basis"):
        assert get_descriptions(recipe, TUPLES) == {"{a} -> {d}", "{d} -> {a}"}
    assert get_descriptions("keys", TUPLES) == {"{a, b, c}", "{b, c, d}"}
    closed = ["", "abcd", "abd", "acd", "ad", "b", "bc", "c"]
    assert get_dependencies(patmine.run("partitions"), "intent") == list(zip(closed))
    lattice = patmine.run("partitions", overrides={"language": "tolerance"})
    assert {"".join(p.fields["intent"]): p.fields["blocks"] for p in lattice} == {
        "": [[1, 2, 3, 4]],
        "b": [[1, 2, 4], [1, 3]],
        "c": [[1, 2, 3], [2, 4]],
        "bc": [[1, 2], [1, 3], [2, 4]],
        "abcd": [[1, 3], [2, 4]],
    }
    dmvds = "a b cd,a bc d,a bd c,d a bc,d ab c,d ac b,ab c d,ac b d,ad b c,bd a c,cd a b"
    expected = sorted(tuple(text.split()) for text in dmvds.split(","))
    assert get_dependencies(patmine.run("dmvds"), "lhs", "rhs", "rest") == expected


@pytest.mark.parametrize("cells", ["1 1.0 01 1e0", "yes Yes YES no", "? NA - null", "1 2 oops inf"])
def test_verbatim_reader_distinguishes_cells_by_their_text(cli, cells):
    lines = [f"{cell},{n},{n}" for cell, n in zip(cells.split(), (1, 2, 3, 6), strict=True)]
    Path("t.csv").write_text("\n".join(lines))
    outcome = cli("run", "dependencies", "--data=t.csv", "--set=data.header=false", "--format=json")
    document = json.loads(outcome.out)
    assert (outcome.err, document["stats"]["rows"], len(document["patterns"])) == ("", 4, 6)


@pytest.mark.parametrize("recipe", ["dependencies", "keys", "dmvds", "partitions", "pair-context"])
def test_totals_row_is_skipped_and_logged_unless_keep_totals_is_set(cli, recipe):
    rows = "shop,sold,kept\neast,1,2\nwest,2,2\nnorth,3,2\n"
    Path("clean.csv").write_text(rows)
    Path("t.csv").write_text(rows + "Total,6,6\n")

    def run_and_parse(*arguments):
        outcome = cli("run", recipe, "--format=json", *arguments)
        return json.loads(outcome.out)["patterns"], "skipped the totals row" in outcome.err

    clean, _ = run_and_parse("--data=clean.csv")
    assert run_and_parse("--data=t.csv") == (clean, True)
    kept, is_logged = run_and_parse("--data=t.csv", "--set=data.reader.keep_totals=true")
    assert (kept != clean, is_logged) == (True, False)


@pytest.mark.parametrize("reader", ["verbatim", "row-pairs"])
def test_reader_without_recipe_skips_totals_row(cli, reader):
    Path("t.csv").write_text("shop,sold,kept\neast,1,2\nwest,2,2\nnorth,3,2\nTotal,6,6\n")
    Path("bare.yaml").write_text(f"data: {{reader: {reader}}}\nsearch: rows\n")
    outcome = cli("run", "bare.yaml", "--data=t.csv", "--format=json")
    assert json.loads(outcome.out)["stats"]["rows"] == 3  # three rows make three pairs
    assert "skipped the totals row" in outcome.err


def test_array_input_gets_numbered_columns_and_must_be_two_dimensional():
    result = patmine.run("dependencies", np.array([[1, 5], [2, 5], [3, 6]]))
    assert get_dependencies(result, "lhs", "rhs") == [("1", "2")]
    with pytest.raises(patmine.InputError, match="2 dimensions, not 3"):
        patmine.run("dependencies", np.zeros((2, 2, 2)))


def test_every_format_is_read_verbatim_unless_a_type_is_forced(tmp_path):
    frame = pl.DataFrame({"a": ["1", "1.0", "2"], "b": ["x", "y", "x"]})
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_ndjson(tmp_path / "t.jsonl")
    frame.write_csv(tmp_path / "t.csv", separator=";")
    for data in (frame, *tmp_path.iterdir()):
        assert get_descriptions("dependencies", data) == {"{a} -> {b}"}
        assert not get_descriptions("dependencies", data, {"data.types.a": "numeric"})


@pytest.mark.parametrize(
    ("values", "tolerance", "are_similar"),
    [
        ([0.1, 0.4], 0.3, True),
        ([0.1, 0.4000000000000001], 0.3, False),
        ([2**62, 2**62 + 2], 1, False),
        ([2**62, 2**62 + 1], 1, True),
        ([-1e300, 1e-300], 1e300, False),
        ([datetime.date(2024, 2, 28), datetime.date(2024, 3, 1)], 2, True),
        ([datetime.datetime(2024, 1, 1), datetime.datetime(2024, 1, 1, 13)], 0.5, False),
    ],
)
def test_similarity_at_tolerance_boundary_is_exact(values, tolerance, are_similar):
    overrides = {"language.tolerances.x": tolerance}
    assert (
        bool(get_descriptions("similarity-dependencies", {"x": values}, overrides)) == are_similar
    )


def test_example_data_has_two_violating_rows():
    assert [p.fields["row"] for p in patmine.run("violations")] == [17, 42]
    result = patmine.run("dependencies", overrides={"search": {"max_error": 0.05, "rhs": ["city"]}})
    rows = {p.description: p.fields["violating_rows"] for p in result}
    assert rows["{postcode} -> {city}"] == [17, 42]
    assert "{service same, weight_kg up} -> {price up}" in get_descriptions("order-dependencies")


@pytest.mark.parametrize("recipe", ["dependencies", "keys", "dmvds", "dependency-basis"])
def test_large_search_stops_at_iteration_budget(recipe, caplog):
    frame = pl.DataFrame(np.random.default_rng(0).integers(0, 2, (200, 60)))
    result = patmine.run(recipe, frame, overrides={"budget.iterations": 20_000})
    assert (result.stopped, result.stats["iterations"]) == ("budget", 20_000)
    assert "partial" in caplog.text


def test_batch_written_descriptions_match_their_fields(cli):
    pl.DataFrame(np.random.default_rng(0).integers(0, 3, (12, 9))).write_csv("t.csv")
    written = json.loads(cli("run", "dmvds", "--data=t.csv", "--format=json").out)["patterns"]
    assert len(written) > 1000
    for pattern in written:
        x, y, z = (", ".join(pattern[side]) for side in ("lhs", "rhs", "rest"))
        assert pattern["description"] == f"{{{x}}} -> {{{y}}} | {{{z}}}"


@pytest.mark.parametrize(
    ("recipe", "setting", "message"),
    [
        ("order-dependencies", "search.max_error=0.1", "needs the language partition"),
        ("order-dependencies", "search=keys", "needs the language partition"),
        ("order-dependencies", "search=cbo", "closure"),
        ("dependencies", "search.rhs=[cty]", "did you mean 'city'"),
        ("dependencies", "language=itemset", "needs the language partition"),
        ("similarity-dependencies", "language.tolerances.service=1", "is read as text"),
        ("similarity-dependencies", "language.tolerances.price=-1", "0 or more"),
        ("violations", "search={lhs: [], rhs: []}", "name the dependency"),
    ],
)
def test_invalid_setting_exits_with_status_2_and_a_message(cli, recipe, setting, message):
    outcome = cli("run", recipe, "--set", setting)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize(
    ("recipe", "overrides", "title"),
    [
        ("dependencies", {}, "Columns that determine others"),
        ("keys", {}, "Columns that determine others"),
        ("dependencies", {"search.max_error": 0.25}, "Rows to check"),
        ("violations", {"search.lhs": ["<b>"], "search.rhs": ["c"]}, "Rows to check"),
        ("partitions", {}, "Lattice"),
    ],
)
def test_report_escapes_column_names_and_values(recipe, overrides, title):
    frame = {"<b>": ["<u>", "<u>", "<u>", "y"], "c": [1, 1, 2, 3], "d": [1, 2, 3, 1]}
    page = patmine.run(recipe, frame, overrides=overrides).to_html()
    assert title in page
    assert "&lt;b&gt;" in page
    assert "<u>" not in page


def test_long_search_without_patterns_stops_at_a_chosen_iteration_limit(caplog):
    frame = pl.DataFrame(np.random.default_rng(0).integers(0, 2, (2000, 40)))
    result = patmine.run("dmvds", frame, overrides={"constraints.min_support": {"max_patterns": 5}})
    assert (len(result), result.stopped, result.stats["limit"]) == (0, "budget", "iterations")
    assert "budget.iterations = 200000" in caplog.text
