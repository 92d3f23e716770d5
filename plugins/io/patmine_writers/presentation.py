"""Applies the components' display declarations to a result, for the terminal and the report."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from patmine import Component, Output, Pattern, Registry
from patmine.common import NUMBER_FORMAT, RATE_FORMAT, NumberFormat
from patmine.hooks import Display, DisplayContext, FieldDisplay

# Recipe sections and their component kinds, in decreasing precedence.
_SECTION_KINDS = {
    "measure": "measure",
    "search": "search",
    "language": "language",
    "prepare": "preparation",
    "filters": "filter",
    "summaries": "summary",
}
_STOP_REASONS = {
    "complete": "The search is complete",
    "interrupt": "Interrupted",
    "budget": "Stopped at the budget",
}
_POSITIVE_SHARE_HEADING = "target"
_MAX_NAMED_TARGETS = 6
_RELATIVE_TOLERANCE = 1e-9  # A bound and a quality may be summed in different orders.


class Cell(NamedTuple):
    """A table cell. It sorts by `number`, or else by `text`."""

    text: str
    number: float | None = None
    parts: Sequence[str] = ()
    """If given, these join with spaces to `text`, and a line breaks between them."""


class Presentation:
    """The text and the cells of `result`, whose first pattern is `first_pattern`."""

    def __init__(self, result: Output, first_pattern: Pattern | None) -> None:
        self._result, self._first_pattern = result, first_pattern
        self._components = list(_iter_component_classes(result.recipe, result.registry))
        self.update_display()

    def update_display(self) -> None:
        """Collect the declarations again, since a streamed result gains statistics as it ends."""
        result, first = self._result, self._first_pattern
        fields = first.fields if first else {}
        context = DisplayContext(result.recipe, result.stats, result.stopped, fields)
        displays = (component.declare_display(context) for component in self._components)
        self.display = functools.reduce(Display.merge, displays, Display())
        self._fields: dict[str, FieldDisplay] = {}
        for field in self.display.fields:
            self._fields.setdefault(field.name, field)
        test = self.display.significance
        self._test_fields = {field.name: field for field in test.fields} if test else {}
        self._declared_names = {
            name
            for field in (*self._fields.values(), *self._test_fields.values())
            for name in (field.name, field.end_name)
        }

    @property
    def has_findings(self) -> bool:
        """True if the patterns have an estimate or a test, as those of `discover` do."""
        return bool(self._first_pattern and (self.display.estimate or self.display.significance))

    @property
    def support_heading(self) -> str:
        return str(self._result.stats.get("support_unit", "rows"))

    @property
    def score_heading(self) -> str:
        """The measure's name, unless a field such as `slope` has that name."""
        measure, first = self._result.recipe["measure"], self._first_pattern
        is_unambiguous = measure and not (first and measure["use"] in first.fields)
        return str(measure["use"]) if is_unambiguous else "quality"

    @property
    def conclusion_field(self) -> str | None:
        """The field, such as `class`, for which the measure scored each pattern."""
        measures = (component for component in self._components if component.kind == "measure")
        return getattr(next(measures, None), "conclusion", None)

    def format_cells(self, pattern: Pattern, *, with_details: bool = True) -> dict[str, Cell]:
        """Return the cells of `pattern` by heading. Nested fields are omitted."""
        fields, estimate = pattern.fields, self.display.estimate
        support = {self.support_heading: Cell(f"{pattern.support:,}", pattern.support)}
        score = {}
        if pattern.quality is not None and (with_details or not self.display.is_set):
            score[self.score_heading] = _format_undeclared_value(pattern.quality)
        cells = {}
        if fields.get("positives") is not None and not (estimate and estimate.format.is_percentage):
            share = fields["positives"] / max(pattern.support, 1)
            cells[_POSITIVE_SHARE_HEADING] = Cell(RATE_FORMAT(share), share)
        for name, field in self._fields.items():
            is_shown = with_details or not field.is_detail
            if is_shown and name in fields and name not in self._test_fields:
                cells[field.heading] = _format_field(field, fields)
        for name, value in fields.items():
            is_undeclared = name not in self._declared_names and name != "positives"
            if is_undeclared and isinstance(value, int | float | str):
                cells[name] = _format_undeclared_value(value)
        cells = support | cells | score if self.has_findings else score | support | cells
        return cells | {
            field.heading: _format_field(field, fields)
            for name, field in self._test_fields.items()
            if name in fields
        }

    def list_explanations(self, *, with_details: bool = True) -> list[str]:
        """Return the explanations of the columns of `format_cells`."""
        fields = self._first_pattern.fields if self._first_pattern else {}
        return [
            field.explanation
            for name, field in self._fields.items()
            if field.explanation and name in fields and (with_details or not field.is_detail)
        ]

    def iter_block_columns(
        self, columns: Mapping[str, NDArray[Any]]
    ) -> Iterator[tuple[str, NDArray[Any], Callable[[Any], str]]]:
        """Yield the heading, the values and the format of each of a block's numeric `columns`.

        This is the vectorised form of `format_cells`, for patterns that are not findings.
        """
        for name, values in columns.items():
            if name == "support":
                yield self.support_heading, values, "{:,}".format
            elif name == "positives":
                yield _POSITIVE_SHARE_HEADING, values / columns["support"].clip(1), RATE_FORMAT
            elif field := self._fields.get(name):
                yield field.heading, values, field.format
            else:
                heading = self.score_heading if name == "quality" else name
                yield heading, values, lambda value: _format_undeclared_value(value).text

    def split_description(self, pattern: Pattern) -> list[str]:
        """Return the parts of the description, such as its conditions, to join with spaces."""
        split = self.display.split_description
        parts = list(split(pattern.fields)) if split else []
        return parts if " ".join(parts) == pattern.description else [pattern.description]

    def split_label(self, pattern: Pattern) -> list[str]:
        """Return the parts of the description, then each text field that has no column."""
        return self.split_description(pattern) + [
            f"-> {value}"
            for name, value in pattern.fields.items()
            if isinstance(value, str) and value and name not in self._declared_names
        ]

    def get_verdict(self, pattern: Pattern) -> bool | None:
        """Return True if `pattern` is significant, False if not, and None if it is untested."""
        test = self.display.significance
        verdict = pattern.fields.get(test.name) if test else None
        return None if verdict is None else bool(verdict)

    def find_first_weak_index(self, patterns: Sequence[Pattern]) -> int | None:
        """Return the number of significant `patterns`, if they precede all others in a set."""
        verdicts = list(map(self.get_verdict, patterns))
        count = verdicts.count(True)
        is_partitioned = None not in verdicts and all(verdicts[:count])
        return count if self.display.is_set and is_partitioned else None

    def format_headline(self) -> str | None:
        """Return the target and the value with which each subgroup is compared."""
        recipe, stats = self._result.recipe, self._result.stats
        target, rows = recipe["target"], f"{stats['rows_mined']:,} rows"
        names = format_target_names(target)
        if self.display.headline:
            text = self.display.headline
        elif "positives" in stats:
            rate = RATE_FORMAT(stats["positives"] / stats["rows_mined"])
            text = f"Target {names} = {target['value']}: {stats['positives']:,} of {rows} ({rate})"
        elif names and recipe["measure"]:
            text = f"Target {names}: {rows}"
        else:
            return None
        return f"{text}, weighted by {target['weights']}" if target.get("weights") else text

    def format_empty_message(self) -> str:
        if self.display.is_set and self._result.stopped != "complete":
            return "Nothing significant was found before the search stopped."
        return self.display.empty_message or "No pattern was found."

    def get_optimality_gap(self) -> float | None:
        """Return the bound less the first quality: 0 if that is proved best, None if unknown."""
        first, bound = self._first_pattern, self._result.stats.get("quality_bound")
        if first is None or first.quality is None or bound is None:
            return None
        is_tight = math.isclose(first.quality, bound, rel_tol=_RELATIVE_TOLERANCE)
        return 0.0 if is_tight else max(float(bound - first.quality), 0.0)

    def format_stop_reason(self) -> str:
        """Return how the search ended and what it proved."""
        stats, first, gap = self._result.stats, self._first_pattern, self.get_optimality_gap()
        text = (
            f"{_STOP_REASONS[self._result.stopped]} after {stats['iterations']:,} iterations "
            f"in {stats['search_seconds']:.2f} s."
        )
        bound = stats.get("quality_bound")
        # A bound of over twice a finding's score tells its reader nothing.
        is_loose = self.has_findings and first and gap and gap > abs(first.quality or 0)
        if bound is not None and math.isfinite(bound) and not is_loose:
            text += f" No subgroup scores above {NUMBER_FORMAT(bound)}"
            if gap is None:
                text += "."
            elif gap == 0:
                text += ": the first is proved best."
            else:
                text += f": the first is within {NUMBER_FORMAT(gap)} of the best."
        return text if self.has_findings else " ".join([text, *self.display.search_notes])


