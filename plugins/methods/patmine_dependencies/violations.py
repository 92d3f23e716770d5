"""The rows that violate one dependency, each with a row that it conflicts with."""

from typing import Any

import numpy as np

from patmine import (
    Column,
    Description,
    Exploration,
    InputError,
    Patterns,
    Problem,
    Search,
    Space,
    component,
    option,
)
from patmine.common import logger
from patmine.jit import Cover, Int32Array
from patmine_concepts import PrecomputedExploration
from patmine_dependencies.dependency_spaces import format_dependency
from patmine_dependencies.languages import get_relation
from patmine_dependencies.relation import Relation
from patmine_dependencies.validators import NO_ROW, PartitionValidator, create_validator


@component
class Violations(Search):
    """The rows that violate a given dependency."""

    name = "violations"
    added_columns = {"row": int, "other_row": int, "values": str, "other_values": str}
    defaults = {"language": "partition"}
    needs = {"agreement|equality": "the language partition, tolerance, similarity or order"}
    lhs: tuple[str, ...] = option((), "The columns on the left side.")
    rhs: tuple[str, ...] = option((), "The right-side columns; if empty, lhs is tested as a key.")
    degenerate: bool = option(False, "Allow rows to agree on all other columns instead of rhs.")

    def start(self, problem: Problem) -> Exploration:
        relation = get_relation(problem.space)
        lhs, rhs = (
            relation.find_attributes(self.lhs, "search.lhs"),
            relation.find_attributes(self.rhs, "search.rhs"),
        )
        if not (rhs or (lhs and not self.degenerate)):
            raise InputError("name the dependency in search.lhs and search.rhs", key="search")
        if not relation.is_equality and (self.degenerate or not rhs):
            message = "a key or a degenerated dependency needs the language partition"
            raise InputError(message, key="search")
        sides = [lhs, rhs] if rhs else [lhs]
        if self.degenerate:
            sides.append(sorted(set(range(relation.width)) - {*lhs, *rhs}))
            witnesses = _find_dmvd_witnesses(relation, *sides)
        elif relation.is_equality:
            witnesses = _find_fd_witnesses(
                relation, lhs, relation.combine_codes(rhs) if rhs else None
            )
        else:
            witnesses = _find_range_witnesses(relation, lhs, rhs)
        return _build_exploration(_ConflictSpace(relation, sides), witnesses)


def _find_fd_witnesses(
    relation: Relation, lhs: list[int], rhs_codes: Int32Array | None
) -> Int32Array:
    validator = PartitionValidator(relation, 0, rhs_codes)
    validator.set_rhs(relation.width)
    return validator.find_witnesses(np.array(lhs, np.int32))


def _find_range_witnesses(relation: Relation, lhs: list[int], rhs: list[int]) -> Int32Array:
    validator, witnesses = create_validator(relation), np.full(relation.rows, NO_ROW, np.int32)
    for attribute in rhs:
        validator.set_rhs(attribute)
        witnesses = np.maximum(witnesses, validator.find_witnesses(np.array(lhs, np.int32)))
    return witnesses


def _find_dmvd_witnesses(
    relation: Relation, lhs: list[int], rhs: list[int], rest: list[int]
) -> Int32Array:
    """Return the witnesses after making constant, in each class, the side with the lower g3."""
    classes, rhs_codes, rest_codes = (relation.combine_codes(side) for side in (lhs, rhs, rest))
    rhs_witnesses, rest_witnesses = (
        _find_fd_witnesses(relation, lhs, codes) for codes in (rhs_codes, rest_codes)
    )
    costs = [
        np.bincount(classes, side_witnesses != NO_ROW)
        for side_witnesses in (rhs_witnesses, rest_witnesses)
    ]
    uses_rhs = (costs[0] <= costs[1])[classes]
    witnesses, free_codes = (
        np.where(uses_rhs, rhs_witnesses, rest_witnesses),
        np.where(uses_rhs, rest_codes, rhs_codes),
    )
    # A row may equal its witness on the free side. Another retained row then differs on both.
    retained, violating = np.flatnonzero(witnesses == NO_ROW), np.flatnonzero(witnesses != NO_ROW)
    retained = retained[np.lexsort((free_codes[retained], classes[retained]))]
    first = retained[np.searchsorted(classes[retained], classes[violating])]
    last = retained[np.searchsorted(classes[retained], classes[violating], "right") - 1]
    witnesses[violating] = np.where(free_codes[first] != free_codes[violating], first, last)
    return witnesses


class _ConflictSpace(Space):
    """A pattern is a row and its witness. It covers the row."""

    def __init__(self, relation: Relation, sides: list[list[int]]) -> None:
        super().__init__(rows=relation.rows, width=3)
        self.dependency_text = format_dependency(
            [[relation.names[index] for index in side] for side in sides]
        )
        self._relation = relation
        self._columns = list(
            dict.fromkeys(relation.columns[index] for side in sides for index in side)
        )

    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = 0
        out[words[1] >> 6] = 1 << (int(words[1]) & 63)

    def describe(self, words: Int32Array) -> Description:
        row, other_row = words[1:3].tolist()
        row_values = {column.name: _get_cell_value(column, row) for column in self._columns}
        other_values = {column.name: _get_cell_value(column, other_row) for column in self._columns}
        row, other_row = (
            self._relation.get_row_number(row),
            self._relation.get_row_number(other_row),
        )
        differing = {
            name: value for name, value in other_values.items() if value != row_values[name]
        }
        other_text = _format_cells(differing) or "the same"
        text = f"{_format_cells(row_values)}, but row {other_row} has {other_text}"
        fields = {
            "row": row,
            "other_row": other_row,
            "values": row_values,
            "other_values": other_values,
        }
        return Description(text, fields)


def _get_cell_value(column: Column, row: int) -> Any:
    if column.missing[row]:
        return None
    if column.type == "nominal":
        return column.levels[column.values[row]]
    return str(column.values[row]) if column.type == "date" else column.values.item(row)


def _format_cells(cells: dict[str, Any]) -> str:
    fields = (f"{name} = {'(missing)' if cell is None else cell}" for name, cell in cells.items())
    return ", ".join(fields)


def _build_exploration(space: _ConflictSpace, witnesses: Int32Array) -> PrecomputedExploration:
    rows = np.flatnonzero(witnesses != NO_ROW)
    if not len(rows):
        logger.warning("no row breaks %s", space.dependency_text)
    words = np.column_stack([np.full(len(rows), 2), rows, witnesses[rows]]).astype(np.int32)
    patterns = Patterns(
        space, words.ravel(), 3 * np.arange(len(rows)), np.ones(len(rows), np.int64)
    )
    return PrecomputedExploration(
        patterns, {"dependency": space.dependency_text, "violations": len(rows)}
    )
