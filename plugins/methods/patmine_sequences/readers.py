"""The reader and its options. It imports its parsers late, so that listing plugins is quick."""

from pathlib import Path
from typing import Any

from patmine import Dataset, ReadRequest, component
from patmine.data import RowType
from patmine_readers import (
    LAYOUT_PRIORITY,
    is_list_source,
    is_table_source,
)
from patmine_sequences.options import SequencesOptions


@component
class Sequences(SequencesOptions):
    """Sequences of itemsets: SPMF, one on each line, lists, letters, or an event log."""

    name = "sequences"
    suffixes = (".spmf", ".spmf.gz")
    priority = LAYOUT_PRIORITY

    @classmethod
    def accepts_for(cls, source: Path | object, row_type: RowType) -> bool:
        if row_type == "sequences" and (is_table_source(source) or is_list_source(source)):
            return True
        return cls.accepts(source)

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        from patmine_sequences.formats import read_sequences

        return read_sequences(source, request, self)
