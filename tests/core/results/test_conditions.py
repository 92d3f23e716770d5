"""Runs exported filters in pandas, Polars and SQLite, and compares them with the definition."""

import datetime
import operator
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from patmine import InputError, Pattern, Result

PENGUINS = "recipes/data/penguins.csv"
SPECIAL_TEXTS = [
    "it's",
    'a "b"',
    "'; DROP TABLE t; --",
    "back\\",
    "`x`",
    "^.*$",
    "*",
    "two\nlines",
    "é",
]
DAY = datetime.datetime(2024, 2, 28)
TIMESTAMPS = [DAY + datetime.timedelta(hours=n) for n in (0, 10.5, 24, 24.01, 48)]
CELLS = {
    "float": [-1.5, 0.0, 0.1, 1e-7, 3e20],
    "int": [-3, 0, 1, 7],
    "text": [*SPECIAL_TEXTS, "NaN", "2024-02-28"],
    "bool": [False, True],
    "day": [DAY.date() + datetime.timedelta(days=n) for n in range(4)],
    "moment": TIMESTAMPS,
}
COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda cell, values: cell in values,
}
PANDAS_TYPES = {
    "float": ["float64", "Float64"],
    "int": ["Int64", "float64"],
    "text": ["str", "string", "category", object],
    "bool": ["boolean", object],
    "day": ["datetime64[s]", object],
    "moment": ["datetime64[ns]"],
}
POLARS_TYPES = {
    "float": [pl.Float64],
    "int": [pl.Int64],
    "text": [pl.String, pl.Categorical, pl.Enum(CELLS["text"])],
    "bool": [pl.Boolean],
    "day": [pl.Date],
    "moment": [pl.Datetime],
}


def to_json_value(value):
    if isinstance(value, list):
        return list(map(to_json_value, value))
    is_date = isinstance(value, datetime.date)
    return str(np.datetime_as_string(np.datetime64(value), "auto")) if is_date else value


def build_pattern(*conditions):
    records = [
        {"column": name, "op": op, "value": to_json_value(value)} for name, op, value in conditions
    ]
    return Pattern("", 0, None, {"conditions": records})


def build_result(*patterns):
    data = {"path": None, "reader": {"use": "frame"}, "types": {}, "header": True}
    return Result({"data": data}, {}, "complete", {}, patterns)


def select_in_pandas(pattern, df):
    row_indices = df[pattern.to_pandas()].index.tolist()
    assert eval(pattern.to_code("pandas"), {"df": df, "pd": pd}).index.tolist() == row_indices
    return row_indices


def select_in_polars(pattern, frame):
    df = frame.with_row_index("#")
    row_indices = df.filter(pattern.to_polars())["#"].to_list()
    assert eval(pattern.to_code("polars"), {"df": df, "pl": pl})["#"].to_list() == row_indices
    return row_indices


def select_in_sqlite(pattern, df):
    database = sqlite3.connect(":memory:")
    df.to_sql("t", database, index=False)
    rows = database.execute(f"SELECT rowid - 1 FROM t WHERE {pattern.to_sql()}").fetchall()
    database.close()
    return [row for (row,) in rows]


def select_with_apply(pattern, data):
    return np.flatnonzero(build_result(pattern).apply(data)).tolist()


def select_in_all_engines(pattern, df, frame):
    actual = [
        select_in_pandas(pattern, df),
        select_in_polars(pattern, frame),
        select_in_sqlite(pattern, df),
    ]
    return [*actual, select_with_apply(pattern, df), select_with_apply(pattern, frame)]


@pytest.mark.parametrize(
    ("kind", "op"),
    [
        (kind, op)
        for kind in CELLS
        for op in [*COMPARE, "is_missing"]
        if op[0] not in "<>" or kind not in ("text", "bool")
    ],
)
@settings(max_examples=6)
@given(data=st.data())
def test_every_op_selects_the_rows_of_its_definition(kind, op, data):
    cells, value = [None, *CELLS[kind]], st.sampled_from(CELLS[kind])
    name = data.draw(st.sampled_from(SPECIAL_TEXTS))
    pandas_type = data.draw(st.sampled_from(PANDAS_TYPES[kind]))
    polars_type = data.draw(st.sampled_from(POLARS_TYPES[kind]))
    order = range(len(cells))
    df = pd.DataFrame({name: pd.Series(cells, dtype=pandas_type), "n": order})
    frame = pl.DataFrame({name: pl.Series(cells, dtype=polars_type), "n": order})
    bound = data.draw(st.lists(value, min_size=1, max_size=3) if op == "in" else value)
    row_limit = data.draw(st.sampled_from([len(cells), 2]))
    if op == "is_missing":
        bound, expected = None, [0]
    else:
        expected = [n for n in order[1:row_limit] if COMPARE[op](cells[n], bound)]
    assert (
        select_in_all_engines(build_pattern((name, op, bound), ("n", "<", row_limit)), df, frame)
        == [expected] * 5
    )


