"""Arrow types, pandas metadata and partitioned directories."""

import os
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine import InputError, ReadRequest
from patmine.runner.reading import compute_checksum
from patmine_readers import Frame, Parquet


@pytest.fixture
def read_table(tmp_path, to_lists):
    def read_table(table, **request):
        path = tmp_path / "table.parquet"
        pq.write_table(pa.table(table), path)
        return to_lists(Parquet().read(path, ReadRequest(**request)))

    return read_table


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.to_datetime(["2024-01-01 10:00+05:30"]), datetime(2024, 1, 1, 4, 30)),
        (pa.array(["{}"], pa.json_()), "{}"),
        (pa.ExtensionArray.from_storage(pa.bool8(), pa.array([2], pa.int8())), True),
        (pa.array([Decimal("1.5")], pa.decimal256(20, 2)), 1.5),
    ],
)
def test_arrow_type_is_read_as_declared(read_table, values, expected):
    assert read_table({"t": pa.array(values)}) == {"t": [expected]}
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ


@pytest.mark.parametrize(
    "values", [pa.array([Decimal("0.1")], pa.decimal256(50, 2)), pa.array([b"a"])]
)
def test_unsupported_column_is_named_and_can_be_ignored(read_table, values):
    with pytest.raises(InputError, match=r"column 't' .*data\.ignore"):
        read_table({"x": [1], "t": values})
    assert read_table({"x": [1], "t": values}, ignore=("t",)) == {"x": [1]}


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s"]
)
def test_period_is_read_as_its_start(tmp_path, frequency):
    periods = pd.PeriodIndex(["1969-02-03", "2024-11-30", None], freq=frequency)
    frame = pd.DataFrame({"t": periods})
    frame.to_parquet(path := tmp_path / "table.parquet")
    for reader, source in [(Parquet(), path), (Frame(), frame), (Frame(), pa.table(frame))]:
        column = reader.read(source, ReadRequest())["t"]
        np.testing.assert_array_equal(column.values[:2], periods.start_time[:2])
        assert column.missing.tolist() == [False, False, True]


@pytest.mark.parametrize("name", [None, "customer"])
def test_pandas_index_is_read_only_on_request(read_table, to_lists, name):
    frame = pd.DataFrame({"x": [1, 2, 3]}, pd.Index([9, 4, 7], name=name))
    stored_name = name or "__index_level_0__"
    assert read_table(frame) == read_table(frame, ignore=(stored_name,)) == {"x": [1, 2, 3]}
    assert to_lists(Frame().read(pa.table(frame), ReadRequest())) == {"x": [1, 2, 3]}
    assert read_table(frame, columns=(stored_name,)) == {stored_name: [9, 4, 7]}


def test_named_index_of_a_frame_can_be_the_target(to_lists):
    frame = pd.DataFrame({"x": [1, 2]}, pd.Index([9, 4], name="y"))
    assert to_lists(Frame().read(frame, ReadRequest(target="y"))) == {"y": [9, 4], "x": [1, 2]}


def test_categorical_of_integers_is_nominal(tmp_path):
    pd.DataFrame({"c": pd.Categorical([3, 1])}).to_parquet(path := tmp_path / "table.parquet")
    assert Parquet().read(path, ReadRequest())["c"].levels == (1, 3)


PARTITIONED = {
    "x": [1, 2, 3],
    "year": [2023, 2024, 2024],
    "day": [date(2023, 1, 1), date(2024, 1, 1), date(2024, 1, 2)],
    "code": ["007", "a/b c", None],
}


@pytest.fixture
def directory(tmp_path):
    root = tmp_path / "run=1" / "sales"
    pq.write_to_dataset(pa.table(PARTITIONED), root, partition_cols=["year", "day", "code"])
    (root / "_SUCCESS").touch()
    (root / "_temporary").mkdir()
    (root / "_temporary" / "part.parquet").touch()
    return root


def test_hive_partition_keys_become_columns(directory, to_lists):
    assert Parquet.accepts(directory)
    assert to_lists(Parquet().read(directory, ReadRequest())) == PARTITIONED
    only_key = Parquet().read(directory, ReadRequest(columns=("year",)))
    assert to_lists(only_key) == {"year": PARTITIONED["year"]}


def test_column_absent_from_a_partition_is_missing(tmp_path, to_lists):
    pq.write_table(pa.table({"x": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"y": ["b"], "x": [2.5]}), tmp_path / "b.parquet")
    assert to_lists(Parquet().read(tmp_path, ReadRequest())) == {"x": [1, 2.5], "y": [None, "b"]}


def test_directory_of_unrelated_tables_is_refused(tmp_path):
    pq.write_table(pa.table({"x": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"y": [1]}), tmp_path / "b.parquet")
    with pytest.raises(InputError, match="no column in common"):
        Parquet().read(tmp_path, ReadRequest())


def test_checksum_depends_on_partition_names_but_not_on_the_root_name(directory):
    original = compute_checksum(Parquet().read(directory, ReadRequest()))
    directory = directory.rename(directory.with_name("moved"))
    assert compute_checksum(Parquet().read(directory, ReadRequest())) == original
    (directory / "year=2023").rename(directory / "year=2022")
    assert compute_checksum(Parquet().read(directory, ReadRequest())) != original


def test_output_may_not_replace_or_join_the_partitions(directory, cli):
    partition = next(directory.glob("year=2023/**/*.parquet"))
    content = partition.read_bytes()
    for output in (partition, directory / "result.parquet"):
        outcome = cli("run", "dependencies", f"--data={directory}", f"--output={output}")
        assert outcome.status == 2
        assert "own input" in outcome.err
    assert partition.read_bytes() == content
    assert not (directory / "result.parquet").exists()


@pytest.mark.parametrize("view_type", [pa.list_view, pa.large_list_view])
def test_list_view_is_read_like_a_list_without_a_panic(read_table, capfd, view_type):
    lists = pa.array([[1, 2]], view_type(pa.int64()))
    table = {"x": pa.array([5], pa.duration("s")), "t": lists}
    with pytest.raises(InputError, match=r"column 't' .*data\.ignore"):
        read_table(table)
    assert read_table(table, ignore=("t",)) == {"x": [5]}
    nested = {"x": [1], "t": pa.StructArray.from_arrays([lists], ["inner"])}
    assert read_table(nested, ignore=("t",)) == {"x": [1]}
    assert "panicked" not in capfd.readouterr().err
