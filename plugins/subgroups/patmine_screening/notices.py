"""Reporting of the columns that a screening step finds, in one warning."""

from collections.abc import Mapping

from patmine import printable
from patmine.common import logger

_MAX_LISTED_COLUMNS = 12


def report_columns(message: str, reasons: Mapping[str, str]) -> list[dict[str, str]]:
    """Log `message` with the columns of `reasons` as its `%s`, and return their `stats` entries."""
    if reasons:
        labels = [f"{name!r} ({reason})" for name, reason in reasons.items()]
        omitted_count = len(labels) - _MAX_LISTED_COLUMNS
        text = ", ".join(labels[:_MAX_LISTED_COLUMNS]) + (
            f" and {omitted_count} more" if omitted_count > 0 else ""
        )
        logger.warning(message, printable(text))
    return [{"column": name, "reason": reason} for name, reason in reasons.items()]
