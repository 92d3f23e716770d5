"""The commands that use a stored result on new rows."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from patmine.cli.console import EXIT_SUCCESS
from patmine.cli.output import compress_by_suffix, get_format_suffix, open_output
from patmine.common.errors import InputError, printable
from patmine.data.formulas import escape_formula
from patmine.hooks.command import Command
from patmine.hooks.registry import Registry
from patmine.recipe.nodes import parse_argument
from patmine.results.evaluation import ESTIMATE_COLUMNS
from patmine.results.pattern import to_json
from patmine.results.result import load

_FORMATS_BY_SUFFIX = {"": "table", ".txt": "table", ".csv": "csv", ".json": "json"}


class EvaluateCommand(Command):
    """Measure a result's findings on new rows, and report whether each held."""

    name = "evaluate"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_shared_arguments(parser)
        parser.add_argument(
            "--format", choices=["table", "csv", "json"], help="by default, from --output's suffix"
        )

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        output = arguments.output
        format_name = arguments.format or _FORMATS_BY_SUFFIX.get(get_format_suffix(output))
        if format_name is None:
            raise InputError(f"cannot tell the format of {output}; pass --format")
        frame = load(arguments.result).evaluate(arguments.data, **_parse_reader_options(arguments))
        with (
            open_output(output, [arguments.result, arguments.data]) as file,
            compress_by_suffix(file, output) as stream,
        ):
            if format_name == "csv":
                _write_csv(frame, stream)
            elif format_name == "json":
                records = ",\n ".join(map(to_json, frame.to_dicts()))
                stream.write(f"[{records}]\n".encode())
            else:
                stream.writelines(f"{line}\n".encode() for line in _iter_lines(frame.to_dicts()))
        return EXIT_SUCCESS


class ApplyCommand(Command):
    """Write a CSV that marks which of a result's patterns cover each new row."""

    name = "apply"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_shared_arguments(parser)

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        options = _parse_reader_options(arguments)
        frame = load(arguments.result).apply(arguments.data, backend="polars", **options)
        with (
            open_output(arguments.output, [arguments.result, arguments.data]) as file,
            compress_by_suffix(file, arguments.output) as stream,
        ):
            _write_csv(frame.with_row_index("row", offset=1), stream)
        return EXIT_SUCCESS


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help="a result in JSON")
    parser.add_argument("data", type=Path, metavar="DATA", help="the file with the new rows")
    parser.add_argument(
        "--reader",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        help="set one option of the reader, such as sheet=May; may be repeated",
    )
    parser.add_argument("--output", type=Path, metavar="PATH", help="write here, not to stdout")


def _parse_reader_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for assignment in arguments.reader:
        key, separator, text = assignment.partition("=")
        if not separator or key in ("data", "backend"):  # These are parameters of the methods.
            raise InputError(f"--reader {assignment}: expected a reader's OPTION=VALUE")
        options[key] = parse_argument(text, f"--reader {assignment}")
    return options


def _write_csv(frame: Any, stream: BinaryIO) -> None:
    """Write the Polars `frame`, with text escaped so that a spreadsheet does not run it."""
    import polars

    escaped = polars.col(polars.String).map_elements(escape_formula, return_dtype=polars.String)
    stream.write(frame.with_columns(escaped).rename(escape_formula).write_csv().encode())


def _iter_lines(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yield a paragraph for each of `rows`, and the count of findings that held."""
    for rank, row in enumerate(rows, 1):
        status = f"{row['status']}: " if "status" in row else ""
        yield f"{rank:>2}. {status}{printable(row['description']) or 'all rows'}"
        shares = f"{_format_number(row['share'], True)} of the rows, was {row['share_before']:.1%}"
        yield f"    support {row['support']:,} ({shares})"
        for name in (key.removesuffix("_low") for key in row if key.endswith("_low")):
            if row[f"base_{name}"] is not None:
                yield f"    {_format_estimate(row, name)}"
    if not rows:
        yield "The result has no finding to evaluate."
    elif "status" in rows[0]:
        yield f"\nFindings that held: {sum(row['held'] for row in rows):,} of {len(rows):,}"


def _format_estimate(row: Mapping[str, Any], name: str) -> str:
    value, low, high, base, earlier, earlier_base = (
        _format_number(row[template.format(name)], name == "rate") for template in ESTIMATE_COLUMNS
    )
    return f"{name} {value} ({low} to {high}) against {base}; was {earlier} against {earlier_base}"


def _format_number(value: float | None, is_percentage: bool) -> str:
    if value is None:
        return "n/a"
    if is_percentage:
        return f"{value:.1%}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
