"""The MCTS4DM program's input: a file of attributes and a file of labels, row for row."""

from pathlib import Path

import attrs
import numpy as np
import polars as pl

from patmine import Dataset, InputError, ReadRequest
from patmine_readers.delimited import open_table
from patmine_readers.options import DelimitedReader
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import SourceLocation, format_source_message, plan_columns


def read_file_pair(
    properties: Path, qualities: Path, request: ReadRequest, options: DelimitedReader
) -> Dataset:
    attributes = open_table(properties, request.header, options)
    labels = open_table(qualities, attributes.has_header, options)
    row_count = len(attributes.lines)
    if len(labels.lines) != row_count:
        problem = f"has {len(labels.lines)} rows but {properties} has {row_count}"
        raise InputError(
            format_source_message(qualities, None, f"{problem}; each row needs its labels")
        )
    if not labels.has_header:
        labels = attrs.evolve(labels, names=[f"label_{i + 1}" for i in range(len(labels.names))])
    plan = plan_columns(f"{properties} and {qualities}", attributes.names + labels.names, request)
    targets = tuple(labels.read_columns(plan))
    for label in targets:
        if not plan[label.name]:
            values = np.array(label.levels)[label.values] if label.levels else label.values
            SourceLocation(qualities, label.name, labels.lines).reject_cells(
                pl.Series(values),
                pl.Series(~np.isin(values.astype(str), ("0", "1", "0.0", "1.0")) & ~label.missing),
                f"is not 0 or 1; correct it, or set data.types.{label.name}",
            )
    columns = (*attributes.read_columns(plan), *targets)
    return TableDataset(
        row_count, columns, tuple(label.name for label in targets), (properties, qualities)
    )
