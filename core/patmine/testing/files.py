"""Laws for input and output: readers, writers and commands."""

import argparse
import contextlib
import io
import itertools
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from patmine.common.errors import InputError
from patmine.data.dataset import Column, Dataset
from patmine.data.reader import Reader
from patmine.hooks.command import Command
from patmine.results.pattern import Pattern
from patmine.results.result import Result, load
from patmine.results.schema import RunStatus
from patmine.results.writer import Writer
from patmine.runner.reading import read_data
from patmine.testing.errors import NotClaimed, UntestedError, require
from patmine.testing.laws import law, report_exceptions, require_enough, require_same
from patmine.testing.trial import Trial

_DTYPE_KINDS = {"numeric": "if", "date": "M", "nominal": "iu", "items": "iu", "sequences": "iu"}
_MAX_WRITTEN_PATTERNS = 30


def format_cells(columns: Iterable[Column]) -> list[str]:
    """Return a string for each column and cell, for comparing two tables."""
    cells = []
    for column in columns:
        texts = column.texts() if column.offsets is None else column.values.tolist()
        cells.append(f"the {column.type} column {column.name!r}")
        row_indices = column.get_row_indices().tolist()
        cells += [
            f"{column.name}[{row}] = {text!r}" for row, text in zip(row_indices, texts, strict=True)
        ]
    return cells


def require_well_formed(data: Dataset) -> None:
    names = [column.name for column in data.columns]
    require(len(set(names)) == len(names), f"two columns have one name: {names}")
    require(set(data.labels) <= set(names) or not data.files, f"no column is {data.labels}")
    has_valid_names = data.row_names is None or len(data.row_names) == data.rows
    require(has_valid_names, f"{data.rows} rows have {len(data.row_names or ())} names")
    for column in data.columns:
        _require_column(column, data.rows, f"the {column.type} column {column.name!r}")


def _require_column(column: Column, rows: int, name: str) -> None:
    values, missing, offsets = column.values, column.missing, column.offsets
    has_valid_mask = missing.shape == (rows,) and missing.dtype == bool
    require(
        has_valid_mask, f"{name} has {missing.shape} {missing.dtype} for missing, in {rows} rows"
    )
    is_64_bit = column.type != "numeric" or values.itemsize == 8
    has_valid_dtype = values.dtype.kind in _DTYPE_KINDS.get(column.type, "") and is_64_bit
    require(has_valid_dtype, f"{name} contains {values.dtype}")
    if column.type in ("items", "sequences"):
        require(
            offsets is not None
            and len(offsets) == rows + 1
            and (offsets[0], offsets[-1]) == (0, len(values))
            and (np.diff(offsets) >= 0).all(),
            f"{name} has the offsets {offsets} for {len(values)} values in {rows} rows",
        )
        present = values >> (column.type == "sequences")
    else:
        require(values.shape == (rows,), f"{name} has {values.shape} values in {rows} rows")
        present = values[~missing]
    if column.type in ("numeric", "date"):
        invalid_values = present[~np.isfinite(present)]
        require(
            not len(invalid_values),
            lambda: f"{name} contains {invalid_values[0]}, and does not mark it as missing",
        )
        return
    levels = list(column.levels)
    invalid_values = present[(present < 0) | (present >= len(levels))]
    require(
        not len(invalid_values),
        lambda: f"{name} contains the index {invalid_values[0]}, but has {len(levels)} levels",
    )
    require(len(set(levels)) == len(levels), f"{name} repeats a level: {levels!r:.200}")
    if column.type == "nominal" and len(set(map(type, levels))) == 1:
        require(levels == sorted(levels), f"{name} has unsorted levels: {levels!r:.200}")
    if column.type == "items":
        row_indices = column.get_row_indices()
        for row in row_indices[1:][
            (np.diff(row_indices) == 0) & (np.diff(values.astype(int)) <= 0)
        ]:
            raise AssertionError(
                f"{name} has {values[row_indices == row]} in row {row + 1}, which is not increasing"
            )