@pytest.mark.parametrize(
    ("condition", "expected"),
    [(("x", ">=", 0.1), [1, 2]), (("x", "<=", 0.1), []), (("x", "is_missing", None), [0])],
)
def test_nan_is_missing_and_float32_column_does_not_round_threshold(condition, expected):
    cells = {"x": np.array([np.nan, 0.1, 5], np.float32)}
    frames = pd.DataFrame(cells), pl.DataFrame(cells)
    assert select_in_all_engines(build_pattern(condition), *frames) == [expected] * 5


def test_date_condition_matches_iso_text_and_zoned_timestamps():
    pattern = build_pattern(("t", "<=", TIMESTAMPS[2]))
    zoned = pl.DataFrame({"t": TIMESTAMPS}).select(pl.col("t").dt.convert_time_zone("Asia/Tokyo"))
    for cells in (zoned["t"].to_list(), list(map(str, TIMESTAMPS))):
        df, frame = pd.DataFrame({"t": cells}), pl.DataFrame({"t": cells})
        actual = (
            select_in_pandas(pattern, df),
            select_in_polars(pattern, frame),
            select_with_apply(pattern, frame),
        )
        assert actual == ([0, 1, 2],) * 3


@pytest.mark.parametrize("text", SPECIAL_TEXTS)
def test_special_characters_in_names_and_values_are_escaped(text):
    cells = {text: [None, *SPECIAL_TEXTS], "other": [np.nan] * (1 + len(SPECIAL_TEXTS))}
    frames = pd.DataFrame(cells), pl.DataFrame(cells)
    assert (
        select_in_all_engines(build_pattern((text, "==", text)), *frames)
        == [[1 + SPECIAL_TEXTS.index(text)]] * 5
    )
    assert select_in_all_engines(build_pattern((text, "is_missing", None)), *frames) == [[0]] * 5


def test_empty_conjunction_selects_every_row():
    cells = {"x": [1, None]}
    assert (
        select_in_all_engines(build_pattern(), pd.DataFrame(cells), pl.DataFrame(cells))
        == [[0, 1]] * 5
    )


@pytest.mark.parametrize("target", ["species=Adelie", "island=Dream", "year=2008"])
def test_loaded_result_selects_mined_rows_in_every_engine(target, request, tmp_path):
    path = request.config.rootpath / PENGUINS
    actual = patmine.discover(path, *target.split("="), seconds=0.5)
    actual.save(tmp_path / "found.json")
    result = patmine.load(tmp_path / "found.json")
    df, frame = pd.read_csv(path), pl.read_csv(path, null_values="NA")
    assert len(result)
    assert (result.apply(path) == actual.membership()).all()
    for pattern, mask in zip(result, actual.membership().T, strict=True):
        assert mask.sum() == pattern.support
        assert select_in_all_engines(pattern, df, frame) == [np.flatnonzero(mask).tolist()] * 5


def test_sql_format_queries_return_support_rows(cli, request):
    database = sqlite3.connect(":memory:")
    pd.read_csv(request.config.rootpath / PENGUINS).to_sql("penguins", database)
    lines = cli("run", "exhaustive", "--format", "sql").out.splitlines()
    counts = [len(database.execute(query).fetchall()) for query in lines[1::2]]
    database.close()
    assert counts == [pattern.support for pattern in patmine.run("exhaustive")]


def test_small_batch_uses_mined_column_types(tmp_path):
    (path := tmp_path / "new.csv").write_text("Size,doors,on\nNA,2,true\n?,4,false\n")
    conditions = [("size", ">=", 1.5), ("doors", "in", ["2", "more"]), ("on", "==", False)]
    matrix = build_result(*map(build_pattern, conditions)).apply(path)
    assert matrix.tolist() == [[False, True, False], [False, False, True]]


