"""Gradual rules, and their basis from generators and closed itemsets (Bastide et al., 2000).

A rule's words are its premise's support, whether it is exact, its premise, and then its whole
itemset. Each of these two is written with its length first.
"""

from collections.abc import Callable, Iterator
from typing import Literal, get_args

import attrs
import numpy as np
from attrs import validators

from patmine import (
    Branching,
    Exploration,
    Patterns,
    Problem,
    Search,
    Terms,
    WordedSpace,
    component,
    native,
    option,
)
from patmine.jit import Cover, Int32Array, Int64Array, UInt64Matrix, mix64
from patmine.patterns import (
    CHILD_REJECTED,
    NO_MORE_CHILDREN,
    BatchDescription,
    TermTemplate,
    copy_words,
)
from patmine.runtime import MemoryGuard
from patmine_concepts import Enumeration
from patmine_gradual.counting import SupportCounter, compute_support
from patmine_gradual.items import can_add_item, count_columns, format_trend, is_canonical
from patmine_gradual.languages import NEEDS_GRADUAL
from patmine_gradual.space import GradualSpace, build_trend_terms, compute_offsets
from patmine_implications import ItemsetIterator, advance_itemset

RuleFamily = Literal["all", "basis", "exact"]
_ALL, _EXACT = 0, 2
_PREMISE_SUPPORT, _IS_EXACT, _PREMISE = 1, 2, 3
_CACHE_SIZE = 1 << 17


@component
class GradualRules(Search):
    """Gradual rules with their confidence: all of them, or a basis from which all follow."""

    name = "gradual-rules"
    added_columns = {"confidence": float, "exact": bool}
    defaults = {"language": "gradual"}
    needs = NEEDS_GRADUAL
    rules: RuleFamily = option(
        "all", "Every rule, those from a generator to a closed itemset, or the exact ones of these."
    )
    min_confidence: float = option(
        0.8,
        "The minimum ratio of the rule's support to the premise's.",
        validators.ge(0),
        validators.le(1),
        relax="lower",
    )

    def start(self, problem: Problem) -> Exploration:
        space = problem.space
        assert isinstance(space, GradualSpace)
        itemsets = space.branching("frequent" if self.rules == "all" else "closed")
        itemsets.emits_bottom = False
        tree = _RuleTree(
            itemsets=ItemsetIterator(itemsets),
            is_generator=space.counter.is_generator,
            counter=space.counter,
            family=get_args(RuleFamily).index(self.rules),
            min_confidence=self.min_confidence,
            mirrors=space.mirrors,
            first_item_index=space.first_item_index,
            cache=np.zeros((_CACHE_SIZE, 3), np.uint64),
            **{
                name: np.zeros(space.width + 1, np.int32)
                for name in ("itemset", "premise", "next_word_index", "candidates")
            },
        )
        return _RuleEnumeration(attrs.evolve(problem, space=_RuleSpace(space)), tree)


class _RuleTree(Branching):
    """Itemsets are at depth 1. Each deeper node adds one of their items to the premise."""

    itemsets: ItemsetIterator
    is_generator: Callable[[Int32Array], bool]
    counter: SupportCounter
    family: int
    min_confidence: float
    mirrors: bool
    first_item_index: int
    support: int
    premise_support: int
    itemset: Int32Array  # [width + 1], as are the next three
    premise: Int32Array
    next_word_index: Int32Array  # by depth, the word of `itemset` to try next
    candidates: Int32Array
    cache: UInt64Matrix  # [_CACHE_SIZE, 3] a 128-bit premise key, and its support or 0 if invalid

    @native
    def descend(self, depth: int) -> int:
        if depth == 0:
            self.support, self.next_word_index[1] = (
                advance_itemset(self.itemsets, self.itemset),
                self.first_item_index,
            )
            return self.support
        word_index = self.next_word_index[depth]
        if word_index > self.itemset[0] or depth > self.itemset[0] - self.first_item_index:
            return NO_MORE_CHILDREN
        self.next_word_index[depth] = self.next_word_index[depth + 1] = word_index + 1
        if not can_add_item(
            self.premise[: depth - 1], self.itemset[word_index], self.counter.equalities
        ):
            return CHILD_REJECTED
        self.premise[depth - 1] = self.itemset[word_index]
        self.premise_support = _get_premise_support(self, self.premise[:depth])
        return self.support if self.premise_support else CHILD_REJECTED

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        if depth == 1 or self.support / self.premise_support < self.min_confidence:
            return False
        premise, items = (
            self.premise[: depth - 1],
            self.itemset[self.first_item_index : self.itemset[0] + 1],
        )
        is_self_mirror = len(items) == 2 * count_columns(items)
        if is_self_mirror and not self.mirrors and not is_canonical(premise):
            return False
        is_exact = False
        if self.support == self.premise_support:  # Equal support does not imply equal pairs.
            conclusion_size = 0
            for item in items:
                self.candidates[conclusion_size] = item
                conclusion_size += can_add_item(premise, item, True)
            is_exact = (
                self.counter.filter_implied_items(premise, self.candidates[:conclusion_size])
                == conclusion_size
            )
        if self.family == _EXACT and not is_exact:
            return False
        words[_PREMISE_SUPPORT], words[_IS_EXACT] = self.premise_support, is_exact
        words[_PREMISE] = len(premise)
        for index in range(len(premise)):
            words[_PREMISE + 1 + index] = premise[index]
        copy_words(self.itemset, words[_PREMISE + depth :])
        words[0] = _PREMISE + depth + self.itemset[0]
        return True

    def grow(self, memory: MemoryGuard) -> None:
        self.itemsets.grow(memory)


