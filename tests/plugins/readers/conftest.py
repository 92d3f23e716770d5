import logging

import pytest

from patmine import ReadRequest
from patmine_readers import Csv


def _get_cell_values(column):
    values = column.values.tolist()
    if column.type == "nominal" and column.levels:
        assert len(set(column.levels)) == len(column.levels)
        values = [column.levels[code] for code in values]
    return [
        None if is_missing else value
        for value, is_missing in zip(values, column.missing, strict=True)
    ]


@pytest.fixture
def to_lists():
    """Return a function that converts a dataset to a dict of lists, with None for missing."""
    return lambda dataset: {column.name: _get_cell_values(column) for column in dataset.columns}


@pytest.fixture
def read(tmp_path, to_lists, caplog):
    """Return a function that writes text or bytes to a file and reads it as a dict of lists."""
    caplog.set_level(logging.WARNING, "patmine")

    def read(content, reader=None, name="data.csv", **request):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        dataset = (reader or Csv()).read(path, ReadRequest(**request))
        assert dataset.files == (path,)
        assert all(len(column.values) == dataset.rows for column in dataset.columns)
        return to_lists(dataset)

    return read
