"""An exported filter selects exactly the mined rows, or raises `InputError`."""

import contextlib
import datetime
import os
import sqlite3
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psycopg
import pytest

import patmine
from patmine import InputError

SQL_ENGINES = ["sqlite", "duckdb", "postgres"]
ENGINES = ["pandas", "polars", *SQL_ENGINES]
POSTGRES_TYPES = {
    pl.Float64: "double precision",
    pl.Float32: "real",
    pl.Int64: "bigint",
    pl.String: "text",
    pl.Boolean: "boolean",
    pl.Decimal: "numeric",
    pl.Date: "date",
    pl.Datetime: "timestamp",
}
PRICES = [0.1, 0.2, 0.3, 0.4, 0.7]
TYPED_COLUMNS = {
    "nan": pl.Series([0.1, float("nan"), 0.3, None, 0.5]),
    "long-doubles": pl.Series([0.1 + 0.2, 0.3, 1 / 3, np.nextafter(1 / 3, 1), 123456.78901234567]),
    "float32": pl.Series(PRICES, dtype=pl.Float32),
    "float32-nan": pl.Series([*PRICES[:4], float("nan")], dtype=pl.Float32),
    "decimal": pl.Series([Decimal(text) for text in ("0.10", "0.35", "1.15", "19.99")] + [None]),
}
TEMPORAL_COLUMNS = {
    "milliseconds": pl.Series([100, 300, 700, 86_400_000, None]).cast(pl.Duration("ms")),
    "nanosecond-durations": pl.Series([1, 2, 1001, 3 * 10**8, None]).cast(pl.Duration("ns")),
    "nanoseconds": (pl.Series([0, 1, 2, 1000, 1001]) + 17 * 10**17).cast(pl.Datetime("ns")),
}
TEXT_COLUMNS = {
    "padded": [" red", " blue", "red ", " green", " "],
    "padded-numbers": [" 1.5", " 2", " 10", " ?", " 3"],
    "padded-integers": [" 1", " 2", " 10", " 20", " 3"],
    "spellings": ["yes", "Yes", "no", "NO", "maybe"],
    "markers": ["1.5", "?", "10", "NA", "9"],
    "declared-marker": ["1", "-999", "10", "", "9"],
    "declared-level": ["red", "-999", "blue", "", "green"],
    "nan-text": ["1.5", "NaN", "10", "nan", "9"],
    "decimal-commas": ['"1,5"', '"2,25"', '"10,5"', "", "9"],
    "thousands": ['"1,500.5"', "900", '"12,000"', "", "9"],
    "booleans": ["true", "false", "TRUE", "", "false"],
    "padded-booleans": [" true", " false", " true", " false", " false"],
    "dates-with-markers": ["2024-01-31", "?", "2024-02-01", "2023-12-01", "NA"],
    "iso-times": [f"2024-01-31T{hour:02}:30:00" for hour in range(8, 13)],
    "level-none": ["None", "red", "blue", "None", "green"],
}


@pytest.fixture(scope="module")
def postgres():
    if not (url := os.environ.get("PATMINE_TEST_POSTGRES_URL")):
        pytest.skip("set PATMINE_TEST_POSTGRES_URL to a PostgreSQL database, as .ci/run does")
    with psycopg.connect(url) as connection:
        yield connection


@pytest.fixture
def open_table(request):
    """Load a table into an engine, and return a function from a pattern to its row indices."""
    stack = contextlib.ExitStack()

    def open_table(engine, frame, pandas_frame=None):
        frame = frame.with_columns(row=pl.int_range(pl.len()))
        if engine == "polars":
            return lambda pattern: select_in_polars(pattern, frame)
        if engine == "pandas":
            df = frame.to_pandas() if pandas_frame is None else pandas_frame
            return lambda pattern: select_in_pandas(pattern, df)
        if engine == "duckdb":
            connection = stack.enter_context(duckdb.connect())
            connection.from_arrow(frame.to_arrow()).create("t")
        elif engine == "sqlite":
            connection = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))
            storable = frame.with_columns(pl.col(pl.Decimal).cast(pl.Float64))
            storable.to_pandas().to_sql("t", connection)
        else:
            connection = request.getfixturevalue("postgres")
            stack.enter_context(connection.transaction(force_rollback=True))
            columns = (f'"{n}" {POSTGRES_TYPES[t.base_type()]}' for n, t in frame.schema.items())
            connection.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
            with connection.cursor().copy("COPY t FROM STDIN") as copy:
                for row in frame.iter_rows():
                    copy.write_row(row)

        def select_in_sql(pattern):
            where = pattern if isinstance(pattern, str) else pattern.to_sql()
            rows = connection.execute(f'SELECT "row" FROM t WHERE {where}').fetchall()
            return sorted(row for (row,) in rows)

        return select_in_sql

    with stack:
        yield open_table


