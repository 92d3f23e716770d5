"""A recipe, with every default filled in."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import validators

from patmine.common.errors import InputError
from patmine.data.constraints import Constraints
from patmine.data.dataset import ColumnType
from patmine.data.preparation import Preparation
from patmine.data.reader import Reader
from patmine.data.target import Target
from patmine.hooks.abilities import find_unmet_needs
from patmine.hooks.component import Component, get_option_values, option, unstructure
from patmine.patterns.batch import Patterns
from patmine.patterns.language import Language
from patmine.patterns.measure import Measure
from patmine.recipe.budget import Budget
from patmine.runtime.workers import validate_workers
from patmine.search.problem import Filter
from patmine.search.search import Search


@attrs.frozen(kw_only=True)
class DataOptions:
    """The source of the rows, and the columns to mine."""

    path: Path | None = option(
        None, "The file; a relative path is resolved from the recipe's directory."
    )
    reader: Reader | None = option(None, "By default, chosen from the file name.")
    columns: tuple[str, ...] | None = option(None, "The columns to mine; by default, all.")
    ignore: tuple[str, ...] = option((), "Columns to exclude.")
    types: Mapping[str, ColumnType] = option(attrs.Factory(dict), "Types to force, by column.")
    header: bool | None = option(None, "True if the first row is a header; by default, detected.")


class Summary(Component, ABC):
    """Adds statistics of the final patterns to a result's `stats`."""

    kind = "summary"

    @abstractmethod
    def summarise(self, batches: Sequence[Patterns], recipe: "Recipe") -> dict[str, Any]:
        """Return the entries to add to `stats`, for the final patterns in `batches`."""


@attrs.frozen(kw_only=True)
class Recipe:
    data: DataOptions = option(attrs.Factory(dict), "The data.")
    target: Target = option(attrs.Factory(dict), "The target.")
    prepare: tuple[Preparation, ...] = option((), "Applied in order to the columns.")
    language: Language = option(attrs.NOTHING, "The pattern language.")
    measure: Measure | None = option(None, "The quality measure.")
    search: Search = option(attrs.NOTHING, "The search algorithm.")
    constraints: Constraints = option(attrs.Factory(dict), "The constraints on each pattern.")
    budget: Budget = option(attrs.Factory(dict), "The limits of the run.")
    filters: tuple[Filter, ...] = option((), "Applied in order to the patterns found.")
    summaries: tuple[Summary, ...] = option((), "Statistics of the final patterns.")
    seed: int = option(0, "The seed of every random choice.", validators.ge(0))
    workers: int | str = option(1, "Threads, or a cluster's address.", validate_workers)

    def iter_components(self) -> Iterator[tuple[str, Component]]:
        """Yield (dotted key, component) for every component, nested ones too unless optional."""
        return _iter_components(self, "")

    def iter_paths(self) -> Iterator[Path]:
        """Yield the path of every file that the recipe names."""
        for section in (self.data, *(component for _, component in self.iter_components())):
            yield from (
                value for value in get_option_values(section).values() if isinstance(value, Path)
            )

    def check_abilities(self) -> None:
        """Raise `InputError` on an unmet need. A filter's offers apply only to later components."""
        offered = {
            ability
            for _, component in self.iter_components()
            if not isinstance(component, Filter)
            for ability in (component.kind, *component.offers)
        }
        withheld = {a for _, component in self.iter_components() for a in component.withholds}
        offered -= withheld
        if self.measure is not None and not self.search.takes_measure:
            message = f"{self.search.name!r} takes no measure, so set measure to null"
            raise InputError(message, key="measure")
        if self.target.weights is None:
            offered.add("unweighted")
        for key, component in self.iter_components():
            for description in find_unmet_needs(component, offered).values():
                raise InputError(f"{component.name!r} needs {description}", key=key)
            offered |= component.offers - withheld

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that loads as the same recipe."""
        return dict(unstructure(self))


def _iter_components(value: Any, key: str) -> Iterator[tuple[str, Component]]:
    if isinstance(value, Component):
        yield key, value
    children: Any = (
        enumerate(value) if isinstance(value, tuple) else get_option_values(value).items()
    )
    fields = attrs.fields_dict(type(value)) if attrs.has(type(value)) else {}
    for name, child in children:
        if name in fields and fields[name].metadata.get("optional"):
            continue
        yield from _iter_components(child, f"{key}.{name}".lstrip("."))
