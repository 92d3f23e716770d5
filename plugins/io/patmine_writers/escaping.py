"""Escapes text for a CSV cell."""

from typing import Any

from patmine.data import escape_formula
from patmine.patterns import TermTemplate


def escape_quotes(template: TermTemplate) -> TermTemplate:
    """Return `template` with its quotes doubled, for use inside a quoted CSV cell."""
    return template.with_escape(lambda text: text.replace('"', '""'))


def escape_formula_cell(cell: Any) -> Any:
    return escape_formula(cell) if isinstance(cell, str) else cell