def _read_dataset(trial: Trial, **changes: Any) -> Dataset:
    recipe = trial.prepared_run.loaded.recipe
    recipe = attrs.evolve(recipe, data=attrs.evolve(recipe.data, **changes))
    return read_data(recipe, trial.prepared_run.frame, trial.registry)[0]


@law(Reader)
def datasets_are_well_formed(trial: Trial) -> None:
    """Columns have one length, and the types, levels and offsets that `Column` describes."""
    require_well_formed(trial.dataset)


@law(Reader)
def reading_repeats(trial: Trial) -> None:
    """The same source gives the same table, and `files` names it, for the result's checksum."""
    data, source = trial.dataset, trial.source
    require_same(
        format_cells(data.columns),
        format_cells(_read_dataset(trial).columns),
        ("once", "the next time"),
    )
    if isinstance(source, Path) and source.is_file():
        is_listed = any(source.samefile(path) for path in data.files)
        require(is_listed, f"it read {source.name}, but files is {data.files}")


@law(Reader)
def ignored_columns_are_left_out(trial: Trial) -> None:
    """A reader of plain columns follows `request.plan`."""
    data, targets = trial.dataset, trial.prepared_run.loaded.recipe.target.names
    names = [column.name for column in data.columns if column.offsets is None]
    if len(names := [name for name in names if name not in (*targets, *data.labels)]) < 2:
        raise NotClaimed("it returns fewer than two scalar columns")
    try:
        reduced = _read_dataset(
            trial, ignore=(*trial.prepared_run.loaded.recipe.data.ignore, names[-1])
        )
    except InputError as error:
        raise NotClaimed(f"it rejects data.ignore: {error}") from None
    remaining_names = [column.name for column in reduced.columns]
    require(
        names[-1] not in remaining_names,
        f"under data.ignore = [{names[-1]}] it reads {remaining_names}",
    )


