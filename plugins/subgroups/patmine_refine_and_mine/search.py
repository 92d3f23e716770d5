"""The RefineAndMine search: applies cuts one at a time, and records its guarantees after each."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from patmine import Exploration, Problem, Search, component, option
from patmine_exhaustive import (
    BOUNDED_MEASURE_NEED,
    DEFAULT_WARM_START,
    PROOF_NEEDS,
    WORK_PER_SLICE,
    ProofExploration,
    init_root_regions,
)
from patmine_exhaustive.regions import CONDITION_SIZE, END, HEADER_SIZE, OUTER_HIGH, OUTER_LOW
from patmine_refine_and_mine.engine import ClosureTest, Miner, apply_cut, prune_patterns
from patmine_refine_and_mine.grid import Cut, Grid
from patmine_refine_and_mine.guarantees import (
    BOUND_COUNT,
    PRIORITY,
    SPECIFICITY,
    THEOREM_2,
    GuaranteeCalculator,
)
from patmine_refine_and_mine.strategies import Cell, Discretisation, NextCut
from patmine_tables import TableSpace

_WORD_BATCH_SIZE = 1 << 16
_PATTERN_BATCH_SIZE = 4096


@component
class RefineAndMine(Search):
    """Mines ever finer discretisations, with bounds on the result of the finest one."""

    name = "refine-and-mine"
    offers = frozenset({"ranked"})
    needs = PROOF_NEEDS | {
        "no-value-sets": "a language without value_sets, which have no cuts",
        "discriminant|convex": BOUNDED_MEASURE_NEED,
    }
    defaults = {"language": "table", "measure": "informedness", "summaries": ["diversity"]}
    mode: Literal["prove", "enumerate"] = option(
        "prove", "Prune, and stop once the results are proved; or find every relevant extent."
    )
    discretisation: Discretisation = option("equal-frequency", "The cuts to start from.")
    next_cut: NextCut = option("bound", "Where to cut next.")
    warm_start: Search | None = option(
        DEFAULT_WARM_START, "Under prove, the search that provides the initial result."
    )

    def start(self, problem: Problem) -> Exploration:
        return _RefineAndMineExploration(self, problem)


class _RefineAndMineExploration(ProofExploration):
    def __init__(self, options: RefineAndMine, problem: Problem) -> None:
        prunes = options.mode == "prove"
        super().__init__(problem, options.warm_start if prunes else None, prunes=prunes)
        self._options, self._random = options, np.random.default_rng(problem.seed)
        self._max_bounds = np.full(BOUND_COUNT, math.inf)  # at the last finished cut
        self._theorem_2_bound, self._specificity_bound = math.inf, 0.5
        self._trace: list[dict[str, Any]] = []

    def begin_pass(self) -> None:
        task, pruner, width = self.problem.task, self.pruner, self.pruner.box_space.width
        judge = self.top_k.judge
        anchors_are_positives = judge.discriminant and (
            judge.min_support == 1 or not self.can_dominated_boxes_win()
        )
        pruner.box_space.anchor_count = task.positives if anchors_are_positives else task.rows
        self._grid = Grid(
            pruner.box_space.index, task.positives, relevant_only=anchors_are_positives
        )
        prunes = self._options.mode == "prove"
        self._miner = miner = Miner(
            is_viable=pruner.narrow if prunes else ClosureTest(pruner=pruner).is_closed,
            calculator=GuaranteeCalculator(
                pruner=pruner,
                grid=self._grid,
                box=np.empty(width, np.int32),
                core=np.empty_like(pruner.linear_bound.outer),
            ),
            stack=np.empty((width // CONDITION_SIZE + 8, width), np.int32),
            active=np.empty((0, width), np.int32),
            bounds=np.empty((0, BOUND_COUNT)),
        )
        root_count = init_root_regions(self.measure, miner.stack)
        miner.depth = root_count if prunes else 1  # without a bound, either root reaches every box
        self._initial_cuts = deque(self._iter_initial_cuts())
        self._cut: Cut | None = None
        self._max_bounds[PRIORITY] = math.inf

    def _iter_initial_cuts(self) -> Iterator[Cut]:
        for column in self._grid.columns:
            pending = self._grid.pending_ranks(column)
            if len(pending):
                requested_ranks = self._options.discretisation.ranks(
                    *self._grid.count_by_class(column)
                )
                ranks = (
                    int(pending[np.abs(pending - requested_rank).argmin()])
                    for requested_rank in requested_ranks
                )
                yield from (Cut(column, rank) for rank in dict.fromkeys(ranks))

    def continue_pass(self, iterations: int) -> bool:
        miner, memory = self._miner, self.problem.memory
        max_work = self.top_k.work + WORK_PER_SLICE
        miner.active = memory.grow(
            miner.active, miner.size + 1 + _WORD_BATCH_SIZE // miner.stack.shape[1]
        )
        miner.bounds = memory.grow(miner.bounds, len(miner.active))
        self.top_k.pool.reserve(
            _PATTERN_BATCH_SIZE, _WORD_BATCH_SIZE + 2 * miner.stack.shape[1], memory
        )
        for _ in range(iterations):
            if not apply_cut(miner, max_work):
                return False
            best_index = prune_patterns(miner, self._max_bounds)
            self._record_trace()
            if best_index < 0:
                return True
            self._begin_cut(
                self._initial_cuts.popleft() if self._initial_cuts else self._choose_cut(best_index)
            )
        return False

    def _choose_cut(self, best_index: int) -> Cut:
        region, grid = self._miner.active[best_index].tolist(), self._grid
        borders: list[Cell] = [
            (region[offset], *grid.get_cell(region[offset], region[offset + end]))
            for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE)
            for end in (OUTER_LOW, OUTER_HIGH)
            if grid.splittable[grid.index.offsets[region[offset]] + region[offset + end]]
        ]
        return self._options.next_cut.choose(grid, borders, self._random)

    def _begin_cut(self, cut: Cut) -> None:
        miner, self._cut = self._miner, cut
        self._grid.add_cut(cut)
        miner.column, miner.rank, miner.unvisited_count = cut.column, cut.rank, miner.size
        miner.cell_low = self._grid.get_cell(cut.column, cut.rank - 1)[0]
        miner.cell_high = self._grid.get_cell(cut.column, cut.rank)[1]

    def _record_trace(self) -> None:
        # Neither bound is monotone, but the pool only grows, so an earlier value remains valid.
        self._theorem_2_bound = min(self._theorem_2_bound, float(self._max_bounds[THEOREM_2]))
        self._specificity_bound = min(self._specificity_bound, float(self._max_bounds[SPECIFICITY]))
        self.iterations += 1
        self.update_bound()
        space, cut = self.problem.space, self._cut
        assert isinstance(space, TableSpace)
        self._trace.append(
            {
                "cut": cut and space.get_lower_bound_condition(*cut),
                "patterns": self._miner.size + self._miner.final_count,
                "quality": self.top_k.pool.best_quality,
            }
            | self._get_bounds()
        )

    def _get_bounds(self) -> dict[str, float]:
        bound, best_quality = super().guarantees()["quality_bound"], self.top_k.pool.best_quality
        gap = bound - best_quality if bound > best_quality else 0.0
        return {
            "quality_bound": bound,
            "accuracy_bound": gap,
            "theorem_2_bound": self._theorem_2_bound if self.iterations else gap,
            "specificity_bound": self._specificity_bound,
        }

    def get_open_bound(self) -> float:
        return float(self._max_bounds[PRIORITY])

    def guarantees(self) -> dict[str, float]:
        return {
            name: bound for name, bound in self._get_bounds().items() if name != "theorem_2_bound"
        }

    def stats(self) -> dict[str, Any]:
        return self._get_bounds() | {"trace": self._trace}
