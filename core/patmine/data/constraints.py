"""The constraints of a recipe, and the forms of a minimum support."""

import contextlib
import re
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import NewType

import attrs
from attrs import validators

from patmine.data.pattern_limits import Constraint
from patmine.hooks.component import option

Support = NewType("Support", float)
"""An int is a count of rows. A float is a share of them, so 1 is one row and 1.0 is all rows."""

_MAX_ROW_COUNT = 2**63 - 1


def parse_support(text: str) -> Support:
    """Return the count or share that `text` spells, such as 20, 1e3, 0.05, 1.0 or 5%."""
    text = text.strip()
    with contextlib.suppress(InvalidOperation):
        is_percentage = text.endswith("%")
        number = Decimal(text.removesuffix("%"))
        if 0 <= number <= _MAX_ROW_COUNT:
            share = number / 100 if is_percentage else number
            if 0 < share <= 1 and not re.fullmatch(r"[+\d_]+", text):
                return Support(float(share))
            if number == int(number) and not (is_percentage and number):
                return Support(int(number))
    raise ValueError(
        f"expected a whole number of rows or a fraction up to 1.0 (100%), not {text!r}"
    )


def get_support_fraction(support: float) -> Fraction | None:
    """Return `support` as an exact share, or None if it is a count."""
    # Converted through the text, because 0.07 * 100 exceeds 7 in binary.
    return Fraction(str(support)) if isinstance(support, float) or not support else None


@attrs.frozen(kw_only=True)
class AutoSupport:
    """A minimum support that is chosen from the data."""

    start: Support = option(1, "The support to use if it gives 1 to max_patterns patterns.")
    max_patterns: int = option(100_000, "Above this, the support is raised.", validators.ge(1))


@attrs.frozen(kw_only=True)
class Constraints:
    """The requirements on each pattern."""

    min_support: Support | AutoSupport = option(
        1,
        "Rows covered; or a share, such as 0.05, 5% or 1.0; or auto, to choose it from the data.",
        relax="lower",
    )
    max_length: int | None = option(None, "Columns or items used.", validators.ge(1), relax="raise")
    max_support: Support | None = option(None, "The maximum rows covered, or share.", relax="raise")
    require: tuple[str, ...] = option((), "Columns on which every pattern has a condition.")
    one_sided: bool = option(False, "Allow one bound per numeric column, and no interval.")
    custom: tuple[Constraint, ...] = option((), "Further rules that each pattern must satisfy.")

    def get_initial_support(self) -> Support:
        """Return `min_support`, or its `start` if it is yet to be chosen."""
        support = self.min_support
        return support.start if isinstance(support, AutoSupport) else support
