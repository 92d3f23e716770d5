"""The `add-intent` search and the `cover-relation` filter."""

from collections.abc import Iterator

import attrs
import numpy as np

from patmine import Exploration, Filter, InputError, Patterns, Problem, Search
from patmine.jit import get_word_count
from patmine.patterns import concatenate_patterns
from patmine_concepts import CloseByOne, Enumeration, warn_if_target_is_unused
from patmine_lattices.add_intent import AddIntentTree
from patmine_lattices.order import compute_intent_order, cover_relation

MAX_ORDERED_CONCEPTS = 300_000
MAX_CELLS = 4_000_000_000


class AddIntent(Search):
    """AddIntent: every closed pattern, from a lattice that grows one row at a time."""

    name = "add-intent"
    defaults = CloseByOne.defaults
    needs = {"closure|meet": "a language that has a closure by rows, such as itemset or interval"}

    def start(self, problem: Problem) -> Exploration:
        warn_if_target_is_unused(problem, self)
        return Enumeration(
            problem, AddIntentTree.from_space(problem.space, problem.task.min_support)
        )


class CoverRelation(Filter):
    """Adds an `id` to each pattern, and the ids of its direct generalisations as `parents`."""

    name = "cover-relation"
    added_columns = {"id": int, "parents": str}

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        buffered: list[Patterns] = []
        pattern_count = 0
        for batch in filter(len, batches):
            buffered.append(batch)
            pattern_count += len(batch)
            max_count = min(
                MAX_ORDERED_CONCEPTS, MAX_CELLS // (64 * get_word_count(batch.space.rows))
            )
            if pattern_count > max_count:
                raise InputError(
                    f"the cover relation is limited to {max_count:,} patterns on this data; "
                    "raise constraints.min_support, or put the filter 'rank' first",
                    key="filters",
                )
        if buffered:
            patterns = concatenate_patterns(buffered)
            if "intent" in next(patterns[:1].descriptions()).fields:
                order = compute_intent_order(
                    [description.fields["intent"] for description in patterns.descriptions()]
                )
            else:
                order = cover_relation(patterns.covers())
            parents = np.fromiter(order, object, pattern_count)
            metrics = {**patterns.metrics, "id": np.arange(pattern_count), "parents": parents}
            yield from attrs.evolve(patterns, metrics=metrics).iter_chunks()
