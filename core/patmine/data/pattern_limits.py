"""Constraints on a pattern's description and support, beyond those that every search applies."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from typing import Any

import attrs

from patmine.hooks.component import Component


class Constraint(Component, ABC):
    """A rule that each listed pattern must satisfy."""

    kind = "constraint"

    @abstractmethod
    def accepts(self, fields: Mapping[str, Any], support: int) -> bool:
        """Return True if a pattern with these `fields`, such as "conditions", may be listed.

        The answer must depend on the arguments and the options alone.
        """


@attrs.frozen
class PatternLimits:
    """The recipe's constraints, resolved against the data."""

    max_support: int | None = None
    required_columns: frozenset[str] = frozenset()
    is_one_sided: bool = False
    custom: tuple[Constraint, ...] = ()

    def __bool__(self) -> bool:
        return self != PatternLimits()

    def accepts(self, fields: Mapping[str, Any], support: int) -> bool:
        if self.max_support is not None and support > self.max_support:
            return False
        conditions = fields.get("conditions", ())
        if not self.required_columns <= {condition["column"] for condition in conditions}:
            return False
        bound_counts = Counter(c["column"] for c in conditions if c["op"] in (">=", "<="))
        if self.is_one_sided and max(bound_counts.values(), default=0) > 1:
            return False
        return all(constraint.accepts(fields, support) for constraint in self.custom)
