"""Gradual items. Item `2 * column` rises and item `2 * column + 1` falls.

An itemset is an increasing array of items. Its mirror has every direction flipped.
"""

import json

from patmine import native
from patmine.jit import Int32Array

DIRECTIONS = ("up", "down", "equal")
EQUAL = 2
_TREND_PREFIXES = ("the more", "the less", "the same")


@native
def count_columns(items: Int32Array) -> int:
    count = 0
    for index in range(len(items)):
        count += index == 0 or items[index] >> 1 != items[index - 1] >> 1
    return count


@native
def has_both_directions(items: Int32Array, index: int) -> bool:
    """Return True if `items[index + 1]` is the opposite direction of `items[index]`."""
    return bool(index + 1 < len(items) and items[index + 1] == items[index] ^ 1)


@native
def is_canonical(items: Int32Array) -> bool:
    """Return True if `items` represents its mirror pair: its first one-direction item rises."""
    index = 0
    while has_both_directions(items, index):
        index += 2
    return index == len(items) or not items[index] & 1


@native
def canonicalize_direction(items: Int32Array) -> None:
    """Replace `items` by its mirror, in place, unless it is canonical."""
    if is_canonical(items):
        return
    index = 0
    while index < len(items):
        if has_both_directions(items, index):
            index += 1
        else:
            items[index] ^= 1
        index += 1


@native
def can_add_item(items: Int32Array, item: int, equalities: bool) -> bool:
    is_allowed = True
    for existing in items:
        is_allowed &= existing != item and (equalities or existing != item ^ 1)
    return is_allowed


def format_trend(column: str, direction: str) -> str:
    is_plain = (
        column and column == column.strip() and not any(character in column for character in ',">')
    )
    name = column if is_plain else json.dumps(column, ensure_ascii=False)
    return f"{_TREND_PREFIXES[DIRECTIONS.index(direction)]} {name}"
