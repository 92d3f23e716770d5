"""The itemset language."""

import math

import numpy as np

from patmine import (
    PAST_PARTS,
    Branching,
    Candidate,
    Dataset,
    Language,
    Patterns,
    Random,
    Space,
    Task,
    Terms,
    WordedSpace,
    component,
    native,
    option,
)
from patmine.jit import (
    Cover,
    Float64Array,
    Int32Array,
    Int64Array,
    copy_bitset,
    random_below,
    unpack_bits,
)
from patmine.patterns import BatchDescription, PatternFamily, TermTemplate, copy_words
from patmine_itemsets.context import Context
from patmine_itemsets.index import (
    ItemIndex,
    compute_cover,
    contains_item,
    get_row_items,
    insert_item,
    restrict_cover,
)
from patmine_itemsets.scaling import ScaledColumn, Scaling, scale_by_condition, scale_target
from patmine_itemsets.tree import ItemsetTree

_MAX_LEAP_ATTEMPTS = 16
_MAX_SHOWN_ROWS = 1000


@component
class Itemset(Language, Scaling):
    """Sets of items: members of a basket, true cells, or scaled values of columns."""

    name = "itemset"
    row_type = "items"
    offers = frozenset(
        {
            "steps",
            "ordered-moves",
            "editing",
            "closure",
            "frequent",
            "maximal",
            "generators",
            "items",
        }
    )
    extents: bool | None = option(
        None, "List each pattern's rows; by default, if they have names and are at most 1,000."
    )

    def bind(self, task: Task) -> "ItemSpace":
        table, task = task.data, self.extract_row_names(task)
        is_small = task.data.row_names is not None and task.rows <= _MAX_SHOWN_ROWS
        extents = is_small if self.extents is None else self.extents
        return ItemSpace(task, self, extents=extents, table=table)


