"""A reversible escape for CSV text that a spreadsheet would evaluate as a formula."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if `text` starts like a formula, or like an escaped one."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Return the original of `text`, reversing `escape_formula`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text
