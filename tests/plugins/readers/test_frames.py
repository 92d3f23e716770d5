from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from patmine import InputError, ReadRequest
from patmine_readers import Frame, Parquet

DATA = {
    "count": [2**53 + 1, None, 3],
    "size": [0.1, None, 2.5],
    "word": ["Yes", "yes", None],
    "flag": [True, None, False],
    "day": [date(2024, 1, 31), None, date(2024, 2, 3)],
    "moment": [datetime(2024, 1, 31, 8), None, datetime(2024, 2, 3)],
}
TYPES = ["numeric", "numeric", "nominal", "nominal", "date", "date"]


@pytest.fixture
def read_column(to_lists):
    def read_column(values, type=None):
        frame = values.to_frame("x") if isinstance(values, pd.Series) else {"x": values}
        dataset = Frame().read(frame, ReadRequest(types={"x": type} if type else {}))
        return dataset["x"].type, to_lists(dataset)["x"]

    return read_column


@pytest.mark.parametrize(
    "build_frame",
    [
        dict,
        pl.DataFrame,
        pl.LazyFrame,
        lambda data: pd.DataFrame(data, dtype=object),
        lambda data: pd.DataFrame({name: pd.array(values) for name, values in data.items()}),
    ],
)
def test_types_and_values_are_kept(to_lists, build_frame):
    frame = build_frame(DATA)
    assert Frame.accepts(frame)
    dataset = Frame().read(frame, ReadRequest())
    assert to_lists(dataset) == DATA
    assert [column.type for column in dataset.columns] == TYPES


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Series([3, None, 1], dtype="category"), ("nominal", [3, None, 1])),
        (pd.Series(["b", None, "a"], dtype="category"), ("nominal", ["b", None, "a"])),
        (pd.cut(pd.Series([1, 3]), [0, 2, 4]), ("nominal", ["(0, 2]", "(2, 4]"])),
        (pl.Series(["b", "a"], dtype=pl.Enum(["c", "b", "a"])), ("nominal", ["b", "a"])),
        (pd.Series(["NA", " a", "", np.nan]), ("nominal", ["NA", " a", "", None])),
        (pd.Series([1, "a", None]), ("nominal", [1, "a", None])),
        (pd.Series([1, 2.5, pd.NA]), ("numeric", [1, 2.5, None])),
        (pd.Series(["a"] * 200 + [1]), ("nominal", ["a"] * 200 + [1])),
        (pd.Series([pd.Timestamp("2024-01-31 09:00+01:00")]), ("date", [datetime(2024, 1, 31, 8)])),
        (np.array(["2024-01-31T08"], "M8[h]"), ("date", [datetime(2024, 1, 31, 8)])),
        (
            [date(2024, 1, 1), datetime(2024, 1, 1, 8)],
            ("date", [datetime(2024, 1, 1), datetime(2024, 1, 1, 8)]),
        ),
        (np.array([0.1], np.float32), ("numeric", [float(np.float32(0.1))])),
        (np.ma.array([1, 2], mask=[False, True]), ("numeric", [1, None])),
        ([Decimal("0.1")], ("numeric", [0.1])),
        ([timedelta(minutes=1)], ("numeric", [60])),
        ([None, None], ("nominal", [None, None])),
        (range(2), ("numeric", [0, 1])),
    ],
)
def test_input_dtype_determines_column_type(read_column, values, expected):
    assert read_column(values) == expected


def test_forced_type_converts_values(read_column):
    assert read_column([2.0, np.nan, 1.0], "nominal") == ("nominal", [2, None, 1])
    assert read_column(["1.5", "n/a"], "numeric") == ("numeric", [1.5, None])
    assert read_column([True, False], "numeric") == ("numeric", [1, 0])
    assert read_column(["2024-01-31"], "date") == ("date", [date(2024, 1, 31)])


def test_numbers_stored_as_text_log_a_warning(read_column, caplog):
    assert read_column(["1", "2", "?"]) == ("nominal", ["1", "2", "?"])
    assert "contains numbers as text" in caplog.text


@pytest.mark.parametrize("build_frame", [dict, pd.DataFrame, pl.DataFrame])
def test_frame_is_neither_changed_nor_shared(build_frame):
    frame = build_frame({"a": np.array([1.0, np.nan]), "b": np.array([1, 2])})
    for column in Frame().read(frame, ReadRequest()).columns:
        column.values[:] = 9
    np.testing.assert_array_equal(frame["a"], [1.0, np.nan])
    np.testing.assert_array_equal(frame["b"], [1, 2])


def test_integer_column_names_become_strings(to_lists):
    assert to_lists(Frame().read(pd.DataFrame([[1, 2]]), ReadRequest())) == {"0": [1], "1": [2]}


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"a": [1.0, np.inf]}, "row 1: 'inf' in column 'a' is not finite"),
        ({"a": np.array([2**63], np.uint64)}, "does not fit in 64 bits"),
        ({"a": [1], "b": [1, 2]}, "'a' has 1, 'b' has 2"),
        ({"a": 1}, "must be a list"),
        ({"a": [[1], [2]]}, "data.ignore"),
        ({}, "no rows"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "'a'"),
        ([1, 2], "data frame"),
    ],
)
def test_invalid_frame_raises_with_the_cause(frame, message):
    with pytest.raises(InputError, match=message):
        Frame().read(frame, ReadRequest())


def test_parquet_file_round_trips_and_corrupt_file_raises(tmp_path, to_lists, read):
    path = tmp_path / "table [1].parquet"
    pl.DataFrame({**DATA, "nested": [[1], [2], []]}).write_parquet(path)
    dataset = Parquet().read(path, ReadRequest(ignore=("nested",)))
    assert to_lists(dataset) == DATA
    assert dataset.files == (path,)
    for corrupt_content in (b"", b"a,b\n1,2\n", path.read_bytes()[:-20]):
        with pytest.raises(InputError, match="not a valid Parquet file"):
            read(corrupt_content, Parquet())
