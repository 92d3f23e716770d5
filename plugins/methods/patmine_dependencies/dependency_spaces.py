"""Dependencies as patterns. A word is `side * width + attribute`; sides count from the left."""

from collections.abc import Sequence

import numpy as np

from patmine import Description, Space, Terms
from patmine.jit import Cover, Int32Array, Int64Array, pack_bits
from patmine.patterns import BatchDescription, TermTemplate
from patmine_dependencies.relation import Relation
from patmine_dependencies.validators import NO_ROW, Validator

KEY_SIDES, FD_SIDES, DMVD_SIDES = ("lhs",), ("lhs", "rhs"), ("lhs", "rhs", "rest")

_SEPARATORS = ("", ", ", "} -> {", "} | {")


def format_dependency(sides: Sequence[Sequence[str]]) -> str:
    parts = (
        separator + ", ".join(names)
        for separator, names in zip(("", *_SEPARATORS[2:]), sides, strict=False)
    )
    return f"{{{''.join(parts)}}}"


class DependencySpace(Space):
    """Exact dependencies, each of which covers every row."""

    def __init__(self, relation: Relation, sides: tuple[str, ...]) -> None:
        super().__init__(rows=relation.rows, width=relation.width + 2)
        self._relation, self._sides = relation, sides

    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = pack_bits(np.ones(self.rows, bool))

    def describe(self, words: Int32Array) -> Description:
        names = self._relation.names
        sides: list[list[str]] = [[] for _ in self._sides]
        for word in words[1 : words[0] + 1].tolist():
            sides[word // len(names)].append(names[word % len(names)])
        return Description(format_dependency(sides), dict(zip(self._sides, sides, strict=True)))

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription | None:
        names, width = self._relation.names, self._relation.width
        terms = Terms.from_words(words, starts, str)
        sides, attributes = np.divmod(terms.term_ids, np.int32(width))
        is_first = np.zeros(len(sides) + 1, bool)
        is_first[terms.offsets] = True
        starts_side = is_first[:-1] | (sides != np.roll(sides, 1))
        separator_ids = np.where(starts_side, sides + (sides > 0), np.int32(1))
        prefixed_names = [separator + name for separator in _SEPARATORS for name in names]
        text = Terms(
            terms.offsets, separator_ids * np.int32(width) + attributes, prefixed_names.__getitem__
        )
        fields = {}
        for side, field in enumerate(self._sides):
            indices = np.flatnonzero(sides == side)
            offsets = np.searchsorted(indices, terms.offsets)
            fields[field] = Terms(offsets, attributes[indices], names.__getitem__)
        return BatchDescription(TermTemplate(text, "{", "", "}", "{}"), fields)


class ApproximateDependencySpace(DependencySpace):
    """Approximate dependencies. Each covers all rows except its g3 violations."""

    def __init__(
        self, relation: Relation, sides: tuple[str, ...], validator: Validator, max_listed_rows: int
    ) -> None:
        super().__init__(relation, sides)
        self._validator, self._max_listed_rows = validator, max_listed_rows
        self._max_codes = relation.codes.max(axis=1)
        validator.set_rhs(relation.width)

    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = pack_bits(~self._mark_violations(words))

    def describe(self, words: Int32Array) -> Description:
        description, rows = super().describe(words), np.flatnonzero(self._mark_violations(words))
        row_numbers = list(map(self._relation.get_row_number, rows[: self._max_listed_rows]))
        fields = {
            "error": len(rows) / self.rows,
            "violations": len(rows),
            "violating_rows": row_numbers,
        }
        return Description(description.text, {**description.fields, **fields})

    def wording(self, words: Int32Array, starts: Int64Array) -> None:
        return None

    def _mark_violations(self, words: Int32Array) -> np.typing.NDArray[np.bool_]:
        lhs, width = words[1 : words[0] + 1], self._relation.width
        rhs = width
        if self._sides == FD_SIDES:
            lhs, rhs = lhs[:-1], int(lhs[-1]) - width
        if rhs != self._validator.rhs:
            self._validator.set_rhs(rhs)
        finest_first = lhs[np.argsort(-self._max_codes[lhs], kind="stable")]
        return np.not_equal(self._validator.find_witnesses(finest_first), NO_ROW)
