"""Patterns for output: `Pattern` objects built on demand, or blocks formatted in bulk."""

import bisect
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, overload

import attrs
from numpy.typing import NDArray

from patmine.data.cleaning import TableCleaning
from patmine.patterns.batch import Patterns
from patmine.patterns.descriptions import Terms, TermTemplate
from patmine.results.conditions import BoundCondition, build_export_conditions
from patmine.results.frame_filters import (
    build_pandas_filter,
    build_polars_filter,
    format_filter_code,
)
from patmine.results.schema import PatternRecord
from patmine.results.sql_filters import format_sql_filter

_STRING_OR_INFINITY_PATTERN = re.compile(r'("(?:[^"\\]|\\.)*")|Infinity')
_BLOCK_SIZE = 1 << 13
_MIN_BULK_FORMAT_SIZE = 256  # For fewer patterns, loading compiled code takes longer.


@attrs.frozen
class Pattern:
    """One pattern of a result. `fields` stores what the plugins add, such as `conditions`.

    An exported filter selects the `support` mined rows or raises `InputError`. With `all_rows=True`
    it also selects rows without a target or weight, and so does not need those columns.
    """

    description: str
    support: int
    quality: float | None
    fields: Mapping[str, Any]
    cleaning: TableCleaning | None = attrs.field(default=None, eq=False, repr=False)
    """Shared by the patterns of a result. Results of release 0.2.0 have none."""

    def to_dict(self) -> dict[str, Any]:
        """Return the pattern's record in the JSON format."""
        record = PatternRecord(
            description=self.description, support=self.support, quality=self.quality
        )
        return {**record, **self.fields}

    def to_row(self) -> dict[str, Any]:
        """Return `to_dict()`, with nested fields such as `conditions` as JSON text."""
        return {name: _flatten_value(value) for name, value in self.to_dict().items()}

    def to_sql(self, *, all_rows: bool = False) -> str:
        """Return the condition of a WHERE clause, in standard SQL."""
        return format_sql_filter(self._build_conditions(all_rows))

    def to_pandas(self, *, all_rows: bool = False) -> Callable[[Any], Any]:
        """Return a function from a frame to a boolean series, for `frame[pattern.to_pandas()]`."""
        return build_pandas_filter(self._build_conditions(all_rows))

    def to_polars(self, *, all_rows: bool = False) -> Any:
        """Return an expression for `frame.filter(pattern.to_polars())`."""
        return build_polars_filter(self._build_conditions(all_rows))

    def to_code(self, library: Literal["pandas", "polars"], *, all_rows: bool = False) -> str:
        """Return Python source that filters a frame `df` and needs only `library`."""
        return format_filter_code(self._build_conditions(all_rows), library)

    def _build_conditions(self, all_rows: bool) -> list[BoundCondition]:
        return build_export_conditions(self.fields, self.cleaning, all_rows=all_rows)

    @classmethod
    def from_dict(
        cls, stored: Mapping[str, Any], cleaning: TableCleaning | None = None
    ) -> "Pattern":
        fields = dict(stored)
        description, support, quality = map(fields.pop, ("description", "support", "quality"))
        return cls(description, support, quality, fields, cleaning)


@attrs.frozen(eq=False)
class FormattedBlock(Iterable[Pattern]):
    """A block of patterns, as templates for `render_utf8`. Each of `fields` is JSON text.

    `metrics` contains the batch's numeric columns, `quality` first if it has one.
    """

    _batch: Patterns
    description: TermTemplate
    support: TermTemplate
    fields: Mapping[str, TermTemplate]
    metrics: Mapping[str, Terms]
    _cleaning: TableCleaning | None

    @property
    def numeric_columns(self) -> dict[str, NDArray[Any]]:
        """Return `support` and then the `metrics`, as arrays of shape [patterns]."""
        return {"support": self._batch.support, **_get_metrics(self._batch)}

    def __len__(self) -> int:
        return len(self._batch)

    def __iter__(self) -> Iterator[Pattern]:
        return _iter_patterns(self._batch, self._cleaning)


class PatternStream(Iterable[Pattern]):
    """Iterates over the patterns of `batches`, and builds each `Pattern` on demand."""

    def __init__(self, batches: Iterable[Patterns], cleaning: TableCleaning | None = None) -> None:
        self.batches, self.cleaning = batches, cleaning

    def __iter__(self) -> Iterator[Pattern]:
        return itertools.chain.from_iterable(
            _iter_patterns(batch, self.cleaning) for batch in self.batches
        )


class PatternList(PatternStream, Sequence[Pattern]):
    """A sequence that stores patterns in their encoded form, a few integers each."""

    def __init__(self, batches: Sequence[Patterns], cleaning: TableCleaning | None = None) -> None:
        super().__init__(batches, cleaning)
        self._batches = batches
        self._batch_offsets = [0, *itertools.accumulate(map(len, batches))]

    def __len__(self) -> int:
        return self._batch_offsets[-1]

    @overload
    def __getitem__(self, index: int) -> Pattern: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Pattern]: ...
    def __getitem__(self, index: int | slice) -> Pattern | Sequence[Pattern]:
        selection = range(len(self))[index]
        if isinstance(selection, range):
            return tuple(self[item_index] for item_index in selection)
        batch_index = bisect.bisect_right(self._batch_offsets, selection) - 1
        offset = selection - self._batch_offsets[batch_index]
        return next(_iter_patterns(self._batches[batch_index][offset : offset + 1], self.cleaning))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as a tuple, because the batches refer to compiled structures."""
        return tuple, (tuple(self),)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence) or len(other) != len(self):
            return False
        return all(left == right for left, right in zip(self, other, strict=True))


def iter_blocks(
    patterns: Iterable[Pattern], head: int = 1, *, with_metrics: bool = False
) -> Iterator[Iterable[Pattern]]:
    """Yield `patterns` in order, as `FormattedBlock` objects where the language supports it.

    The first block is a list of the first `head` patterns. Patterns with a quality or other metrics
    are formatted in bulk only if `with_metrics` is true.
    """
    if not isinstance(patterns, PatternStream):
        remaining = iter(patterns)
        yield list(itertools.islice(remaining, head))
        yield remaining
        return
    batches, head_patterns = iter(patterns.batches), list[Pattern]()
    for batch in batches:
        remaining_count = head - len(head_patterns)
        head_patterns += _iter_patterns(batch[:remaining_count], patterns.cleaning)
        if len(head_patterns) == head:
            batches = itertools.chain([batch[remaining_count:]], batches)
            break
    yield head_patterns
    for batch in batches:
        for block in batch.iter_chunks(_BLOCK_SIZE):
            yield _format_block(block, with_metrics, patterns.cleaning) or _iter_patterns(
                block, patterns.cleaning
            )


def _get_metrics(batch: Patterns) -> dict[str, NDArray[Any]]:
    return ({} if batch.quality is None else {"quality": batch.quality}) | dict(batch.metrics)


def _format_block(
    batch: Patterns, with_metrics: bool, cleaning: TableCleaning | None
) -> FormattedBlock | None:
    metrics = _get_metrics(batch)
    is_formattable = all(
        with_metrics and values.dtype.kind in "biuf" for values in metrics.values()
    )
    if len(batch) < _MIN_BULK_FORMAT_SIZE or not is_formattable:
        return None
    if (wording := batch.space.wording(batch.words, batch.starts)) is None:
        return None
    fields = {
        name: TermTemplate(terms, "[", ", ", "]", "[]", to_json)
        for name, terms in wording.fields.items()
    }
    metric_terms = {name: Terms.from_values(values) for name, values in metrics.items()}
    return FormattedBlock(
        batch,
        wording.text,
        TermTemplate(Terms.from_values(batch.support)),
        fields,
        metric_terms,
        cleaning,
    )


def _iter_patterns(batch: Patterns, cleaning: TableCleaning | None) -> Iterator[Pattern]:
    qualities = [None] * len(batch) if batch.quality is None else batch.quality.tolist()
    metric_columns = [values.tolist() for values in batch.metrics.values()]
    rows = zip(
        batch.descriptions(), batch.support.tolist(), qualities, *metric_columns, strict=True
    )
    for description, support, quality, *metric_values in rows:
        fields = dict(zip(batch.metrics, metric_values, strict=True), **description.fields)
        yield Pattern(description.text, support, quality, fields, cleaning)


def _flatten_value(value: Any) -> Any:
    return to_json(value) if isinstance(value, list | tuple | dict) else value


def to_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if not text.isascii():  # A file name may contain surrogate escapes.
        text = text.encode(errors="backslashreplace").decode()
    if "Infinity" not in text:
        return text
    # JSON has no infinity, but its parsers read this number as one.
    return _STRING_OR_INFINITY_PATTERN.sub(lambda match: match[1] or "1e999", text)
