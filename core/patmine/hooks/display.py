"""Declarations of how a component's pattern fields and statistics are displayed.

Writers loop over these declarations, so they need not know any other plugin's keys. All text is
plain: the writer escapes it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from patmine.common.number_format import NUMBER_FORMAT, NumberFormat

Fields = Mapping[str, Any]


class DisplayContext(NamedTuple):
    """The parts of a live or stored result on which a declaration may depend."""

    recipe: Mapping[str, Any]
    stats: Mapping[str, Any]
    stopped: str
    first_fields: Fields
    """The fields of the first pattern; empty if there is no pattern."""


class FieldDisplay(NamedTuple):
    """A table column for the pattern field `name`."""

    name: str
    heading: str
    format: Callable[[Any], str] = NUMBER_FORMAT
    end_name: str | None = None
    """A second field: the cell is then the interval between the two, in a `NumberFormat`."""
    is_detail: bool = False
    """If True, the terminal omits the column."""
    is_optional: bool = False
    """If True, the terminal omits the column if a finding's cells exceed one line."""
    null_text: str = ""
    explanation: str = ""
    """A sentence that accompanies a table with this column."""


class EstimateDisplay(NamedTuple):
    """The field `name` that charts plot, with the interval `{name}_low` to `{name}_high`."""

    name: str
    label: str
    format: NumberFormat
    get_reference: Callable[[Fields], float | None]
    """Return the value on all rows with which a pattern is compared."""
    total_label: str = ""
    """If the field is the mean of an amount, the name of its sum, such as "all errors"."""


class SignificanceDisplay(NamedTuple):
    """A statistical test. The field `name` is true, false or, if untested, None."""

    name: str
    fields: Sequence[FieldDisplay]
    format_summary: Callable[[int, int], str]
    """Return a sentence, from the number of significant patterns and the number of all."""


class FindingText(NamedTuple):
    clause: str
    """Completes the sentence "Where CONDITIONS, ...", without a final period."""
    facts: Sequence[str] = ()


@attrs.frozen(kw_only=True)
class Display:
    """Where components disagree, the measure precedes the search, and that the filters."""

    fields: tuple[FieldDisplay, ...] = ()
    estimate: EstimateDisplay | None = None
    other_estimates: tuple[EstimateDisplay, ...] = ()
    """Further quantities that `Measure.estimate` may return for some patterns."""
    significance: SignificanceDisplay | None = None
    title: str | None = None
    headline: str | None = None
    empty_message: str | None = None
    """States that nothing was found."""
    tiles: tuple[tuple[str, str], ...] = ()
    """Labels and formatted values for the top of the report."""
    notes: tuple[str, ...] = ()
    """Sentences that follow the patterns."""
    search_notes: tuple[str, ...] = ()
    """Sentences for specialists, which follow the reason why the search stopped."""
    warnings: tuple[str, ...] = ()
    is_set: bool = False
    """If True, the patterns are chosen jointly, so their scores and the iterations are details."""
    describe_finding: Callable[[Fields, int], FindingText] | None = None
    """Return the text of a pattern, from its fields and its support."""
    get_histogram: Callable[[Fields], tuple[list[float], list[int], list[int]]] | None = None
    """Return the target's bin edges, and its counts in a pattern and in all rows."""
    split_description: Callable[[Fields], Sequence[str]] | None = None
    """Return the parts of a pattern's description between which a line may break."""

    def merge(self, other: "Display") -> "Display":
        """Return the union of two declarations. `self` has precedence over `other`."""
        merged: dict[str, Any] = {}
        for name, value in attrs.asdict(self, recurse=False).items():
            other_value = getattr(other, name)
            if name in ("fields", "notes", "search_notes", "warnings"):
                merged[name] = tuple(dict.fromkeys(value + other_value))
            else:
                merged[name] = value or other_value
        return Display(**merged)
