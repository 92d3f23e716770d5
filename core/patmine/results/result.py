"""The result of a run, and its JSON serialisation."""

import functools
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, overload

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.atomic_write import replace_atomically
from patmine.common.errors import InputError
from patmine.data.cleaning import Cleaning, TableCleaning
from patmine.data.target import Target
from patmine.data.task import Task
from patmine.hooks.registry import Registry
from patmine.patterns.descriptions import TermTemplate, render_utf8
from patmine.patterns.measure import Measure
from patmine.patterns.space import Space
from patmine.recipe.nodes import build_node
from patmine.recipe.structure import structure_node
from patmine.results.apply import NewRows, apply_patterns
from patmine.results.evaluation import build_evaluation_frame
from patmine.results.frames import (
    FrameBackend,
    build_empty_frame,
    build_membership_frame,
    check_backend,
)
from patmine.results.new_targets import build_target_task
from patmine.results.pattern import FormattedBlock, Pattern, iter_blocks, to_json
from patmine.results.schema import FORMAT_VERSION, RunStatus
from patmine.results.storage import (
    StoredMasks,
    encode_masks,
    read_document,
    wrap_corruption_errors,
)

_MAX_PRINTED_PATTERNS = 10_000


class Output(Protocol):
    """The input of a writer: a `Result`, or a running search."""

    @property
    def recipe(self) -> Mapping[str, Any]: ...
    @property
    def provenance(self) -> Mapping[str, Any]: ...
    @property
    def patterns(self) -> Iterable[Pattern]: ...
    @property
    def stopped(self) -> RunStatus: ...
    @property
    def stats(self) -> Mapping[str, Any]: ...
    @property
    def registry(self) -> Registry: ...


def iter_json_chunks(output: Output, **extra: Any) -> Iterator[str]:
    """Yield the `ResultDocument` of `output` and the `extra` keys as text, one pattern per line."""
    blocks = iter_blocks(output.patterns, with_metrics=True)
    first_block = next(blocks)  # If the search fails here, nothing has been written.
    yield f'{{"format": {FORMAT_VERSION},\n'
    yield f' "recipe": {to_json(output.recipe)},\n'
    yield f' "provenance": {to_json(output.provenance)},\n'
    if cleaning := _select_cleaning(first_block):
        yield f' "cleaning": {to_json(cleaning.to_dict())},\n'
    yield ' "patterns": ['
    for block in itertools.chain([first_block], blocks):
        if isinstance(block, FormattedBlock):
            yield _render_json_block(block).decode()
        else:
            separator = "" if block is first_block else ","
            yield from (f"{separator}\n  {to_json(pattern.to_dict())}" for pattern in block)
    yield "]"
    for name, value in {"stopped": output.stopped, "stats": output.stats, **extra}.items():
        yield f',\n "{name}": {to_json(value)}'
    yield "}\n"


def _select_cleaning(patterns: Iterable[Pattern]) -> TableCleaning | None:
    """Return the cleaning that `patterns` share, if they have conditions."""
    return next((pattern.cleaning for pattern in patterns if "conditions" in pattern.fields), None)


def _render_json_block(block: FormattedBlock) -> bytes:
    description = block.description.with_escape(lambda text: to_json(text)[1:-1])
    parts: list[str | TermTemplate] = [',\n  {"description": "', description, '", "support": ']
    parts += block.support, "" if "quality" in block.metrics else ', "quality": null'
    metrics = {
        name: TermTemplate(terms, format_term=to_json) for name, terms in block.metrics.items()
    }
    for name, template in {**metrics, **block.fields}.items():
        parts += f", {to_json(name)}: ", template
    return render_utf8(len(block), [*parts, "}"])


