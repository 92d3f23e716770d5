"""Loads an experiment's output directory as tables."""

import io
import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from patmine import InputError, Result, load, printable
from patmine.common import format_name_list, format_unknown_name
from patmine_experiments.store import ExperimentStore, get_run_file
from patmine_writers import escape_formula_cell

if TYPE_CHECKING:
    import polars as pl

METRICS = ("best_quality", "mean_quality", "sum_quality", "count", "seconds")
_DEFAULT_METRICS = ("best_quality", "count", "seconds")
_MAX_LISTED_FAILURES = 5


@attrs.frozen(eq=False)
class RunRecord:
    """One row of the grid. `values` is empty unless the run is done."""

    key: str
    dataset: str
    variant: str
    axes: Mapping[str, str]
    factor: str | None
    seed: int
    error: str | None = None
    values: Mapping[str, Any] = attrs.field(factory=dict)
    history: Sequence[Mapping[str, float]] = ()
    measure: str | None = None

    @property
    def status(self) -> str:
        return "done" if self.values else "pending" if self.error is None else "failed"


@attrs.frozen(eq=False, repr=False)
class Outcome:
    """An experiment's runs.

    `ran` counts the runs that this call executed. `older` counts the stored runs outside the grid.
    """

    folder: Path
    index: Mapping[str, Any]
    rows: Sequence[RunRecord]
    older: int
    ran: int = 0

    @property
    def failed(self) -> int:
        return sum(row.status == "failed" for row in self.rows)

    @property
    def pending(self) -> int:
        return sum(row.status == "pending" for row in self.rows)

    @property
    def runs(self) -> "pl.DataFrame":
        """A frame with one row per run."""
        rows = self.rows
        columns: dict[str, list[Any]] = self._build_label_columns(rows) | {
            "status": [row.status for row in rows],
            "error": [row.error for row in rows],
        }
        trailing_columns: dict[str, list[Any]] = {
            "result": [get_run_file(row.key) if row.values else None for row in rows]
        }
        for name in dict.fromkeys(["stopped", *METRICS, *(n for row in rows for n in row.values)]):
            column_name = f"stats.{name}" if name in columns or name in trailing_columns else name
            columns[column_name] = [row.values.get(name) for row in rows]
        return _build_frame(columns | trailing_columns)

    @property
    def history(self) -> "pl.DataFrame":
        """A frame with one row per change of a run's best quality or bound."""
        run_indices = [run_index for run_index, row in enumerate(self.rows) for _ in row.history]
        points = [point for row in self.rows for point in row.history]
        names = ("seconds", "quality", "quality_bound")
        point_frame = _build_frame({name: [point.get(name) for point in points] for name in names})
        return _build_frame(self._build_label_columns(self.rows))[run_indices].hstack(point_frame)

    def result(self, row: int) -> Result:
        """Load the stored result of the run at index `row` of `runs`."""
        if not self.rows[row].values:
            raise InputError(f"run {row} is {self.rows[row].status}, and has no result")
        return load(self.folder / get_run_file(self.rows[row].key))

    def list_metrics(self) -> list[str]:
        """Return the metrics to display, without those that no run has."""
        numeric_names = self._list_numeric_names()
        return [
            name
            for name in self.index["report"]["figures"] or _DEFAULT_METRICS
            if name in numeric_names
        ]

    def iter_warnings(self) -> Iterator[str]:
        failures = Counter(row.error for row in self.rows if row.status == "failed")
        for error, count in failures.most_common(_MAX_LISTED_FAILURES):
            yield f"{format_run_count(count)} failed: {error}"
        if len(failures) > _MAX_LISTED_FAILURES:
            yield f"{len(failures) - _MAX_LISTED_FAILURES} more kinds of failure are in the table."
        if self.pending:
            yield f"Not yet done: {format_run_count(self.pending)}. The same command resumes."
        limit_counts = Counter(row.values["limit"] for row in self.rows if _is_truncated(row))
        for limit, count in limit_counts.items():
            yield f"{format_run_count(count)} stopped at budget.{limit}, with a partial count."
        measures = {(row.dataset, row.measure) for row in self.rows if row.measure}
        if len(measures) > len({dataset for dataset, _ in measures}):
            names = format_name_list(sorted({measure for _, measure in measures}))
            yield f"Qualities of different measures cannot be compared: {names}."
        if self.older:
            yield f"Excluded from the tables: {format_run_count(self.older)} outside this grid."
        if (numeric_names := self._list_numeric_names()) and not self.pending:
            for name in self.index["report"]["figures"] or ():
                if name not in numeric_names and name not in METRICS:
                    yield f"report.figures: {format_unknown_name('figure', name, numeric_names)}"

    def __repr__(self) -> str:
        return (
            f"<Outcome: {format_run_count(len(self.rows))}, {self.failed} failed, in {self.folder}>"
        )

    def _list_numeric_names(self) -> set[str]:
        pairs = (pair for row in self.rows for pair in row.values.items())
        return {name for name, value in pairs if isinstance(value, int | float)}

    def _build_label_columns(self, rows: Sequence[RunRecord]) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {
            "dataset": [row.dataset for row in rows],
            "variant": [row.variant for row in rows],
        }
        for key in dict.fromkeys(key for row in rows for key in row.axes):
            labels = [row.axes.get(key) for row in rows]
            numbers = {label: parse_number(label) for label in set(labels) if label is not None}
            is_numeric = None not in numbers.values() and len({*numbers.values()}) == len(numbers)
            columns[key] = [numbers.get(label or "") for label in labels] if is_numeric else labels
        columns["factor"] = [row.factor for row in rows]
        columns["level"] = [row.factor and row.axes[row.factor] for row in rows]
        return columns | {"seed": [row.seed for row in rows]}