@law(Reader)
def bad_files_are_input_errors(trial: Trial) -> None:
    """An empty, truncated or corrupt file yields a well-formed table or an `InputError`."""
    trial.dataset  # noqa: B018
    if not (isinstance(source := trial.source, Path) and source.is_file()):
        raise NotClaimed("it was given no file")
    original = source.read_bytes()
    damaged = {
        "an empty file": b"",
        "the file's first half": original[: len(original) // 2],
        "the file with a last line of 'x'": original + b"\nx\n",
        "a file of the bytes 0 to 255": bytes(range(256)),
    }
    with tempfile.TemporaryDirectory() as directory:
        for description, content in damaged.items():
            (path := Path(directory, source.name)).write_bytes(content)
            with report_exceptions(f"reading {description}"), contextlib.suppress(InputError):
                require_well_formed(_read_dataset(trial, path=path))


@law(Reader, Writer)
def suffixes_can_match(trial: Trial) -> None:
    """`suffixes` is a tuple such as (".csv",), and a reader's `accepts` handles any source."""
    suffixes = trial.cls.suffixes
    is_valid = isinstance(suffixes, tuple) and all(
        suffix[:1] == "." and suffix == suffix.lower() for suffix in suffixes
    )
    require(is_valid, f"suffixes is {suffixes!r}")
    for source in (Path("no such file.unknown"), object()) if trial.cls.kind == "reader" else ():
        with report_exceptions(f"accepts({source!r})"):
            require(not trial.cls.accepts(source), f"it accepts {source!r}")


def _write_to_bytes(trial: Trial, output: Any, description: str) -> bytes:
    stream = io.BytesIO()
    try:
        trial.component.write(output, stream)
    except InputError:
        raise
    except Exception as error:
        raise AssertionError(f"writing {description} raised {error!r}") from error
    require(not stream.closed, "it closes the stream")
    return stream.getvalue()


def _write_sample_result(trial: Trial) -> tuple[Result, bytes]:
    result = trial.result(_MAX_WRITTEN_PATTERNS)
    require_enough(result, "two patterns", 2)
    try:
        return result, _write_to_bytes(trial, result, f"{len(result)} patterns")
    except InputError as error:
        raise UntestedError(f"it rejects this result: {error}") from None


@law(Writer)
def writing_repeats(trial: Trial) -> None:
    """The same result gives the same bytes, and the stream stays open."""
    result, written = trial.get_cached(_write_sample_result)
    rewritten = _write_to_bytes(trial, result, "it again")
    require_same(written.splitlines(), rewritten.splitlines(), ("once", "the next time"))


@law(Writer)
def patterns_are_written(trial: Trial) -> None:
    """The output changes when the first or the last pattern is left out."""
    result, written = trial.get_cached(_write_sample_result)
    patterns = tuple(result)
    for omitted, remaining in ((patterns[0], patterns[1:]), (patterns[-1], patterns[:-1])):
        with contextlib.suppress(InputError):
            reduced = _write_to_bytes(
                trial, attrs.evolve(result, patterns=remaining, masks=None), "fewer patterns"
            )
            comparison = f"the same {len(written)} bytes with and without {omitted.description!r}"
            require(reduced != written, f"it writes {comparison}")


@law(Writer)
def any_result_is_written_or_refused(trial: Trial) -> None:
    """An empty result, and one loaded from a file, are written or give an `InputError`."""
    result = trial.get_cached(_write_sample_result)[0]
    with tempfile.TemporaryDirectory() as directory:
        result.save(path := Path(directory, "result.json"))
        variants = {
            "a result with no pattern": attrs.evolve(result, patterns=(), masks=lambda: iter(())),
            "a result from patmine.load": load(path),
        }
    for description, variant in variants.items():
        with contextlib.suppress(InputError):
            _write_to_bytes(trial, variant, description)


class _StreamingRunSpy:
    """A stub of a run in progress, which records how a streaming writer misuses it."""

    def __init__(self, result: Result) -> None:
        self.space, self.registry = result.space, result.registry
        self._result, self.recipe, self.provenance = result, result.recipe, result.provenance
        self._read_counter, self._has_ended = itertools.count(), False
        self.violations: list[str] = []

    @property
    def patterns(self) -> Iterator[Pattern]:
        if next(self._read_counter):
            self.violations.append("reads the patterns twice")
        yield from self._result
        self._has_ended = True

    @property
    def stopped(self) -> RunStatus:
        if not self._has_ended:
            self.violations.append("reads stopped before the last pattern")
        return self._result.stopped

    @property
    def stats(self) -> Mapping[str, Any]:
        if not self._has_ended:
            self.violations.append("reads stats before the last pattern")
        return self._result.stats


@law(Writer, when=lambda trial: trial.cls.streams)
def streams_are_read_once(trial: Trial) -> None:
    """A writer that `streams` reads the patterns once, and only then `stopped` and `stats`."""
    run = _StreamingRunSpy(trial.get_cached(_write_sample_result)[0])
    _write_to_bytes(trial, run, "a run in progress")
    require(not run.violations, f"it {' and '.join(dict.fromkeys(run.violations))}")


def _build_parser(trial: Trial) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"patmine {trial.cls.name}")
    with report_exceptions("add_arguments"):
        trial.component.add_arguments(parser)
    return parser


@law(Command)
def commands_have_help(trial: Trial) -> None:
    """It has a docstring, and `--help` can be printed."""
    require(trial.cls.__doc__, f"{trial.cls.__name__} has no docstring")
    with report_exceptions("--help"):
        _build_parser(trial).format_help()


@law(Command)
def commands_return_a_status(trial: Trial) -> None:
    """Given `arguments`, `run` returns an exit status or raises an `InputError`."""
    if trial.arguments is None:
        raise NotClaimed("pass arguments=[...] to run the command")
    argv = list(map(str, trial.arguments))
    try:
        parsed = _build_parser(trial).parse_args(argv)
    except SystemExit:
        raise UntestedError(f"its parser rejects {argv}") from None
    with (
        report_exceptions(call := " ".join(["patmine", trial.cls.name, *argv])),
        contextlib.suppress(InputError),
    ):
        status = trial.component.run(parsed, trial.registry)
        require(type(status) is int and 0 <= status < 256, f"{call} returns {status!r}")
