"""The base class of the output formats."""

from abc import ABC, abstractmethod
from typing import BinaryIO, ClassVar

from patmine.hooks.component import Component
from patmine.results.result import Output


class Writer(Component, ABC):
    """Writes a result in one format.

    A writer that sets `streams` receives the running search: it iterates over `patterns` once, and
    reads `stopped` and `stats` only afterwards. Any other writer receives a complete `Result`.
    """

    kind = "writer"
    suffixes: ClassVar[tuple[str, ...]] = ()
    streams: ClassVar[bool] = False
    max_patterns: ClassVar[int | None] = None
    """The maximum pattern count that the writer accepts. The search may stop above it."""
    is_default: ClassVar[bool] = False
    """True for the format that `print(result)` and a command without `--format` use.

    It prints descriptions, and not whole records. A subclass does not inherit the role."""
    supports_count: ClassVar[bool] = False
    """True if `--count` may call `write_count`."""

    @abstractmethod
    def write(self, result: Output, stream: BinaryIO) -> None:
        """Write `result` to the binary `stream`."""

    def write_count(self, result: Output, stream: BinaryIO) -> None:
        """Write a `result` that has no patterns and stores their count in `stats["count"]`."""
        self.write(result, stream)
