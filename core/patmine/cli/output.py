"""Writes a run to a file or to standard output, in the requested format."""

import contextlib
import gzip
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from patmine.cli.screenful import read_screenful
from patmine.common.atomic_write import replace_atomically
from patmine.common.errors import InputError, format_name_list
from patmine.common.logs import logger
from patmine.hooks.registry import Registry
from patmine.recipe.loading import LoadedRecipe
from patmine.recipe.model import Recipe
from patmine.results.writer import Writer
from patmine.runner.run import start_run
from patmine.runner.stream import Run


def write_run(
    loaded: LoadedRecipe,
    registry: Registry,
    format_name: str | None,
    output: Path | None,
    *,
    count: bool,
) -> Run:
    writer = _choose_writer(format_name, output, registry)
    if count and not writer.supports_count:
        names = format_name_list(
            entry.name for entry in registry.get_entries("writer") if entry.value.supports_count
        )
        raise InputError(f"--count supports the formats {names}, not {writer.name!r}")
    with (
        open_output(output, list_input_paths(loaded)) as file,
        contextlib.redirect_stdout(sys.stderr),  # A plugin's print must not corrupt the result.
    ):
        is_paged = file.isatty() and writer.streams and not count and not _is_bounded(loaded.recipe)
        with start_run(loaded, registry, progress=True) as run:
            _reject_output_among_inputs(output, run.files)
            _reject_output_among_partitions(output, run.files)
            if is_paged:
                screenful = read_screenful(run, is_table=writer.is_default)
            else:
                with compress_by_suffix(file, output) as stream:
                    run.limit_file_size(file)
                    (_write_count if count else _write_patterns)(run, writer, stream)
        if is_paged:  # The run has ended, so its progress line is erased.
            writer.write(screenful.result, file)
            file.flush()
            screenful.log_omission()
    return run


def list_input_paths(loaded: LoadedRecipe) -> list[Path]:
    """Return the recipe files of `loaded`, and the files that they name."""
    return [*loaded.root_node.files, *loaded.recipe.iter_paths()]


def _is_bounded(recipe: Recipe) -> bool:
    """Return True if a filter, such as a top k, states how many patterns to show."""
    return any(
        pattern_filter.limit() is not None or "ranked" in pattern_filter.offers
        for pattern_filter in recipe.filters
    )


@contextlib.contextmanager
def open_output(output: Path | None, inputs: Iterable[Path]) -> Iterator[BinaryIO]:
    """Open `output`, or standard output if it is None. Raise if it is one of `inputs`.

    Call this before the search, so that an unwritable path loses no work.
    """
    try:
        _reject_output_among_inputs(output, inputs)
        with (
            replace_atomically(output)
            if output
            else contextlib.nullcontext(sys.stdout.buffer) as file
        ):
            yield file
            file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(output)):
            raise  # The error concerns another file.
        raise InputError(f"cannot write {output or 'the result'}: {error.strerror}") from None


def _reject_output_among_inputs(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.is_file() and any(map(output.samefile, filter(os.path.exists, inputs))):
        raise InputError(f"--output {output} would overwrite the run's own input")


def _reject_output_among_partitions(output: Path | None, inputs: Sequence[Path]) -> None:
    """Raise if the next run would read `output` as one more file of an input directory."""
    if output is None or not any(
        output.suffix.lower() == path.suffix.lower() for path in inputs if path.is_file()
    ):
        return
    if any(output.resolve().is_relative_to(path.resolve()) for path in inputs if path.is_dir()):
        raise InputError(f"--output {output} would become a partition of the run's own input")


def compress_by_suffix(
    file: BinaryIO, output: Path | None
) -> contextlib.AbstractContextManager[Any]:
    if output is None or output.suffix.lower() != ".gz":
        return contextlib.nullcontext(file)
    return gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)


def _write_patterns(run: Run, writer: Writer, stream: BinaryIO) -> None:
    writer.write(run if writer.streams else run.collect(writer.max_patterns), stream)


def _write_count(run: Run, writer: Writer, stream: BinaryIO) -> None:
    result = run.count_patterns()
    if result.stopped != "complete":
        logger.warning("the search did not finish: the count is partial")
    writer.write_count(result, stream)


def get_format_suffix(output: Path | None) -> str:
    """Return the lower-case suffix of `output` before any `.gz`, or "" if it has none."""
    return Path(output.name.lower().removesuffix(".gz")).suffix if output else ""


def _choose_writer(name: str | None, output: Path | None, registry: Registry) -> Writer:
    if name is None and output is not None and output.suffix:
        entries = registry.get_entries("writer")
        suffix = get_format_suffix(output)
        name = next((entry.name for entry in entries if suffix in entry.value.suffixes), None)
        if name is None:
            raise InputError(f"cannot tell the format of {output}; pass --format")
    writer: Writer = registry.find("writer", name or registry.get_default_name("writer"))()
    return writer
