"""The searches that list dependencies."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import attrs
import numpy as np
from attrs import validators

from patmine import (
    Branching,
    Exploration,
    InputError,
    Patterns,
    Problem,
    Search,
    Space,
    component,
    option,
)
from patmine.common import logger
from patmine.jit import Int32Array, unpack_bits
from patmine_concepts import Enumeration
from patmine_dependencies.degenerate import DmvdTree
from patmine_dependencies.dependency_spaces import (
    DMVD_SIDES,
    FD_SIDES,
    KEY_SIDES,
    ApproximateDependencySpace,
    DependencySpace,
)
from patmine_dependencies.languages import get_relation
from patmine_dependencies.relation import Relation
from patmine_dependencies.transversals import TransversalTree
from patmine_dependencies.validators import create_validator
from patmine_implications import Basis, sides
from patmine_itemsets import Context

_NEEDS_EQUALITY = {"equality": "the language partition or tolerance"}


def _create_enumeration(problem: Problem, space: Space, tree: Branching) -> Enumeration:
    return Enumeration(attrs.evolve(problem, space=space), tree)


@component
class _MinimalLhsSearch(Search):
    defaults = {"language": "partition"}
    max_error: float = option(
        0.0,
        "The maximum g3 error: the share of rows to remove for a dependency to hold.",
        validators.ge(0),
        validators.lt(1),
        relax="raise",
    )
    rows_listed: int = option(
        20, "Under max_error, how many violating rows each pattern lists.", validators.ge(0)
    )

    def _start_search(
        self, problem: Problem, rhs_attributes: Sequence[int], row_ids: Int32Array | None = None
    ) -> Exploration:
        relation = get_relation(problem.space)
        if self.max_error and not relation.is_equality:
            message = f"max_error = {self.max_error} needs the language partition"
            raise InputError(message, key="search.max_error")
        max_violations = math.floor(Fraction(str(self.max_error)) * relation.rows)
        fields = KEY_SIDES if relation.width in rhs_attributes else FD_SIDES
        space = DependencySpace(relation, fields)
        if self.max_error:
            validator = create_validator(relation, max_violations, row_ids)
            space = ApproximateDependencySpace(relation, fields, validator, self.rows_listed)
        validator = create_validator(relation, max_violations, row_ids)
        tree = TransversalTree(
            relation, validator, rhs_attributes, reuses_differences=not max_violations
        )
        return _create_enumeration(problem, space, tree)


@component
class MinimalDependencies(_MinimalLhsSearch):
    """Every dependency of one column on a set from which no column can be dropped."""

    name = "dependencies"
    needs = {"agreement": "the language partition, similarity or order"}
    rhs: tuple[str, ...] | None = option(None, "The right-side columns; by default, all.")

    def start(self, problem: Problem) -> Exploration:
        relation = get_relation(problem.space)
        rhs_attributes = (
            relation.rhs_attributes
            if self.rhs is None
            else relation.find_attributes(self.rhs, "search.rhs")
        )
        return self._start_search(problem, rhs_attributes)


@component
class Keys(_MinimalLhsSearch):
    """Every minimal set of columns on which no two rows are equal."""

    name = "keys"
    needs = _NEEDS_EQUALITY
    ignore_duplicates: bool = option(False, "Count identical rows as one row.")

    def start(self, problem: Problem) -> Exploration:
        relation = get_relation(problem.space)
        if self.ignore_duplicates:
            return self._start_search(
                problem, [relation.width], relation.combine_codes(range(relation.width))
            )
        validator = create_validator(relation)
        validator.set_rhs(relation.width)
        duplicate_rows = np.flatnonzero(
            validator.find_witnesses(np.arange(relation.width, dtype=np.int32)) >= 0
        )
        if len(duplicate_rows) > Fraction(str(self.max_error)) * relation.rows:
            logger.warning(
                "there is no key, since row %d repeats an earlier one (such rows: %d); "
                "set search.ignore_duplicates=true to count copies as one row",
                relation.get_row_number(duplicate_rows[0]),
                len(duplicate_rows),
            )
        return self._start_search(problem, [relation.width])


@component
class Dmvds(Search):
    """Degenerated multivalued dependencies: rows equal on X are equal on Y or on all the rest."""

    name = "dmvds"
    defaults = {"language": "tolerance"}
    needs = _NEEDS_EQUALITY
    minimal: bool = option(False, "Only those where no column of X can move to another side.")

    def start(self, problem: Problem) -> Exploration:
        relation = get_relation(problem.space)
        tree = DmvdTree.from_relation(relation, minimal=self.minimal)
        return _create_enumeration(problem, DependencySpace(relation, DMVD_SIDES), tree)


class DependencyBasis(Search):
    """The Duquenne-Guigues basis: the fewest dependencies from which all others follow."""

    name = "dependency-basis"
    defaults = {"language": "partition"}
    needs = {"symmetry": "the language partition or similarity"}

    def start(self, problem: Problem) -> Exploration:
        return _BasisExploration(problem, get_relation(problem.space))


class _BasisExploration(Exploration):
    """Computes the basis from the agree sets that the search for minimal dependencies samples.

    The sampled row pairs refute every false dependency, so their agree sets have the same
    implications as the context of all pairs.
    """

    def __init__(self, problem: Problem, relation: Relation) -> None:
        self._problem, self._relation = problem, relation
        self.space = DependencySpace(relation, FD_SIDES)
        self._tree = TransversalTree(relation, create_validator(relation), relation.rhs_attributes)
        self._fd_enumeration = _create_enumeration(problem, self.space, self._tree)
        self._basis_enumeration: Enumeration | None = None

    def advance(self, iterations: int) -> None:
        if not self._fd_enumeration.complete:
            self._fd_enumeration.advance(iterations)
            self.iterations = self._fd_enumeration.iterations
            return
        if self._basis_enumeration is None:
            basis = Basis.of(self._build_context(), 0, self._relation.task.max_length)
            basis_space = DependencySpace(self._relation, FD_SIDES)
            basis_space.width = basis.width
            task = attrs.evolve(self._problem.task, min_support=0)
            self._basis_enumeration = _create_enumeration(
                attrs.evolve(self._problem, task=task), basis_space, basis
            )
        self._basis_enumeration.advance(iterations)
        self.iterations = self._fd_enumeration.iterations + self._basis_enumeration.iterations
        self.complete = self._basis_enumeration.complete

    def drain(self) -> Iterator[Patterns]:
        width = self._relation.width
        for batch in self._basis_enumeration.drain() if self._basis_enumeration else ():
            words, starts = list[int](), []
            for start in batch.starts.tolist():
                lhs, rhs = sides(batch.words[start:])
                starts.append(len(words))
                words += len(lhs) + len(rhs), *lhs, *(width + column for column in rhs)
            support = np.full(len(batch), self._relation.rows)
            yield Patterns(self.space, np.array(words, np.int32), np.array(starts), support)

    def _build_context(self) -> Context:
        tree, width = self._tree, self._relation.width
        agrees = ~unpack_bits(np.unique(tree.differences[: tree.difference_count], axis=0), width)
        agrees = np.vstack([agrees, np.ones(width, bool)])  # a row agrees with itself
        offsets = np.concatenate([[0], np.cumsum(agrees.sum(axis=1))])
        cells, groups = agrees.nonzero()[1].astype(np.int32), np.arange(width, dtype=np.int32)
        return Context(self._relation.names, None, offsets, cells, groups, None)