def select_in_pandas(pattern, df):
    rows = df[pattern.to_pandas()].index.tolist()
    assert eval(pattern.to_code("pandas"), {"df": df, "pd": pd}).index.tolist() == rows
    return rows


def select_in_polars(pattern, df):
    rows = df.filter(pattern.to_polars())["row"].to_list()
    assert eval(pattern.to_code("polars"), {"df": df, "pl": pl})["row"].to_list() == rows
    return rows


def mine_table(data, **overrides):
    recipe = {
        "target": {"column": "y", "value": "1"},
        "measure": "wracc",
        "search": {"use": "beam", "width": 20},
    }
    return patmine.run(recipe, data, overrides=overrides)


def generate_labels():
    """Yield targets that call for equalities, sets and bounds on a column of 5 values."""
    for positives in ({0}, {1, 3}, {2, 3, 4}, {0, 1, 2}):
        yield [int(index in positives) for index in range(5)] * 4


def mine_frames(values, **overrides):
    frames = [pl.DataFrame({"x": pl.concat([values] * 4), "y": y}) for y in generate_labels()]
    results = [mine_table(frame, **overrides) for frame in frames]
    return frames[0], results + [
        mine_table(frame.to_pandas(), **overrides) for frame in frames[1:2]
    ]


def mine_files(path, cells, header="x,y", **overrides):
    results = []
    for labels in generate_labels():
        rows = (f"{cell},{label}" for cell, label in zip(cells * 4, labels, strict=True))
        path.write_text("\n".join([header, *rows]) + "\n")
        results.append(mine_table(path, **overrides))
    return results


def assert_exact(results, select_rows):
    assert any(results)
    for result in results:
        for pattern, mask in zip(result, result.membership().T, strict=True):
            assert mask.sum() == pattern.support
            assert select_rows(pattern) == np.flatnonzero(mask).tolist(), pattern.description


def assert_applies(results, data):
    for result in results:
        assert (result.apply(data) == result.membership()).all()


@pytest.fixture(
    scope="module",
    params=[(k, t) for k in TYPED_COLUMNS for t in ("numeric", "nominal")],
    ids="-".join,
)
def typed_case(request):
    kind, column_type = request.param
    return mine_frames(TYPED_COLUMNS[kind], **{"data.types.x": column_type})