class ItemSpace(WordedSpace):
    """A move adds one frequent item. Moves are in the order of the items."""

    index: ItemIndex
    max_length: int
    groups: Int32Array  # [item]: see `Context.groups`
    move_items: Int32Array  # [move]: the item that it adds
    move_groups: Int32Array  # [move]: its group, among the groups that have moves
    first_moves: Int32Array  # [move group + 1]: offsets into `move_items`
    log_choices_before: Float64Array  # [group + 1]: ln of the itemset count of earlier groups
    context: Context
    task: Task

    def __init__(
        self,
        task: Task,
        scaling: Scaling | None = None,
        *,
        extents: bool = False,
        context: Context | None = None,
        table: Dataset | None = None,
    ) -> None:
        context = context or Context.from_task(task, scaling)
        index, groups = ItemIndex.from_context(context), context.groups
        supports = np.diff(index.item_offsets)
        moves = np.flatnonzero((supports >= max(task.min_support, 1)) & (supports < task.rows))
        _, first_moves, move_groups = np.unique(
            groups[moves], return_index=True, return_inverse=True
        )
        choice_counts = 1 + np.bincount(groups[moves])
        max_row_length = (
            np.diff(context.offsets).max(initial=0) if task.min_support else len(supports)
        )
        super().__init__(
            rows=task.rows,
            width=1 + max_row_length,
            max_length=min(task.max_length or max_row_length, max_row_length),
            skips_ahead=True,
            index=index,
            groups=groups,
            move_items=moves.astype(np.int32),
            move_groups=move_groups.astype(np.int32),
            first_moves=np.append(first_moves, len(moves)).astype(np.int32),
            log_choices_before=np.cumsum(np.log(np.append(1.0, choice_counts))),
            context=context,
            task=task,
        )
        self._shows_extents = extents
        self._table = task.data if table is None else table  # Includes the column of row names.
        self._item_maps: dict[Context, Int32Array] = {}

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        compute_cover(self.index, words, out)

    @native
    def moves(self, parent: Candidate) -> int:
        return len(self.move_items)

    @native
    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        if move >= len(self.move_items):
            return False
        item = self.move_items[move]
        if parent.words[0] >= self.max_length or _has_group(self.groups, parent.words, item):
            return False
        copy_words(parent.words, child.words)
        insert_item(child.words, item)
        copy_bitset(parent.cover, child.cover)
        restrict_cover(self.index, item, child.cover)
        return True

    @native
    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        """Add a random item. Nominal columns are equally likely, whatever their cardinality."""
        if first_move >= len(self.move_items) or candidate.words[0] >= self.max_length:
            return -1
        first_moves, first_group = self.first_moves, self.move_groups[first_move]
        for _ in range(_MAX_LEAP_ATTEMPTS):
            group = first_group + random_below(random, len(first_moves) - 1 - first_group)
            first = max(first_move, first_moves[group])
            move = first + random_below(random, first_moves[group + 1] - first)
            if not _has_group(self.groups, candidate.words, self.move_items[move]):
                insert_item(candidate.words, self.move_items[move])
                restrict_cover(self.index, self.move_items[move], candidate.cover)
                return int(move)
        return -1

    @native
    def release(self, parent: Candidate, part: int, child: Candidate) -> int:
        """Remove the item at index `part` from `parent`, and return the move that adds it."""
        size = parent.words[0]
        if part >= size:
            return PAST_PARTS
        item = parent.words[part + 1]
        copy_words(parent.words, child.words)
        for position in range(part + 1, size):
            child.words[position] = child.words[position + 1]
        child.words[0] = size - 1
        compute_cover(self.index, child.words, child.cover)
        # A translated item may have no move here; the result is then that of a neighbouring item.
        return max(0, min(int(np.searchsorted(self.move_items, item)), len(self.move_items) - 1))

    def translate(self, words: Int32Array, source: Space) -> Int32Array:
        source_context = get_context(source)
        if source_context not in self._item_maps:
            self._item_maps[source_context] = self._import_items(source_context)
        items = np.unique(self._item_maps[source_context][words[1 : words[0] + 1]])
        return np.array([len(items), *items], np.int32)

    def _import_items(self, source: Context) -> Int32Array:
        """Return the index in this space of each item of `source`, appending the missing items.

        Scaling depends on the rows: a sample has other quartiles than the whole table.
        """
        indices = {key: index for index, key in enumerate(self.context.list_item_keys())}
        source_keys, added = source.list_item_keys(), list[ScaledColumn]()
        for item, key, condition in zip(
            source.items, source_keys, source.item_conditions, strict=True
        ):
            if key not in indices:
                assert condition is not None, "a set column has the same members in every sample"
                indices[key] = len(self.context.items) + len(added)
                added.append(scale_by_condition(self._table, item, condition))
        if added:
            self.context = self.context.extend(added)
            self.index, self.groups = ItemIndex.from_context(self.context), self.context.groups
            self.width += len(added)
        return np.array([indices[key] for key in source_keys], np.int32)

    def log_size(self) -> float:
        sizes = range(self.max_length + 1)
        return float(np.logaddexp.reduce([self._get_log_itemset_count(size) for size in sizes]))

    def get_code_length(self, words: Int32Array) -> float:
        """Encode the size k of the itemset `words` in unary, then its choice of k items."""
        size = int(words[0])
        return size * math.log(2) + self._get_log_itemset_count(size)

    def _get_log_itemset_count(self, size: int) -> float:
        """Return ln C(item count, `size`)."""
        item_count = len(self.groups)
        return (
            math.lgamma(item_count + 1) - math.lgamma(size + 1) - math.lgamma(item_count - size + 1)
        )

    @native
    def log_exploration_rate(self, words: Int32Array, move: int) -> float:
        """Apply Proposition 11 of the thesis to the groups that precede that of `move`."""
        group, log_choices = self.groups[self.move_items[move]], self.log_choices_before
        rate = log_choices[group]
        for position in range(1, words[0] + 1):
            item_group = self.groups[words[position]]
            if item_group < group:
                rate -= log_choices[item_group + 1] - log_choices[item_group]
        return max(float(rate), 0.0)

    @native
    def row_words(self, row: int, out: Int32Array) -> bool:
        items = get_row_items(self.index, row)
        out[0] = len(items)
        for position, item in enumerate(items):
            out[position + 1] = item
        return True

    @native
    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        items, size = get_row_items(self.index, row), 0
        for position in range(1, words[0] + 1):
            if contains_item(items, words[position]):
                size += 1
                out[size] = words[position]
        out[0] = size
        return True

    @native
    def is_listed(self, words: Int32Array) -> bool:
        return bool(words[0] <= self.max_length)

    def bottom(self, out: Int32Array) -> bool:
        item_count = len(self.groups)
        out[0], out[1 : item_count + 1] = item_count, np.arange(item_count)
        return True

    def branching(self, family: PatternFamily) -> Branching:
        return ItemsetTree.from_index(self.index, self.task, family)

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        context = self.context
        items = Terms.from_words(words, starts, context.items.__getitem__)
        fields = {"items": items}
        if context.conditions is not None:
            fields["conditions"] = Terms(
                items.offsets, items.term_ids, context.conditions.__getitem__
            )
        if self._shows_extents:
            fields["extent"] = self._list_extents(words, starts)
        return BatchDescription(TermTemplate(items, "{", ", ", "}", "{}"), fields)

    def _list_extents(self, words: Int32Array, starts: Int64Array) -> Terms:
        chunks = Patterns(self, words, starts, starts).iter_chunks()
        sizes, rows = [np.zeros(1, np.int64)], [np.zeros(0, np.int32)]
        for chunk in chunks:
            masks = unpack_bits(chunk.covers(), self.rows)
            sizes.append(masks.sum(axis=1))
            rows.append(masks.nonzero()[1].astype(np.int32))
        names, source_rows = self.context.row_names, self.task.source_rows
        name = names.__getitem__ if names else lambda row: int(source_rows[row]) + 1
        return Terms(np.cumsum(np.concatenate(sizes)), np.concatenate(rows), name)


@native
def _has_group(groups: Int32Array, words: Int32Array, item: int) -> bool:
    """Return True if the itemset `words` has an item in the group of `item`."""
    is_used = False
    for position in range(1, words[0] + 1):
        is_used |= groups[words[position]] == groups[item]
    return is_used


def add_target_items(space: Space) -> "ItemSpace":
    """Return `space` with the items of its task's targets after all the others."""
    assert isinstance(space, ItemSpace)
    task = space.task
    first, *others = task.targets
    scaled_columns = [
        scale_target(first, task.target_value),
        *(scale_target(column, None) for column in others),
    ]
    return ItemSpace(task, context=space.context.extend(scaled_columns))


def get_context(space: Space) -> Context:
    """Return the context of `space`, whose language must offer "items"."""
    assert isinstance(space, ItemSpace)
    return space.context
