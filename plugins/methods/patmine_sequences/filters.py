"""Queries on a set of sequences (thesis, section 6.7.2)."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import Filter, InputError, Patterns, Terms, component, option
from patmine.common import format_unknown_name
from patmine.jit import BoolArray
from patmine_sequences.database import STARTS_ITEMSET
from patmine_sequences.sequence_column import LOSER, WINNER, are_dual, get_action_name
from patmine_sequences.space import NEEDS_SEQUENCES, SequenceSpace, get_sequence_space

_FRACTION_VALIDATORS = (validators.ge(0), validators.le(1))


def _validate_regex(_filter: object, _field: object, expression: str) -> None:
    try:
        re.compile(expression)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None


@component
class Query(Filter):
    """The sequences that meet every condition given."""

    name = "query"
    needs = NEEDS_SEQUENCES
    contains: tuple[str, ...] = option((), "Items that must all occur; Spire means either sign.")
    excludes: tuple[str, ...] = option((), "Items that must not occur.")
    min_length: int = option(0, "The minimum number of itemsets.", validators.ge(0), relax="lower")
    max_length: int | None = option(
        None, "The maximum number of itemsets.", validators.ge(0), relax="raise"
    )
    min_size: int = option(0, "The minimum number of items.", validators.ge(0), relax="lower")
    max_size: int | None = option(
        None, "The maximum number of items.", validators.ge(0), relax="raise"
    )
    regex: str | None = option(None, "An expression to find in the description.", _validate_regex)
    players: Literal["any", "one", "both"] = option("any", "Whose actions a sequence contains.")
    simultaneous_duals: bool = option(
        True, "Whether an itemset may contain an action and its dual."
    )
    min_balance: float = option(0.0, "The minimum balance.", *_FRACTION_VALIDATORS, relax="lower")
    max_balance: float = option(1.0, "The maximum balance.", *_FRACTION_VALIDATORS)

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        items = None
        for batch in batches:
            items = items or _ItemMasks(get_sequence_space(batch.space), self)
            batch = batch[self._compute_mask(batch, items)]
            if self.regex is not None:
                search = re.compile(self.regex).search
                batch = batch[
                    np.array(
                        [bool(search(description.text)) for description in batch.descriptions()],
                        bool,
                    )
                ]
            yield batch

    def _compute_mask(self, batch: Patterns, item_masks: "_ItemMasks") -> BoolArray:
        flat = Terms.from_words(batch.words, batch.starts, int)
        items, starts_itemset = flat.term_ids >> 1, flat.term_ids & STARTS_ITEMSET

        def count_per_pattern(marks: NDArray[Any]) -> NDArray[Any]:
            return np.diff(np.concatenate([[0], np.cumsum(marks)])[flat.offsets])

        is_kept = _is_in_range(count_per_pattern(starts_itemset), self.min_length, self.max_length)
        is_kept &= _is_in_range(np.diff(flat.offsets), self.min_size, self.max_size)
        for item_mask in item_masks.required:
            is_kept &= count_per_pattern(item_mask[items]) > 0
        for item_mask in item_masks.excluded:
            is_kept &= count_per_pattern(item_mask[items]) == 0
        if self.players != "any":
            has_both = (count_per_pattern(item_masks.is_winner_item[items]) > 0) & (
                count_per_pattern(item_masks.is_loser_item[items]) > 0
            )
            is_kept &= has_both == (self.players == "both")
        if not self.simultaneous_duals:
            follows_dual = item_masks.follows_dual[items] & (np.diff(items, prepend=-2) == 1)
            is_kept &= count_per_pattern(follows_dual & (starts_itemset == 0)) == 0
        if self.min_balance > 0 or self.max_balance < 1:
            is_kept &= _is_in_range(_get_balances(batch), self.min_balance, self.max_balance)
        return is_kept


class _ItemMasks:
    """The per-item masks that evaluate a query."""

    def __init__(self, space: SequenceSpace, query: Query) -> None:
        levels, self._names = space.database.column.levels, space.names
        self.required = [self._match_items(name) for name in query.contains]
        self.excluded = [self._match_items(name) for name in query.excludes]
        signs = np.array(
            [
                level[-1:] if isinstance(level, str) else (WINNER, LOSER)[int(level) % 2]
                for level in levels
            ],
            str,
        )
        self.is_winner_item, self.is_loser_item = signs == WINNER, signs == LOSER
        self.follows_dual = np.array([False, *map(are_dual, levels, levels[1:])])
        if (
            query.players != "any"
            and levels
            and not (self.is_winner_item | self.is_loser_item).any()
        ):
            raise InputError("'players' needs items signed + and -", key="filters")

    def _match_items(self, query_name: str) -> BoolArray:
        """Return a mask of the item `query_name`, or else of all its suffixed forms."""
        aliases = [_list_aliases(name) for name in self._names]
        if query_name in self._names:
            return np.array([name == query_name for name in self._names])
        if not any(query_name in item_aliases for item_aliases in aliases):
            known_names = sorted(set().union(*aliases))
            raise InputError(format_unknown_name("item", query_name, known_names), key="filters")
        return np.array([query_name in item_aliases for item_aliases in aliases])


def _list_aliases(name: str) -> set[str]:
    action = get_action_name(name)
    uncounted = re.sub(r"(@-?\d+)#\d+$", r"\1", action)
    stems = action, uncounted, re.sub(r"@-?\d+$", "", uncounted)
    return {stem + sign for stem in stems for sign in ("", name[len(action) :])}


def _is_in_range(values: NDArray[Any], min_value: float, max_value: float | None) -> BoolArray:
    return (min_value <= values) & (values <= (np.inf if max_value is None else max_value))


def _get_balances(batch: Patterns) -> NDArray[Any]:
    if "balance" in batch.metrics:
        return batch.metrics["balance"]
    if "positives" not in batch.metrics or not get_sequence_space(batch.space).task.positives:
        raise InputError("these patterns have no balance", key="filters")
    return np.asarray(batch.metrics["positives"] / batch.support)
