"""The enumeration searches. Each requests the tree of one pattern family from the space."""

from abc import abstractmethod
from typing import ClassVar

from patmine import Exploration, Problem, Search
from patmine.common import format_name_list, logger
from patmine.patterns import PatternFamily
from patmine_concepts.close_by_one import MeetTree
from patmine_concepts.enumeration import Enumeration
from patmine_concepts.subtrees import ParallelEnumeration


def warn_if_target_is_unused(problem: Problem, search: Search) -> None:
    """Warn that `search` neither mines nor scores the target columns of `problem`."""
    if problem.task.targets and problem.measure is None:
        logger.warning(
            "%r uses no target, so it excludes %s; remove the target to mine every column",
            search.name,
            format_name_list(column.name for column in problem.task.targets),
        )


class TreeWalk(Search):
    """A search that enumerates one tree, in parallel if its subtrees are independent."""

    uses_workers = True

    @abstractmethod
    def enumeration(self, problem: Problem) -> Enumeration:
        """Return a new traversal of the tree of `problem`, positioned at the root.

        Its `drain` must preserve the `starts` of the patterns that it yields.
        """

    def start(self, problem: Problem) -> Exploration:
        enumeration = self.enumeration(problem)
        if not problem.workers.is_parallel:
            return enumeration
        if not enumeration.branching.has_independent_subtrees:
            logger.warning("%r runs on one thread", self.name)
            return enumeration
        return ParallelEnumeration(problem, enumeration, self.enumeration)


class _FamilySearch(TreeWalk):
    defaults = {"language": "itemset"}
    family: ClassVar[PatternFamily]

    def start(self, problem: Problem) -> Exploration:
        # Other languages, such as polygon, may read the target themselves.
        if problem.language is not None and problem.language.name in ("itemset", "interval"):
            warn_if_target_is_unused(problem, self)
        return super().start(problem)

    def enumeration(self, problem: Problem) -> Enumeration:
        branching = problem.space.branching(self.family)
        assert branching is not None, f"the language offers no tree of {self.family} patterns"
        return Enumeration(problem, branching)


class CloseByOne(_FamilySearch):
    """Close-by-One: every closed pattern, once."""

    name = "cbo"
    needs = {"closure|closed": "a language that has a closure, such as itemset or interval"}

    def enumeration(self, problem: Problem) -> Enumeration:
        branching = problem.space.branching("closed")
        return Enumeration(
            problem, branching or MeetTree.from_space(problem.space, problem.task.min_support)
        )


class Frequent(_FamilySearch):
    """Every frequent pattern, closed or not."""

    name = "frequent"
    family = "frequent"
    needs = {"frequent": "a language that lists its frequent patterns, such as itemset"}


class Maximal(_FamilySearch):
    """The frequent patterns that have no frequent specialisation."""

    name = "maximal"
    family = "maximal"
    # The search may visit many nodes and report none, so budget.patterns would not stop it.
    defaults = {"language": "itemset", "budget": {"iterations": 200_000_000}}
    needs = {"maximal": "a language that lists its maximal patterns, such as itemset"}


class Generators(_FamilySearch):
    """Minimal generators: the patterns whose every generalisation covers more rows."""

    name = "generators"
    family = "generators"
    needs = {"generators": "a language that lists its generators, such as itemset or interval"}
