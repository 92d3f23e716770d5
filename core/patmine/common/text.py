"""Truncation and column alignment of plain text."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

COLUMN_SEPARATOR = "  "
_ELLIPSIS = "..."


def truncate_text(text: str, max_length: int) -> str:
    """Return `text`, or its start and an ellipsis if it is longer than `max_length`."""
    return text if len(text) <= max_length else text[: max_length - len(_ELLIPSIS)] + _ELLIPSIS


class TextTable(NamedTuple):
    """The layout of an aligned table. A row maps headings to text and may omit some."""

    widths: Mapping[str, int]
    left_aligned: Collection[str] = ()

    @classmethod
    def from_rows(
        cls, rows: Iterable[Mapping[str, str]], left_aligned: Collection[str] = ()
    ) -> "TextTable":
        """Return the narrowest layout that fits `rows` and their headings."""
        widths: dict[str, int] = {}
        for row in rows:
            for heading, text in row.items():
                widths[heading] = max(widths.get(heading, len(heading)), len(text))
        return cls(widths, left_aligned)

    def format_row(self, row: Mapping[str, str]) -> str:
        return COLUMN_SEPARATOR.join(
            (str.ljust if heading in self.left_aligned else str.rjust)(row.get(heading, ""), width)
            for heading, width in self.widths.items()
        )

    def format_headings(self) -> str:
        return self.format_row({heading: heading for heading in self.widths})
