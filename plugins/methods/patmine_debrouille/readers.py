"""The readers and their options. Each imports its parser late."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import Any

from patmine import Dataset, InputError, ReadRequest, component, option
from patmine_debrouille.options import EventLogOptions, TracesOptions
from patmine_readers import AnyTableReader, DelimitedReader


@component
class Labelled(AnyTableReader, DelimitedReader):
    """A confusion matrix or labelled rows, in any table format, a data frame or an array."""

    name = "labelled"
    merge_case: bool = option(False, "Read names that differ only in letter case as one label.")

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        from patmine_debrouille.labelled import read_labelled

        try:
            return read_labelled(source, request, self)
        except csv.Error as error:
            raise InputError(f"{source}: {error}; check the separator") from None


@component
class Traces(TracesOptions):
    """One trace a line, as a label and then events; read as the count of each event."""

    name = "traces"

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        return ("header", "types")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_debrouille.traces import read_traces

        return read_traces(source, request, self)


@component
class EventLog(EventLogOptions):
    """A table with one event a row; read as the count of each event in each trace."""

    name = "event-log"

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        from patmine_debrouille.traces import read_event_log

        return read_event_log(source, request, self)