@native
def _get_premise_support(tree: _RuleTree, premise: Int32Array) -> int:
    counter, key, checksum = tree.counter, np.uint64(1), np.uint64(2)
    for item in premise:
        key, checksum = mix64(key + np.uint64(item + 1)), mix64(checksum ^ np.uint64(item + 3))
    entry = tree.cache[np.int64(key) & (_CACHE_SIZE - 1)]
    if entry[0] != key or entry[1] != checksum:
        entry[0], entry[1], entry[2] = key, checksum, 0
        if tree.family == _ALL or tree.is_generator(premise):
            entry[2] = compute_support(counter, premise, counter.all_rows, counter.sorted_rows)
    return int(np.int64(entry[2]))


class _RuleEnumeration(Enumeration):
    def drain(self) -> Iterator[Patterns]:
        for batch in super().drain():
            confidence = batch.support / batch.words[batch.starts + _PREMISE_SUPPORT]
            is_exact = batch.words[batch.starts + _IS_EXACT] > 0
            yield attrs.evolve(batch, metrics={"confidence": confidence, "exact": is_exact})


class _RuleSpace(WordedSpace):
    """A rule has the witness of its whole itemset."""

    itemset_cover: Callable[[Int32Array, Cover], None]

    def __init__(self, itemsets: GradualSpace) -> None:
        width = _PREMISE + 2 * itemsets.width
        super().__init__(rows=itemsets.rows, width=width, itemset_cover=itemsets.cover)
        self._itemsets = itemsets

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        self.itemset_cover(words[_PREMISE + 1 + words[_PREMISE] :], out)

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        space, count = self._itemsets, len(starts)
        fields = dict(space.wording(words, starts + _PREMISE + 1 + words[starts + _PREMISE]).fields)
        itemset_terms = fields.pop("intent")
        premise = Terms.from_words(words, starts + _PREMISE, space.get_item_name)
        is_in_conclusion = ~np.isin(
            _encode_item_keys(itemset_terms, space.width), _encode_item_keys(premise, space.width)
        )
        offsets = compute_offsets(np.diff(itemset_terms.offsets) - np.diff(premise.offsets))
        conclusion = Terms(offsets, itemset_terms.term_ids[is_in_conclusion], space.get_item_name)
        sides = (
            TermTemplate(
                build_trend_terms(side, space.get_trend),
                separator=", ",
                format_term=lambda trend: format_trend(**trend),
            )
            for side in (premise, conclusion)
        )
        texts = list(map(" -> ".join, zip(*(side.iter_texts() for side in sides), strict=True)))
        text = Terms(np.arange(count + 1), np.arange(count, dtype=np.int32), texts.__getitem__)
        return BatchDescription(
            TermTemplate(text), {"premise": premise, "conclusion": conclusion} | fields
        )


def _encode_item_keys(itemsets: Terms, width: int) -> Int64Array:
    """Return a unique key for each (itemset index, item) pair."""
    sizes = np.diff(itemsets.offsets)
    return np.asarray(np.repeat(np.arange(len(sizes)) * width, sizes) + itemsets.term_ids)
