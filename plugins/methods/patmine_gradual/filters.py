"""Filters on gradual itemsets: the paper's Algorithm 1, and three that add a field."""

import itertools
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import Filter, InputError, Patterns, Problem, component, option
from patmine.jit import Int32Array
from patmine_gradual.extents import compute_closure, find_minimal_generators, iter_maximal_sequences
from patmine_gradual.languages import NEEDS_GRADUAL
from patmine_gradual.space import GradualSpace

MAX_SEQUENCE_ROWS = 5_000


class _ItemsetFilter(Filter):
    needs = NEEDS_GRADUAL

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        for batch in batches:
            space = batch.space
            if not isinstance(space, GradualSpace):
                raise InputError(f"{self.name!r} takes itemsets, not rules", key="filters")
            itemsets = [space.get_items(batch.words, start) for start in batch.starts.tolist()]
            yield self.filter_batch(batch, space, itemsets)

    @abstractmethod
    def filter_batch(
        self, batch: Patterns, space: GradualSpace, itemsets: list[Int32Array]
    ) -> Patterns: ...


class SupportMaximal(_ItemsetFilter):
    """Gradual itemsets with no superset of equal support: the paper's Algorithm 1."""

    name = "support-maximal"

    def filter_batch(
        self, batch: Patterns, space: GradualSpace, itemsets: list[Int32Array]
    ) -> Patterns:
        counter, pairs = space.counter, zip(itemsets, batch.support.tolist(), strict=True)
        is_extensible = [
            counter.has_frequent_extension(items, counter.all_rows, support)
            for items, support in pairs
        ]
        return batch[~np.array(is_extensible, bool)]


class Closures(_ItemsetFilter):
    """Adds each gradual itemset's `compute_closure`."""

    name = "gradual-closure"

    def filter_batch(
        self, batch: Patterns, space: GradualSpace, itemsets: list[Int32Array]
    ) -> Patterns:
        closures = (
            list(map(space.get_item_name, compute_closure(space.counter, items)))
            for items in itemsets
        )
        return _add_fields(batch, closure=closures)


class MinimalGenerators(_ItemsetFilter):
    """Adds the minimal `generators` of each gradual itemset's closure."""

    name = "gradual-generators"

    def filter_batch(
        self, batch: Patterns, space: GradualSpace, itemsets: list[Int32Array]
    ) -> Patterns:
        generators = (
            [
                list(map(space.get_item_name, generator))
                for generator in find_minimal_generators(space.counter, items)
            ]
            for items in itemsets
        )
        return _add_fields(batch, generators=generators)


@component
class MaximalSequences(_ItemsetFilter):
    """Adds each gradual itemset's maximal `sequences` of rows: its extent in the paper."""

    name = "gradual-sequences"
    most: int = option(
        100, "Sequences listed for one pattern.", validators.ge(1), validators.le(1_000_000)
    )

    def bind(self, problem: Problem) -> Filter:
        if problem.task.rows > MAX_SEQUENCE_ROWS:
            raise InputError(
                f"the row count ({problem.task.rows:,}) exceeds {MAX_SEQUENCE_ROWS:,}, "
                f"the limit of {self.name!r}",
                key="filters",
            )
        return self

    def filter_batch(
        self, batch: Patterns, space: GradualSpace, itemsets: list[Int32Array]
    ) -> Patterns:
        sequence_lists = [
            list(itertools.islice(iter_maximal_sequences(space, items), self.most + 1))
            for items in itemsets
        ]
        numbered = (
            [list(map(space.get_row_number, sequence)) for sequence in sequences[: self.most]]
            for sequences in sequence_lists
        )
        is_truncated = (len(sequences) > self.most for sequences in sequence_lists)
        return _add_fields(batch, sequences=numbered, more_sequences=is_truncated)


def _add_fields(batch: Patterns, **fields: Iterable[Any]) -> Patterns:
    added = {name: np.fromiter(values, object, len(batch)) for name, values in fields.items()}
    return attrs.evolve(batch, metrics={**batch.metrics, **added})
