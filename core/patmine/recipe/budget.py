"""The `budget` section of a recipe."""

import re
from typing import Literal

from attrs import validators

from patmine.hooks.component import component, option
from patmine.runtime.memory import get_memory_limit

BudgetLimit = Literal["iterations", "seconds", "memory", "patterns", "output", "disk"]

_SIZE_PATTERN = re.compile(r"(\d+(?:\.\d+)?) *(%|[kmgt]i?b?)", re.IGNORECASE)


def parse_byte_size(size: str) -> float:
    """Return `size` in bytes. A percentage is relative to `get_memory_limit()`."""
    match = _SIZE_PATTERN.fullmatch(size.strip())
    if not match or not float(match[1]):
        raise ValueError(f"expected a size such as 500MB, 2GB or 50%, not {size!r}")
    number, unit = float(match[1]), match[2].lower()
    if unit == "%":
        return number / 100 * get_memory_limit()
    return number * float(1024 if "i" in unit else 1000) ** (1 + "kmgt".index(unit[0]))


def _validate_file_size(_budget: object, _field: object, size: str) -> None:
    if "%" in size:
        raise ValueError(f"expected a size such as 500MB or 2GB, not {size!r}")
    parse_byte_size(size)


@component
class Budget:
    """The limits of a run. The first one reached ends it; null disables a limit."""

    iterations: int | None = option(None, "Iterations of the search.", validators.ge(1))
    seconds: float | None = option(None, "Seconds of search.", validators.gt(0))
    memory: str | None = option(
        "50%",
        "Maximum memory: 500MB, 2GB, or a percentage of the machine's or container's.",
        lambda _budget, _field, size: parse_byte_size(size),
    )
    patterns: int | None = option(
        100_000_000, "Maximum patterns that an enumeration finds.", validators.ge(1)
    )
    output: int | None = option(
        10_000_000, "Maximum patterns written or returned; --count ignores it.", validators.ge(1)
    )
    disk: str | None = option("8GB", "Maximum size of an output file.", _validate_file_size)

    @property
    def memory_bytes(self) -> float | None:
        return None if self.memory is None else parse_byte_size(self.memory)
