"""The exception for invalid input, and helpers that format its messages."""

import difflib
from collections.abc import Iterable

from patmine.common.text import truncate_text

_MAX_LISTED_NAMES = 12
_MAX_LISTED_LENGTH = 100
_MAX_COMPARED_LENGTH = 1000  # Total length of two names: comparing them takes quadratic time.


class InputError(ValueError):
    """Bad data, recipe or argument: one line on the command line, with exit status 2.

    `key` is the dotted recipe key of the invalid value; the kernel resolves it to a file and line.
    """

    def __init__(self, message: str, *, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


def format_unknown_name(category: str, name: str, valid_names: Iterable[str]) -> str:
    """Return a message that `name` is an unknown `category`, with the closest valid name."""
    by_casefold = {choice.casefold(): choice for choice in valid_names}
    if not by_casefold:
        return f"unknown {category} {name!r}; there is none to choose from"
    choices = list(by_casefold.values())
    comparable_names = [
        choice for choice in by_casefold if len(choice) + len(name) <= _MAX_COMPARED_LENGTH
    ]
    nearest = comparable_names and difflib.get_close_matches(
        name.casefold(), comparable_names, n=1, cutoff=0.5
    )
    if nearest:
        return f"unknown {category} {name!r}; did you mean {by_casefold[nearest[0]]!r}?"
    return f"unknown {category} {name!r}; choose from {format_name_list(choices)}"


def format_name_list(names: Iterable[object]) -> str:
    """Return the first `_MAX_LISTED_NAMES` names, quoted, followed by a count of the rest."""
    quoted = [truncate_text(repr(name), _MAX_LISTED_LENGTH) for name in names]
    omitted_count = len(quoted) - _MAX_LISTED_NAMES
    return ", ".join(quoted[:_MAX_LISTED_NAMES]) + (
        f" and {omitted_count} more" if omitted_count > 0 else ""
    )


def printable(text: str) -> str:
    """Escape the control characters in `text`, so that a terminal does not interpret them."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )
