"""Reports how each column of a table was read, and its role after the preparations."""

import json
import os
import shlex
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import printable
from patmine.common.fork import check_fork_safety
from patmine.common.text import COLUMN_SEPARATOR, TextTable, truncate_text
from patmine.data.constraints import Constraints
from patmine.data.dataset import Column, Dataset
from patmine.data.reader import choose_reader
from patmine.hooks.component import unstructure
from patmine.hooks.registry import Registry
from patmine.recipe.loading import LoadedRecipe, Overrides, RecipeSource, load_recipe
from patmine.recipe.model import Recipe
from patmine.results.schema import FORMAT_VERSION
from patmine.runner.reading import read_data
from patmine.runner.task_builder import build_task

DEFAULT_RECIPE = "discover"

_MAX_LISTED_LEVELS = 5
_MAX_NAME_LENGTH = 24
_MAX_LEVEL_LENGTH = 24
_MIN_VALUES_WIDTH = 20


@attrs.frozen(repr=False)
class Overview:
    """One mapping for each column, as in the JSON. Its `repr` is the command line's table."""

    rows: int
    data: dict[str, Any]
    columns: tuple[dict[str, Any], ...]
    note_labels: dict[str, str] = attrs.field(factory=dict)
    """By `ColumnNote.field`, the label of each note that a column may have."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "rows": self.rows,
            "data": self.data,
            "columns": list(self.columns),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)

    def to_text(self, width: int = 80) -> str:
        return "\n".join(_iter_table_lines(self, width))

    def __repr__(self) -> str:
        return self.to_text()


def describe(
    data: object,
    *,
    recipe: RecipeSource = DEFAULT_RECIPE,
    overrides: Overrides = (),
    plugins: Iterable[object] = (),
) -> Overview:
    """Read the path or frame `data` as `recipe` would, and report each column's type and role."""
    registry = Registry(plugins)
    frame = None if isinstance(data, str | os.PathLike) else data
    loaded = load_recipe(recipe, data, overrides, registry)
    return build_overview(loaded, registry, frame, detect_rows=recipe == DEFAULT_RECIPE)


def _detect_reader(recipe: Recipe, registry: Registry) -> Recipe:
    """Return `recipe` with a reader of items or sequences, if its file contains those."""
    path = recipe.data.path
    if recipe.data.reader or path is None or not path.is_file():  # A pipe is read only once.
        return recipe
    for entry in registry.get_entries("reader"):
        row_type = entry.value.detect_row_type(path)
        if row_type == "sequences" or (row_type and not recipe.target.names):
            reader = choose_reader(path, registry, row_type)
            return attrs.evolve(recipe, data=attrs.evolve(recipe.data, reader=reader))
    return recipe


def build_overview(
    loaded: LoadedRecipe, registry: Registry, frame: object = None, *, detect_rows: bool = False
) -> Overview:
    """Return the overview. With `detect_rows`, a file of items or sequences is read as such."""
    check_fork_safety()
    with loaded.locate_errors():
        is_detected = detect_rows and frame is None
        recipe = _detect_reader(loaded.recipe, registry) if is_detected else loaded.recipe
        dataset, data = read_data(recipe, frame, registry)
        roles = _assign_roles(loaded.recipe, dataset)
    columns = tuple(_summarise_column(column) | roles[column.name] for column in dataset.columns)
    labels = {
        note.field: note.label for step in loaded.recipe.prepare for note in step.column_notes
    }
    return Overview(dataset.rows, unstructure(data), columns, labels)


def _assign_roles(recipe: Recipe, dataset: Dataset) -> dict[str, dict[str, str]]:
    roles = {column.name: {"role": "left out"} for column in dataset.columns}
    if not (recipe.target.names or dataset.labels):
        recipe = attrs.evolve(recipe, measure=None)
    recipe, task = build_task(attrs.evolve(recipe, constraints=Constraints()), dataset)
    if recipe.target.weights is not None:
        roles[dataset[recipe.target.weights].name]["role"] = "weights"
    for preparation in recipe.prepare:
        task, stats = preparation.apply(task)
        for note in preparation.column_notes:
            for entry in stats.get(note.stats_key, ()):
                roles[entry["column"]][note.field] = entry["reason"]
    for role, columns in (("mined", task.data.columns), ("target", task.targets)):
        for column in columns:
            roles.setdefault(column.name, {})["role"] = role
    return roles


def _summarise_column(column: Column) -> dict[str, Any]:
    values = column.values[~column.missing] if column.offsets is None else column.values
    if column.type == "sequences":  # An item that recurs in a row counts once.
        values = Column.from_items(
            "", len(column.missing), column.get_row_indices(), values >> 1, column.levels
        ).values
    distinct, counts = np.unique(values, return_counts=True)
    summary: dict[str, Any] = {
        "name": column.name,
        "type": column.type,
        "missing": int(np.count_nonzero(column.missing)),
        "distinct": len(distinct),
    }
    if column.type in ("nominal", "items", "sequences"):
        summary["commonest"] = [
            {"value": column.levels[distinct[index]], "rows": int(counts[index])}
            for index in np.argsort(-counts, kind="stable")[:_MAX_LISTED_LEVELS]
        ]
    elif len(distinct):
        extremes = distinct[[0, -1]]
        bounds = (
            _format_dates(extremes, has_time_zone=column.has_time_zone)
            if column.type == "date"
            else extremes.tolist()
        )
        summary["min"], summary["max"] = bounds
    return summary


def _format_dates(dates: NDArray[np.datetime64], *, has_time_zone: bool) -> list[str]:
    texts: list[str] = np.datetime_as_string(dates, unit="auto").tolist()
    if not has_time_zone:
        return texts
    return [f"{text}Z" if "T" in text else f"{text}T00:00Z" for text in texts]


def _iter_table_lines(overview: Overview, width: int) -> Iterator[str]:
    data, columns = overview.data, overview.columns
    size = f"{overview.rows:,} row(s) and {len(columns):,} column(s)"
    source = Path(data["path"]).name if data["path"] else "data frame"
    yield printable(f"{source}: {size}, read as {data['reader']['use']}")
    yield ""
    rows = [
        {
            "column": printable(column["name"]),
            "type": column["type"],
            "missing": f"{column['missing']:,}",
            "distinct": f"{column['distinct']:,}",
        }
        for column in columns
    ]
    rows.insert(0, {heading: heading for heading in ("column", "type", "missing", "distinct")})
    widths = TextTable.from_rows(rows).widths
    name_width = min(widths["column"], _MAX_NAME_LENGTH)
    table = TextTable({**widths, "column": name_width}, left_aligned=("column", "type"))
    indent = len(table.format_row({}) + COLUMN_SEPARATOR)
    values_width = max(width - indent, _MIN_VALUES_WIDTH)
    details = [
        ["values"],
        *(
            list(_iter_value_lines(column, values_width, overview.note_labels))
            for column in columns
        ),
    ]
    for row, (first_line, *other_lines) in zip(rows, details, strict=True):
        if len(row["column"]) > name_width:  # Not truncated, so that it can be copied.
            yield row.pop("column")
        yield table.format_row(row) + COLUMN_SEPARATOR + first_line
        yield from (" " * indent + line for line in other_lines)
    yield ""
    yield from _iter_hints(overview)


def _iter_value_lines(
    column: dict[str, Any], width: int, note_labels: dict[str, str]
) -> Iterator[str]:
    if "min" in column:
        low, high = (_format_bound(column[end]) for end in ("min", "max"))
        yield from textwrap.wrap(f"{low} to {high}", width, break_on_hyphens=False)
    else:
        yield _format_frequent_levels(column, width) or "none"
    notes = [] if column["role"] == "mined" else [column["role"]]
    for field, label in note_labels.items():
        if field in column:
            notes += filter(None, [label, column[field]])
    if notes:
        yield from textwrap.wrap(printable(f"[{': '.join(notes)}]"), width)


def _format_bound(value: object) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _format_frequent_levels(column: dict[str, Any], width: int) -> str:
    """Format the most frequent levels of `column` that fit in `width`, and at least one."""
    labels: list[str] = []
    for level in column.get("commonest", ()):
        text = printable(str(level["value"]))
        text = truncate_text(text, _MAX_LEVEL_LENGTH)
        text = f"{text} ({level['rows']:,})"
        if labels and len(", ".join([*labels, text, "..."])) > width:
            break
        labels.append(text)
    return ", ".join([*labels, "..."] if len(labels) < column["distinct"] else labels)


def _iter_hints(overview: Overview) -> Iterator[str]:
    yield "To change a type:      --set data.types.COLUMN=numeric (or nominal, date)"
    yield "To leave columns out:  --set 'data.ignore=[COLUMN, ...]'"
    for column in overview.columns:
        # A name that --set would misread, or that must be escaped, is not used as the example.
        if (
            column["role"] == "left out"
            and column["name"].isprintable()
            and "=" not in column["name"]
        ):
            assignment = shlex.quote(f"data.types.{column['name']}={column['type']}")
            yield f"To mine one left out:  --set {assignment}"
            break
    if len(overview.data["reader"]) > 1:
        yield "To read it otherwise:  --set data.reader.OPTION=VALUE (see patmine plugins)"