@pytest.fixture(scope="module", params=TEXT_COLUMNS)
def text_case(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("filters") / "t.csv"
    reader = {"use": "csv", "missing": ["-999"] if request.param.startswith("declared") else []}
    return path, mine_files(path, TEXT_COLUMNS[request.param], **{"data.reader": reader})


@pytest.mark.parametrize("engine", ENGINES)
def test_filter_on_typed_column_selects_mined_rows(typed_case, engine, open_table):
    frame, results = typed_case
    assert_exact(results, open_table(engine, frame))


def test_apply_on_typed_column_returns_membership(typed_case):
    frame, results = typed_case
    assert_applies(results, frame)
    assert_applies(results, frame.to_pandas())


@pytest.mark.parametrize("engine", ENGINES)
def test_filter_on_cleaned_text_selects_mined_rows(text_case, engine, open_table):
    path, results = text_case
    assert_exact(results, open_table(engine, pl.read_csv(path), pd.read_csv(path)))


def test_filter_on_duckdb_csv_reader_selects_mined_rows(text_case):
    path, results = text_case
    with duckdb.connect() as connection:
        connection.read_csv(str(path)).create("t")
        query = "SELECT rowid FROM t WHERE {} ORDER BY rowid"
        assert_exact(
            results,
            lambda p: [row for (row,) in connection.execute(query.format(p.to_sql())).fetchall()],
        )


def test_apply_on_frames_of_mined_file_returns_membership(text_case):
    path, results = text_case
    for data in (path, pd.read_csv(path), pl.read_csv(path)):
        assert_applies(results, data)


@pytest.mark.parametrize("kind", TEMPORAL_COLUMNS)
def test_durations_and_nanoseconds_are_exact_in_frames_and_rejected_in_sql(kind, open_table):
    frame, results = mine_frames(TEMPORAL_COLUMNS[kind])
    for engine in ("pandas", "polars"):
        assert_exact(results, open_table(engine, frame))
    assert_applies(results, frame.to_pandas())
    with pytest.raises(InputError, match=r"no SQL filter on column 'x'.*(durations|nanoseconds)"):
        results[0][0].to_sql()


@pytest.mark.parametrize("engine", SQL_ENGINES)
@pytest.mark.parametrize("count", range(1, 5))
@pytest.mark.parametrize("value", ["0", "1"])
def test_printed_float32_bound_selects_mined_rows(engine, count, value, open_table):
    labels = [int(index < count) for index in range(5)]
    frame = pl.DataFrame({"x": TYPED_COLUMNS["float32"], "y": labels})
    result = mine_table(frame, **{"target.value": value})
    expected = np.flatnonzero(result.membership()[:, 0]).tolist()
    assert len(result[0].description) <= len("x <= 0.25")
    assert open_table(engine, frame)(result[0].description) == expected
    assert frame.to_pandas().query(result[0].description).index.tolist() == expected


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("recipe", ["intervals", "concepts"])
def test_enumerated_float32_conditions_select_mined_rows(recipe, engine, open_table):
    frame = pl.DataFrame({"x": TYPED_COLUMNS["float32"]})
    result = patmine.run(recipe, frame, overrides={"constraints.min_support": 1})
    assert not any("0000" in pattern.description for pattern in result)
    assert_exact([result], open_table(engine, frame))


@pytest.mark.parametrize("engine", ENGINES)
def test_filter_excludes_rows_without_target_or_weight(engine, open_table, tmp_path):
    frame = pl.DataFrame(
        {
            "x": [1, 1, 1, 1, 1, 1, 2, 2],
            "y": [1, 1, None, float("nan"), 1, 1, 0, 0],
            "w": [1, 2, 1, 1, 0, None, 1, 1],
        },
        strict=False,
    )
    mine_table(frame, **{"target.weights": "w"}).save(tmp_path / "result.json")
    result = patmine.load(tmp_path / "result.json")
    assert result[0].support == 2
    assert_exact([result], open_table(engine, frame))
    assert frame.select("x").filter(result[0].to_polars(all_rows=True)).height == 6


def test_sql_format_selects_stated_row_count_despite_missing_targets(cli, request):
    path = request.config.rootpath / "recipes/data/penguins.csv"
    lines = cli("run", "discover", "--format", "sql").out.splitlines()
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        pd.read_csv(path).to_sql("penguins", connection)
        counts = [len(connection.execute(query).fetchall()) for query in lines[1::2]]
    assert counts
    assert counts == [int(line.split()[2]) for line in lines[::2]]


def test_padded_header_is_matched_in_frames_and_rejected_in_sql(tmp_path, open_table):
    path = tmp_path / "t.csv"
    path.write_text("y, x\n" + "1, red\n0, blue\n0, \n" * 5)
    results = [mine_table(path), mine_table(path, **{"target.value": "0"})]
    for df in (pd.read_csv(path), pd.read_csv(path, skipinitialspace=True)):
        assert_exact(results, open_table("pandas", pl.read_csv(path), df))
        assert_applies(results, df)
    assert_exact(results, open_table("polars", pl.read_csv(path)))
    with pytest.raises(InputError, match="its header is ' x'"):
        results[0][0].to_sql()


@pytest.mark.parametrize("engine", ["pandas", "polars"])
def test_zero_padded_codes_are_matched_as_numbers_or_text(tmp_path, engine, open_table):
    path, cells = tmp_path / "t.csv", ["01234", "75001", "00501", "01234", ""]
    results = mine_files(path, cells, **{"data.types.x": "nominal"})
    assert_exact(results, open_table(engine, pl.read_csv(path), pd.read_csv(path)))
    texts = pl.read_csv(path, infer_schema=False), pd.read_csv(path, dtype=str)
    assert_exact(results, open_table(engine, *texts))
    assert_applies(results, pd.read_csv(path))


@pytest.mark.parametrize(
    ("cells", "overrides", "reason"),
    [
        (["1.500", "2.500"], {"data.reader": {"use": "csv", "decimal": ","}}, "such as '1.500'"),
        (["$5", "$7"], {}, r"such as '\$5'"),
        (["30/01/2024", "31/01/2024"], {}, "such as '30/01/2024'"),
        (["250.1", "250.10"], {"data.types.x": "nominal"}, "merges '250.1' with another code"),
    ],
)
def test_inexact_filter_raises_input_error(tmp_path, cells, overrides, reason):
    (path := tmp_path / "t.csv").write_text("x,y\n" + f"{cells[0]},1\n{cells[1]},0\n" * 5)
    result = mine_table(path, **overrides)
    for export in (result[0].to_sql, result[0].to_pandas, result[0].to_polars):
        with pytest.raises(InputError, match=reason):
            export()
    assert "use Result.apply" in result.to_html()
    assert_applies([result], path)


def test_pandas_filter_raises_if_level_and_missing_value_are_both_read_as_nan(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n" + "None,1\n,0\nred,0\n" * 5)
    with pytest.raises(InputError, match="reads the level 'None' as missing"):
        mine_table(path)[0].to_pandas()


@pytest.mark.parametrize("engine", SQL_ENGINES)
def test_sql_filter_on_timestamps_selects_mined_rows(engine, open_table):
    start = datetime.datetime(2024, 1, 31)
    values = [start + datetime.timedelta(hours=hours) for hours in (0, 0.001, 10.5, 24)]
    frame, results = mine_frames(pl.Series([*values, None]))
    assert_exact(results, open_table(engine, frame))