def test_apply_reuses_reader_options_except_skip_lines(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("x,y\ncm,-\n1,0\n2,0\n3,1\n4,1\n")
    new.write_text("x\n9\n999\n1\n")
    reader = {"use": "csv", "skip_lines": [2], "missing": ["999"]}
    settings = {"target.column": "y", "data.reader": reader, "constraints.min_support": 1}
    result = patmine.run("exhaustive", old, overrides=settings)
    assert result.apply(old)[:, 0].tolist() == [False, False, True, True]
    assert result.apply(new)[:, 0].tolist() == [True, False, False]
    assert result.apply(new, missing=[])[:, 0].tolist() == [True, True, False]


def test_apply_rejects_missing_column_and_wrong_type():
    result = build_result(build_pattern(("size", ">=", 1)))
    with pytest.raises(InputError, match="unknown column 'size'"):
        result.apply({"other": [1]})
    with pytest.raises(InputError, match="is not a number"):
        result.apply({"size": ["large"]})


def test_level_in_different_case_logs_warning(caplog):
    assert select_with_apply(build_pattern(("gene", "==", "Aa")), {"gene": ["aa"]}) == []
    assert "has 'aa' but not 'Aa'" in caplog.text


@pytest.mark.parametrize(
    "fields",
    [
        {"items": ["milk"]},
        {"conditions": [{"column": "x", "op": "= 1 OR 1 =", "value": 1}]},
        {"conditions": [{"column": "x", "op": "==", "value": {"a": 1}}]},
        {"conditions": [{"column": "x", "op": "==", "value": "\0"}]},
        {"conditions": [{"column": "x", "op": "==", "value": 10**400}]},
        {"conditions": 5},
    ],
)
def test_invalid_condition_raises_before_sql_is_built(fields):
    with pytest.raises(InputError):
        Pattern("", 0, None, fields).to_sql()


def mine_table(data, **settings):
    settings = {"target.column": "y", "constraints.min_support": 1, **settings}
    return patmine.run("exhaustive", data, overrides=settings)


@pytest.mark.parametrize("convert_case", [str, str.lower, str.upper])
def test_boolean_condition_from_csv_selects_same_rows_in_frames(tmp_path, convert_case):
    (path := tmp_path / "vip.csv").write_text(
        "vip,y\n" + convert_case("True,True\nFalse,False\n") * 10
    )
    best = mine_table(path, **{"target.value": "true"})[0]
    assert best.fields["conditions"] == [{"column": "vip", "op": "==", "value": True}]
    assert (
        select_in_all_engines(best, pd.read_csv(path), pl.read_csv(path))
        == [list(range(0, 20, 2))] * 5
    )
    assert select_with_apply(build_pattern(("vip", "==", "true")), path) == list(range(0, 20, 2))
    rows = patmine.run("context", path)
    assert [list(rows[n].fields["items"]) for n in (0, 1)] == [["vip", "y"], []]


@pytest.mark.parametrize("start", [9, 20])
@pytest.mark.parametrize("source", ["pandas", "polars", "csv"])
def test_condition_on_zoned_timestamps_is_in_utc(tmp_path, source, start):
    times = pd.date_range("2020-01-01", periods=40, freq="h", tz="Asia/Tokyo")
    df = pd.DataFrame({"x": times, "y": np.arange(40) >= start})
    frame = pl.DataFrame({"x": list(times.to_pydatetime()), "y": df.y.to_numpy()})
    df.to_csv(path := tmp_path / "zoned.csv", index=False)
    best = mine_table({"pandas": df, "polars": frame, "csv": path}[source])[0]
    value, rows = f"2020-01-01T{start - 9:02}:00Z", list(range(start, 40))
    assert best.fields["conditions"] == [{"column": "x", "op": ">=", "value": value}]
    assert (
        df.index[df.x >= value].tolist()
        == select_in_pandas(best, df)
        == select_with_apply(best, path)
        == rows
    )
    in_utc = df.assign(x=df.x.dt.tz_convert("UTC"))
    if source == "csv":
        assert select_in_polars(best, frame) == rows
        with pytest.raises(InputError, match="time zones are not written as"):
            best.to_sql()
    else:
        assert select_in_all_engines(best, in_utc, frame) == [rows] * 5
    for op, bound, expected in [("<=", value, range(start + 1)), ("in", [value], [start])]:
        assert (
            select_in_all_engines(build_pattern(("x", op, bound)), in_utc, frame)
            == [list(expected)] * 5
        )


@pytest.mark.parametrize(
    "cells",
    [
        pd.cut([1, 2, 5, 9], [0, 1, 3, 6, 9]),
        pd.cut([1, 2, 5, 99], [0, 1, 3, 6]),
        pd.cut([1, 2, 5, 9], 3),
        [datetime.time(9), datetime.time(9, 30), datetime.time(9, 30, 0, 500_000), None],
        [1, "1", 2.5, "a"],
        [1, None, 2.5, "a"],
    ],
)
@pytest.mark.parametrize("labels", [[1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 1, 0], [0, 0, 1, 1]])
def test_condition_on_object_column_selects_mined_rows(cells, labels):
    df = pd.DataFrame({"x": cells, "y": labels}).iloc[[0, 1, 2, 3] * 5].reset_index(drop=True)
    result = mine_table(df, **{"target.value": "1"})
    assert len(result)
    for pattern, mask in zip(result, result.membership().T, strict=True):
        assert (
            select_in_pandas(pattern, df)
            == select_with_apply(pattern, df)
            == np.flatnonzero(mask).tolist()
        )


def test_the_year_9999_is_compared_as_a_date(tmp_path):
    (path := tmp_path / "ends.csv").write_text("x,y\n" + "2020-01-01,0\n9999-12-31,1\n" * 5)
    assert (
        select_in_all_engines(mine_table(path)[0], pd.read_csv(path), pl.read_csv(path))
        == [[1, 3, 5, 7, 9]] * 5
    )
