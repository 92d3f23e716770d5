"""Lists a context row by row, so that a writer can export it."""

import numpy as np

from patmine import Description, Exploration, Patterns, Problem, Search, Space
from patmine.jit import Cover, Int32Array
from patmine_concepts import PrecomputedExploration, warn_if_target_is_unused
from patmine_itemsets import Context, get_context


class Rows(Search):
    """Each row with its items, after scaling: the context itself, to convert or export."""

    name = "rows"
    defaults = {"language": "itemset"}
    needs = {"items": "a language of items, such as itemset"}

    def start(self, problem: Problem) -> Exploration:
        warn_if_target_is_unused(problem, self)
        context = get_context(problem.space)
        space = _RowSpace(rows=context.rows, width=2, context=context)
        rows, ones = np.arange(space.rows), np.ones(space.rows, np.int64)
        words = np.column_stack([ones, rows]).astype(np.int32).ravel()
        return PrecomputedExploration(
            Patterns(space, words, 2 * rows, ones), {"items": list(context.items)}
        )


class _RowSpace(Space):
    """A pattern is one row."""

    context: Context

    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = 0
        out[words[1] >> 6] = 1 << (int(words[1]) & 63)

    def describe(self, words: Int32Array) -> Description:
        context, row = self.context, int(words[1])
        cells = context.item_indices[context.offsets[row] : context.offsets[row + 1]]
        items = [context.items[item] for item in cells.tolist()]
        name = context.row_names[row] if context.row_names else str(row + 1)
        return Description(f"{name}: {{{', '.join(items)}}}", {"name": name, "items": items})
