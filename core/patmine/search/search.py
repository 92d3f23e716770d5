"""The base classes of a search and of its running state."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from patmine.hooks.abilities import find_unmet_needs, get_needed_abilities
from patmine.hooks.component import Component
from patmine.patterns.batch import Patterns
from patmine.search.problem import Problem


class Exploration(ABC):
    """The state of a running search. The kernel owns the loop, the budget, progress and Ctrl-C.

    A ranking search returns its patterns from `found`. An enumeration returns them from `drain`
    after each slice, and so runs in constant memory.
    """

    iterations = 0
    complete = False

    @abstractmethod
    def advance(self, iterations: int) -> None:
        """Run at most `iterations` iterations. The slice sizes must not affect the result."""

    def drain(self) -> Iterator[Patterns]:
        """Yield the patterns completed in the last slice, in arrays that are never overwritten."""
        return iter(())

    def found(self) -> Iterator[Patterns]:
        """End the search and yield the patterns that it has retained, best first."""
        return iter(())

    def best(self) -> Patterns | None:
        """Return the best pattern so far, for the progress line."""
        return None

    def guarantees(self) -> dict[str, float]:
        """Return the currently valid bounds, for the progress line and the result's `stats`."""
        return {}

    def stats(self) -> dict[str, Any]:
        """Return entries for the result's `stats`."""
        return {}


class Search(Component, ABC):
    """Explores a space."""

    kind = "search"
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Values for the top-level keys that a recipe with this search omits."""
    uses_workers: ClassVar[bool] = False
    """True if the search submits work to `Problem.workers`."""

    @property
    def takes_measure(self) -> bool:
        """True if a recipe may set a measure. By default, it follows `defaults` and `needs`."""
        abilities = get_needed_abilities(self)
        return "measure" in self.defaults or not abilities.isdisjoint({"measure", "discriminant"})

    def suits(self, problem: Problem) -> bool:
        """Return True if the language, measure and rows of `problem` meet this search's needs."""
        offered = {"unweighted"} if problem.task.weights is None else set()
        for component in filter(None, (problem.language, problem.measure)):
            offered |= {component.kind, *component.offers}
        return not find_unmet_needs(self, offered)

    @abstractmethod
    def start(self, problem: Problem) -> Exploration:
        """Return a new exploration of `problem`."""
