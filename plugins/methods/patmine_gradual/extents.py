"""One itemset's closure, minimal generators and maximal sequences."""

from collections.abc import Iterator, Sequence

import numpy as np

from patmine import InputError
from patmine.jit import Int32Array
from patmine_gradual.counting import SupportCounter
from patmine_gradual.space import GradualSpace

MAX_ATTEMPTS = 200_000


def compute_closure(counter: SupportCounter, items: Sequence[int] | Int32Array) -> list[int]:
    implied = np.arange(len(counter.row_order.predecessor_counts), dtype=np.int32)
    return list(
        implied[
            : counter.row_order.filter_implied_items(np.asarray(items, np.int32), implied)
        ].tolist()
    )


def find_minimal_generators(counter: SupportCounter, items: Int32Array) -> list[list[int]]:
    """Return the minimal generators of the closure of `items`.

    Every generator contains the items that the others do not imply, so the search starts there.
    """
    closed = compute_closure(counter, items)

    def is_implied(premise: list[int], conclusion: list[int]) -> bool:
        arrays = np.array(premise, np.int32), np.array(conclusion, np.int32)
        return counter.row_order.filter_implied_items(*arrays) == len(conclusion)

    redundant_items = [
        item for item in closed if is_implied([i for i in closed if i != item], [item])
    ]
    generators: list[list[int]] = []
    stack = [([item for item in closed if item not in redundant_items], redundant_items)]
    for _ in range(MAX_ATTEMPTS):
        if not stack:
            return sorted(generators, key=lambda generator: (len(generator), generator))
        chosen_items, remaining_items = stack.pop()
        is_allowed = counter.equalities or len({item >> 1 for item in chosen_items}) == len(
            chosen_items
        )
        if not is_allowed or not counter.is_generator(np.array(chosen_items, np.int32)):
            continue
        if is_implied(chosen_items, [item for item in redundant_items if item not in chosen_items]):
            generators.append(sorted(chosen_items))
        elif is_implied(chosen_items + remaining_items, redundant_items):
            stack += (
                ([*chosen_items, item], remaining_items[index + 1 :])
                for index, item in enumerate(remaining_items)
            )
    raise InputError(
        f"the generators of an itemset of {len(closed)} items need more than {MAX_ATTEMPTS:,} "
        "attempts; raise constraints.min_support, or stream them with search=generators",
        key="filters",
    )


def iter_maximal_sequences(space: GradualSpace, items: Int32Array) -> Iterator[list[int]]:
    """Yield each maximal chain of `items`, by stepping from a row to a minimal successor."""
    row_order = space.counter.row_order
    predecessor_counts = row_order.predecessor_counts[items]
    ranks = np.argsort(row_order.rows_by_rank[items], axis=1)

    def mark_successors(row: int, rows: Int32Array) -> np.typing.NDArray[np.bool_]:
        return np.asarray((ranks[:, row, None] < predecessor_counts[:, rows]).all(axis=0))

    def iter_minimal_rows(rows: Int32Array) -> Iterator[tuple[int, Int32Array]]:
        """Yield each minimal row of `rows` with its successors."""
        remaining_rows = rows
        while len(remaining_rows):
            row, remaining_rows = int(remaining_rows[0]), remaining_rows[1:]
            yield row, rows[mark_successors(row, rows) & (rows != row)]
            is_tied = (
                predecessor_counts[:, remaining_rows] == predecessor_counts[:, row, None]
            ).all(axis=0)
            remaining_rows = remaining_rows[is_tied | ~mark_successors(row, remaining_rows)]

    order = np.argsort(predecessor_counts.sum(axis=0), kind="stable").astype(np.int32)
    for item in items.tolist():
        order = order[~space.columns[item >> 1].missing[order]]
    sequence: list[int] = []
    choices = [iter_minimal_rows(order)]
    while choices:
        if (choice := next(choices[-1], None)) is None:
            choices.pop()
            continue
        sequence[len(choices) - 1 :] = [choice[0]]
        if len(choice[1]):
            choices.append(iter_minimal_rows(choice[1]))
        else:
            yield sequence.copy()