def load_experiment(folder: str | os.PathLike[str]) -> Outcome:
    """Open the output directory `folder`, complete or not, without running anything."""
    store = ExperimentStore(Path(folder))
    if (index := store.read_index()) is None:
        raise InputError(f"{folder} is not an experiment's directory")
    try:
        rows = [_load_record(store, entry) for entry in index["runs"]]
    except (KeyError, TypeError) as error:
        raise InputError(f"the experiment in {folder} is damaged: {error!r}") from None
    return Outcome(store.path, index, rows, len(store.list_keys() - {row.key for row in rows}))


def _load_record(store: ExperimentStore, entry: Mapping[str, Any]) -> RunRecord:
    labels = {key: entry[key] for key in ("key", "dataset", "variant", "axes", "factor", "seed")}
    if (summary := store.read_summary(entry["key"])) is None:
        return RunRecord(**labels, error=store.read_error(entry["key"]))
    stats = summary["stats"]
    groups = ((name, value) for name, value in stats.items() if isinstance(value, dict))
    flat_stats = stats | {
        f"{name}.{key}": value for name, group in groups for key, value in group.items()
    }
    values = {
        name: value for name, value in flat_stats.items() if not isinstance(value, list | dict)
    }
    values |= {"stopped": summary["stopped"], **summary["run"]["figures"]}
    history, measure = stats.get("history", ()), summary["run"].get("measure")
    return RunRecord(**labels, values=values, history=history, measure=measure)


def _is_truncated(row: RunRecord) -> bool:
    """Return True if a budget truncated `row`. Anytime searches normally end at a budget."""
    limit = row.values.get("limit")
    return limit is not None and not (limit in {"seconds", "iterations"} and row.history)


def format_run_count(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"


def parse_number(label: str) -> int | float | None:
    try:
        value = float(label)
    except ValueError:
        return None
    if not math.isfinite(value) or (label[:1] == "0" and label[1:2].isdigit()):
        return None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _build_frame(columns: Mapping[str, Sequence[Any]]) -> "pl.DataFrame":
    import polars as pl

    def build_series(name: str, values: Sequence[Any]) -> pl.Series:
        value_types = {type(value) for value in values if value is not None}
        if not value_types:
            is_metric = name in {*METRICS, "quality", "quality_bound"}
            return pl.Series(name, values, pl.Float64 if is_metric else pl.String)
        if value_types == {bool} or (
            value_types == {int} and all(abs(v or 0) < 2**63 for v in values)
        ):
            return pl.Series(name, values)
        if value_types <= {int, float}:
            return pl.Series(name, [v if v is None else float(v) for v in values], pl.Float64)
        texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
        return pl.Series(name, texts, pl.String)

    return pl.DataFrame([build_series(name, values) for name, values in columns.items()])


def iter_table_files(outcome: Outcome) -> Iterator[tuple[str, bytes]]:
    import polars as pl

    for name, frame in (("runs", outcome.runs), ("history", outcome.history)):
        frame.write_parquet(buffer := io.BytesIO())
        yield f"{name}.parquet", buffer.getvalue()
        text_columns = [
            column_name for column_name, dtype in frame.schema.items() if dtype == pl.String
        ]
        for column_name in text_columns:
            values = frame.get_column(column_name)
            escaped = {text: escape_formula_cell(text) for text in values.drop_nulls().unique()}
            frame = frame.with_columns(values.replace(escaped))
        frame.columns = [
            escape_formula_cell(printable(column_name)) for column_name in frame.columns
        ]
        yield f"{name}.csv", frame.write_csv(quote_style="non_numeric").encode()
