"""The encoding of rules: a fixed header, the premise's items, then the conclusion's items."""

from collections.abc import Callable

import numpy as np

from patmine import Space, Terms, WordedSpace, native
from patmine.jit import BoolArray, Cover, Int32Array, Int64Array
from patmine.patterns import BatchDescription, TermTemplate
from patmine_itemsets import Context

PREMISE_LENGTH, PREMISE_SUPPORT, CONCLUSION_SUPPORT, FIRST_ITEM = 1, 2, 3, 4
_DELIMITERS = ("} -> {", "}", "} -> ", "everything")  # Around a conclusion, then around all items.


def sides(words: Int32Array) -> tuple[list[int], list[int]]:
    """Return the premise and the conclusion of the rule encoded in `words`."""
    items, length = words[FIRST_ITEM : words[0] + 1].tolist(), words[PREMISE_LENGTH]
    return items[:length], items[length:]


class RuleSpace(WordedSpace):
    """A rule covers the rows that have both its sides."""

    itemset_cover: Callable[[Int32Array, Cover], None]
    itemset: Int32Array  # [width]: scratch
    context: Context

    def __init__(self, itemsets: Space, context: Context, width: int) -> None:
        super().__init__(
            rows=itemsets.rows,
            width=width,
            itemset_cover=itemsets.cover,
            itemset=np.zeros(width, np.int32),
            context=context,
        )

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        itemset = self.itemset
        itemset[0] = words[0] + 1 - FIRST_ITEM
        for position in range(itemset[0]):
            itemset[position + 1] = words[FIRST_ITEM + position]
        self.itemset_cover(itemset, out)

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        get_item_name = self.context.items.__getitem__
        premise_lengths = words[starts + PREMISE_LENGTH]
        conclusion_lengths = words[starts] + 1 - FIRST_ITEM - premise_lengths
        premise = Terms.from_runs(words, starts + FIRST_ITEM, premise_lengths, get_item_name)
        conclusion = Terms.from_runs(
            words, starts + FIRST_ITEM + premise_lengths, conclusion_lengths, get_item_name
        )
        implies_all_items = (words[starts + PREMISE_SUPPORT] == 0) & (conclusion_lengths > 1)
        text = _build_text_template(
            words,
            starts,
            premise_lengths,
            np.where(implies_all_items, 0, conclusion_lengths),
            implies_all_items,
            get_item_name,
        )
        return BatchDescription(text, {"premise": premise, "conclusion": conclusion})


def _build_text_template(
    words: Int32Array,
    starts: Int64Array,
    premise_lengths: Int32Array,
    conclusion_lengths: Int32Array,
    implies_all_items: BoolArray,
    get_item_name: Callable[[int], str],
) -> TermTemplate:
    """Return the template for `{a, b} -> {c}`.

    A term is a delimiter, or an item with or without a leading comma.
    """
    sizes = premise_lengths + conclusion_lengths
    items = Terms.from_runs(words, starts + FIRST_ITEM, sizes, get_item_name)
    first_items, ends = items.offsets[:-1], items.offsets[1:]
    has_comma = np.ones(len(items.term_ids) + 1, np.int32)
    has_comma[first_items] = has_comma[first_items + premise_lengths] = 0
    term_ids = len(_DELIMITERS) + 2 * items.term_ids + has_comma[:-1]
    positions = np.column_stack([first_items + premise_lengths, ends]).ravel()
    delimiter_ids = np.column_stack([2 * implies_all_items, 2 * implies_all_items + 1]).ravel()

    def format_term(term_id: int) -> str:
        item, comma = divmod(term_id - len(_DELIMITERS), 2)
        if item < 0:
            return _DELIMITERS[term_id]
        return f", {get_item_name(item)}" if comma else get_item_name(item)

    offsets = items.offsets + 2 * np.arange(len(starts) + 1)
    return TermTemplate(
        Terms(offsets, np.insert(term_ids, positions, delimiter_ids), format_term), prefix="{"
    )