@attrs.frozen(repr=False)
class Result:
    """The patterns of a run, with the recipe and the provenance that reproduce them."""

    recipe: Mapping[str, Any]
    provenance: Mapping[str, Any]
    stopped: RunStatus
    stats: Mapping[str, Any]
    patterns: Sequence[Pattern]
    _masks: Callable[[], Iterator[NDArray[np.bool_]]] | None = attrs.field(default=None, eq=False)
    row_names: Sequence[str] | None = attrs.field(default=None, eq=False)
    space: Space | None = attrs.field(default=None, eq=False)
    """The indexed data, for a view that draws it. None in a stored result."""
    _file: object = attrs.field(default=None, eq=False)
    _get_registry: Callable[[], Registry] = attrs.field(
        factory=lambda: functools.cache(Registry), eq=False
    )
    """Returns the run's registry. A stored result loads the plugins once, on first use."""
    measure: Measure | None = attrs.field(default=None, eq=False)
    """The run's measure, which need not be registered. None in a stored result."""
    task: Task | None = attrs.field(default=None, eq=False)
    """The mined rows, for a view that computes from them. None in a stored result."""

    @property
    def registry(self) -> Registry:
        return self._get_registry()

    def __len__(self) -> int:
        return len(self.patterns)

    def __iter__(self) -> Iterator[Pattern]:
        return iter(self.patterns)

    def __getitem__(self, index: int) -> Pattern:
        return self.patterns[index]

    def __repr__(self) -> str:
        return f"<patmine.Result: {len(self)} patterns, stopped: {self.stopped}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what `save` stores and the row names, but not the space or the registry."""
        masks = self._masks
        if masks is not None and not isinstance(masks, StoredMasks):
            masks = StoredMasks(encode_masks(masks()), self.stats["rows"])
        arguments = (self.recipe, self.provenance, self.stopped, self.stats, self.patterns)
        return type(self), (*arguments, masks, self.row_names, None, self._file)

    def __copy__(self) -> "Result":
        return attrs.evolve(self)

    def __str__(self) -> str:
        if len(self) <= _MAX_PRINTED_PATTERNS:
            return self._render_text(None)
        head = tuple(itertools.islice(self.patterns, _MAX_PRINTED_PATTERNS))
        truncated = attrs.evolve(self, patterns=head)
        return f"{truncated}Only {len(head):,} of {len(self):,} are shown.\n"

    def _repr_html_(self) -> str | None:
        is_installed = self._get_registry().find_entries("writer", "html")
        return self._render_text("html", notebook=True) if is_installed else None

    def membership(self, most: int | None = None) -> NDArray[np.bool_]:
        """Return a [rows, patterns] matrix that is true where a pattern covers a mined row.

        `most` is the maximum number of patterns, counted from the first.
        """
        if self._masks is None:
            raise InputError(
                "this file contains no row membership; Result.save writes one that does"
            )
        batches = self._masks()
        head = list(itertools.islice(batches, 1))  # Decoding validates the stored row count.
        with wrap_corruption_errors(self._file):
            matrix = np.empty((len(range(len(self))[:most]), self.stats["rows"]), bool)
        offset = 0
        for masks in itertools.chain(head, batches):
            matrix[offset : offset + len(masks)] = masks[: len(matrix) - offset]
            if (offset := offset + len(masks)) >= len(matrix):
                break
        return matrix.T

    @overload
    def apply(
        self, data: object, *, backend: None = None, **reader_options: Any
    ) -> NDArray[np.bool_]: ...
    @overload
    def apply(self, data: object, *, backend: FrameBackend, **reader_options: Any) -> Any: ...
    def apply(
        self, data: object, *, backend: FrameBackend | None = None, **reader_options: Any
    ) -> Any:
        """Return the boolean [rows, patterns] membership matrix of the frame or file `data`.

        With a `backend`, return a frame whose column names are the patterns' descriptions.
        """
        new_rows = NewRows(data, reader_options, self._get_registry())
        with wrap_corruption_errors(self._file):
            matrix, _ = apply_patterns(self.patterns, self.recipe["data"], new_rows)
        if backend is None:
            return matrix
        check_backend(backend)
        names = [pattern.description or "all rows" for pattern in self.patterns]
        return build_membership_frame(matrix, names, backend, data)

    def evaluate(
        self, data: object, *, backend: FrameBackend = "polars", **reader_options: Any
    ) -> Any:
        """Return a frame that compares each finding on the frame or file `data` with this result.

        docs/applying.md lists the columns, and the rule for `status` and `held`.
        """
        check_backend(backend)
        new_rows = NewRows(data, reader_options, self._get_registry())
        with wrap_corruption_errors(self._file):
            measure, patterns = self._build_measure(), list(self.patterns)
            target = Target(**self.recipe["target"]) if measure else Target()
            cleanings = (_select_cleaning(patterns) or TableCleaning()).columns
            target_cleanings = {
                name: cleanings.get(name, Cleaning())
                for name in (*target.names, *filter(None, [target.weights]))
            }
            matrix, columns = apply_patterns(
                patterns, self.recipe["data"], new_rows, target_cleanings
            )
            task = build_target_task(columns, target, measure, patterns) if measure else None
            return build_evaluation_frame(patterns, self.stats, matrix, measure, task, backend)

    def _build_measure(self) -> Measure | None:
        if self.measure is not None or self.recipe["measure"] is None:
            return self.measure
        node = build_node(self.recipe["measure"], "result")
        measure: Measure = structure_node(node, Measure, "measure", self._get_registry())
        return measure

    def to_frame(self, backend: FrameBackend = "polars") -> Any:
        """Return a frame of `backend` with one row for each pattern."""
        import narwhals

        check_backend(backend)
        with wrap_corruption_errors(self._file):
            rows = [pattern.to_row() for pattern in self.patterns]
            if not rows:
                return build_empty_frame(self.stats, backend)
            columns = {name: [row.get(name) for row in rows] for name in rows[0]}
            return narwhals.from_dict(columns, backend=backend).to_native()

    def to_csv(self) -> str:
        return self._render_text("csv")

    def to_html(self) -> str:
        return self._render_text("html")

    def to_json(self) -> str:
        return "".join(iter_json_chunks(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON document with row membership to `path`, for `patmine.load`."""
        extra = {} if self._masks is None else {"membership": encode_masks(self._masks())}
        with replace_atomically(Path(path)) as stream:
            stream.writelines(line.encode() for line in iter_json_chunks(self, **extra))

    def _render_text(self, writer_name: str | None, **options: Any) -> str:
        stream, registry = io.BytesIO(), self._get_registry()
        writer_name = writer_name or registry.get_default_name("writer")
        with wrap_corruption_errors(self._file):
            registry.find("writer", writer_name)(**options).write(self, stream)
        return stream.getvalue().decode()


def load(path: str | os.PathLike[str]) -> Result:
    """Open the file `path`, written by `Result.save` or by `--format json`."""
    document = read_document(path)
    with wrap_corruption_errors(path):
        cleaning = TableCleaning.from_dict(document["cleaning"]) if "cleaning" in document else None
    patterns = tuple(Pattern.from_dict(record, cleaning) for record in document["patterns"])
    stats, membership = document["stats"], document.get("membership")
    masks = None if membership is None else StoredMasks(membership, stats["rows"])
    recipe, provenance, stopped = document["recipe"], document["provenance"], document["stopped"]
    return Result(recipe, provenance, stopped, stats, patterns, masks, file=path)
