"""The bicluster searches. Each splits its work into trees that run round-robin."""

import functools
import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import Exploration, InputError, Problem, Search, component, option
from patmine.common import format_unknown_name
from patmine.jit import Int64Array
from patmine_biclusters.blocks import Block, Grid
from patmine_biclusters.columns import ColumnTree, RankedColumns
from patmine_biclusters.space import BoxSpace
from patmine_biclusters.tolerance import compute_upper_ranks
from patmine_biclusters.tree import BlockTree
from patmine_concepts import RoundRobinExploration, RoundRobinPlan, choose_tree_count

_THETA_VALIDATOR: Any = validators.and_(validators.ge(0), validators.lt(math.inf))


@component
class _BoxSearch(Search):
    defaults = {"language": "bicluster"}
    needs = {"n-way": "the language bicluster, relation or array"}
    uses_workers = True

    min_rows: int = option(
        1, "The minimum number of labels on the first axis.", validators.ge(1), relax="lower"
    )
    min_columns: int = option(
        1, "The minimum number of labels on the second axis.", validators.ge(1), relax="lower"
    )
    min_sizes: Mapping[str, int] = option(
        attrs.Factory(dict), "The minimum number of labels, by axis.", relax="lower"
    )

    def start(self, problem: Problem) -> Exploration:
        return RoundRobinExploration(problem, self.build_plan)

    @abstractmethod
    def build_plan(self, problem: Problem) -> RoundRobinPlan: ...

    def _get_size_limits(self, problem: Problem) -> tuple[BoxSpace, Int64Array, Int64Array]:
        """Return the space, and the minimum and maximum label count of each axis."""
        space, task = problem.space, problem.task
        assert isinstance(space, BoxSpace)
        if problem.measure is not None:
            raise InputError(f"{self.name!r} takes no measure; see language.scored", key="measure")
        names, max_sizes = [axis.name for axis in space.axes], np.array(space.ranks.shape)
        requested_sizes = [(0, task.min_support), (0, self.min_rows), (1, self.min_columns)]
        for name, size in self.min_sizes.items():
            if name not in names:
                raise InputError(
                    format_unknown_name("axis", name, names), key=f"search.min_sizes.{name}"
                )
            requested_sizes.append((names.index(name), size))
        min_sizes_by_axis = np.ones(len(names), np.int64)
        for axis, size in requested_sizes:
            if size > max(len(space.axes[axis].labels), 1):
                message = (
                    f"no pattern can have {size} {names[axis]}: the data has {max_sizes[axis]}"
                )
                raise InputError(message, key="search")
            min_sizes_by_axis[axis] = max(min_sizes_by_axis[axis], size)
        max_sizes[1] = min(len(space.axes[1].labels), task.max_length or max_sizes[1])
        return space, min_sizes_by_axis, max_sizes

    def _plan_blocks(
        self, problem: Problem, theta: float | None, *, covers_all_thetas: bool
    ) -> RoundRobinPlan:
        space, min_sizes_by_axis, max_sizes = self._get_size_limits(problem)
        space.has_ranges = space.values is not None
        if not space.ranks.any():
            return RoundRobinPlan(problem, [], 1)
        values = np.zeros(1) if space.values is None else space.values
        if theta is None:
            upper_ranks = np.array([-1, *[len(values)] * len(values)], np.int32)
        else:
            upper_ranks = compute_upper_ranks(values, theta)
        grid = Grid.from_space(space, upper_ranks, covers_all_thetas=covers_all_thetas)
        block_count, element_count = len(grid.block_low_ranks) - 1, int(grid.first_elements[-1])
        tree_count = choose_tree_count(
            space.ranks.size, element_count, block_count * (grid.max_rank_span + 1)
        )
        stride = min(block_count, tree_count)
        partition_count = min(tree_count // stride, len(grid.ranks))

        def create_tree(first: int, partition: int) -> BlockTree:
            block = Block.from_grid(grid, first, stride)
            return BlockTree.from_block(
                block,
                partition,
                partition_count,
                min_sizes_by_axis,
                max_sizes,
                shows_range=space.has_ranges,
            )

        factories = [
            functools.partial(create_tree, first, partition)
            for first in range(stride)
            for partition in range(partition_count)
        ]
        return RoundRobinPlan(
            problem, factories, max(len(grid.cell_rows), space.ranks.size // 64, 1)
        )


@component
class TriMax(_BoxSearch):
    """The maximal biclusters whose values differ by at most theta."""

    name = "trimax"
    theta: float = option(
        0, "The greatest difference between two similar values.", _THETA_VALIDATOR, relax="raise"
    )

    def build_plan(self, problem: Problem) -> RoundRobinPlan:
        return self._plan_blocks(problem, self.theta, covers_all_thetas=False)


@component
class Triadic(_BoxSearch):
    """The concepts of an n-way relation; for numbers, the maximal biclusters of every theta."""

    name = "triadic"
    max_theta: float | None = option(
        None, "The widest range of values to list.", _THETA_VALIDATOR, relax="raise"
    )

    def build_plan(self, problem: Problem) -> RoundRobinPlan:
        return self._plan_blocks(problem, self.max_theta, covers_all_thetas=True)


@component
class SimilarColumns(_BoxSearch):
    """The maximal biclusters whose values differ by at most theta within each column."""

    name = "similar-columns"
    needs = {"matrix": "the language bicluster"}
    theta: float = option(
        0, "The greatest difference within a column.", _THETA_VALIDATOR, relax="raise"
    )
    thetas: Mapping[str, float] = option(
        attrs.Factory(dict),
        "The theta of individual columns, by name.",
        validators.deep_mapping(validators.instance_of(str), _THETA_VALIDATOR),
    )

    def build_plan(self, problem: Problem) -> RoundRobinPlan:
        space, min_sizes_by_axis, max_sizes = self._get_size_limits(problem)
        names = list(map(str, space.axes[1].labels))
        for name in self.thetas:
            if name not in names:
                message = format_unknown_name("numeric column", name, names)
                raise InputError(message, key=f"search.thetas.{name}")
        table = RankedColumns.from_space(
            space, [self.thetas.get(name, self.theta) for name in names]
        )
        stride = min(len(names), choose_tree_count(space.ranks.size, len(names), len(space.ranks)))
        factories = [
            functools.partial(
                ColumnTree.from_columns, table, first, stride, min_sizes_by_axis, max_sizes
            )
            for first in range(stride)
        ]
        return RoundRobinPlan(problem, factories, max(space.ranks.size, 1))