def format_target_names(target: Mapping[str, Any]) -> str:
    """Return the column names of the recipe section `target`."""
    names = list(dict.fromkeys(filter(None, [target["column"], *target.get("columns", ())])))
    if len(names) > _MAX_NAMED_TARGETS:
        return f"{names[0]} and {len(names) - 1} more"
    return ", ".join(names)


def _iter_component_classes(
    recipe: Mapping[str, Any], registry: Registry
) -> Iterator[type[Component]]:
    """Yield the classes that `recipe` names. A stored recipe may name uninstalled ones."""
    for section, kind in _SECTION_KINDS.items():
        entries = recipe.get(section) or []
        for options in [entries] if isinstance(entries, Mapping) else entries:
            yield from (entry.value for entry in registry.find_entries(kind, options["use"])[:1])


def _format_field(field: FieldDisplay, fields: Mapping[str, Any]) -> Cell:
    value = fields[field.name]
    if isinstance(value, str):
        return Cell(value)
    end = fields.get(field.end_name) if field.end_name else value
    if value is None or end is None or math.isnan(value):
        return Cell(field.null_text, math.nan)
    if field.end_name and isinstance(field.format, NumberFormat):
        is_finite = math.isfinite(end - value)
        return Cell(field.format.format_interval(value, end) if is_finite else "", value)
    return Cell(field.format(value), float(value))


def _format_undeclared_value(value: float | str) -> Cell:
    if isinstance(value, str):
        return Cell(value)
    if isinstance(value, bool):
        return Cell("yes" if value else "no", int(value))
    return Cell(NUMBER_FORMAT(value) if isinstance(value, float) else str(value), value)
