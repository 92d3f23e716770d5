"""Batches of found patterns, held as arrays until a result needs them as objects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError
from patmine.jit.bitset import get_word_count
from patmine.jit.function import native
from patmine.jit.struct import Struct
from patmine.jit.types import Cover, CoverMatrix, Float64Array, Int32Array, Int64Array
from patmine.patterns.space import Description, Space, iter_descriptions

_MAX_BATCH_COVER_WORDS = 1 << 16  # Keeps the covers of a batch in the CPU cache.
_MAX_BATCH_SIZE = 2048


def get_batch_size(space: Space) -> int:
    return max(1, min(_MAX_BATCH_SIZE, _MAX_BATCH_COVER_WORDS // get_word_count(space.rows)))


@attrs.frozen(eq=False)
class Patterns:
    """A batch of patterns of one space. Pattern `i` is encoded from `words[starts[i]]` on.

    `starts`, `support`, `quality` and each array of `metrics` have one entry for each pattern.
    `metrics` contains further values by name, such as `positives`; the result lists them all.
    """

    space: Space
    words: Int32Array
    starts: Int64Array
    support: Int64Array
    quality: Float64Array | None = None
    metrics: Mapping[str, NDArray[Any]] = attrs.field(factory=dict)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, selection: slice | NDArray[Any]) -> "Patterns":
        return attrs.evolve(
            self,
            starts=self.starts[selection],
            support=self.support[selection],
            quality=None if self.quality is None else self.quality[selection],
            metrics={name: values[selection] for name, values in self.metrics.items()},
        )

    def iter_chunks(self, size: int | None = None) -> Iterator["Patterns"]:
        """Yield batches of at most `size` patterns. The default bounds the size of the covers."""
        size = size or get_batch_size(self.space)
        return (self[start : start + size] for start in range(0, len(self), size))

    @property
    def scores(self) -> Float64Array:
        """The qualities, for a component that needs the ability "ranked"."""
        if self.quality is None:
            raise InputError("these patterns have no quality", key="filters")
        return self.quality

    def export(self) -> "SerializedPatterns":
        """Return the patterns without their space, for transfer to another worker."""
        exported = self.space.export_patterns(self.words, self.starts)
        return SerializedPatterns(exported, self.support, self.quality, self.metrics)

    def covers(self) -> CoverMatrix:
        covers = np.empty((len(self), get_word_count(self.space.rows)), np.uint64)
        _write_covers(_CoverWriter(cover=self.space.cover), self.words, self.starts, covers)
        return covers

    def descriptions(self) -> Iterator[Description]:
        for chunk in self.iter_chunks(_MAX_BATCH_SIZE):
            if batch_description := self.space.wording(self.words, chunk.starts):
                yield from iter_descriptions(batch_description)
                continue
            for start in chunk.starts.tolist():
                yield self.space.describe(self.words[start : start + self.words[start] + 1])


@attrs.frozen(eq=False)
class SerializedPatterns:
    """Patterns in a form that any copy of their space can `open`."""

    payload: Any
    support: Int64Array
    quality: Float64Array | None
    metrics: Mapping[str, NDArray[Any]]

    def open(self, space: Space) -> Patterns:
        words, starts = space.import_patterns(self.payload)
        return Patterns(space, words, starts, self.support, self.quality, self.metrics)


class _CoverWriter(Struct):
    cover: Callable[[Int32Array, Cover], None]


@native
def _write_covers(
    writer: _CoverWriter, words: Int32Array, starts: Int64Array, covers: CoverMatrix
) -> None:
    for index, start in enumerate(starts):
        writer.cover(words[start : start + words[start] + 1], covers[index])


def concatenate_patterns(batches: Sequence[Patterns]) -> Patterns:
    """Return one batch with a copy of the words in use, so that `batches` can be freed."""
    first = batches[0]
    words, sizes = [], []
    for batch in batches:
        size = batch.words[batch.starts].astype(np.int64) + 1
        shift = np.repeat(batch.starts - (np.cumsum(size) - size), size)
        words.append(batch.words[np.arange(len(shift)) + shift])
        sizes.append(size)
    size = np.concatenate(sizes)
    return Patterns(
        first.space,
        np.concatenate(words),
        np.cumsum(size) - size,
        np.concatenate([batch.support for batch in batches]),
        None if first.quality is None else np.concatenate([batch.scores for batch in batches]),
        {
            name: np.concatenate([batch.metrics[name] for batch in batches])
            for name in first.metrics
        },
    )
