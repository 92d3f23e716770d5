"""The exhaustive search."""

from patmine import Exploration, Problem, Search, component, option
from patmine_exhaustive.engine import BranchAndBound
from patmine_exhaustive.parallel import ParallelBranchAndBound
from patmine_exhaustive.proof import BOUNDED_MEASURE_NEED, PROOF_NEEDS, ProofExploration

DEFAULT_WARM_START = {"use": "beam", "width": 3}


@component
class Exhaustive(Search):
    """Branch and bound over every threshold: the optimal subgroups, or a bound on the gap."""

    name = "exhaustive"
    offers = frozenset({"ranked"})
    needs = PROOF_NEEDS | {"discriminant|convex|shift": BOUNDED_MEASURE_NEED}
    uses_workers = True
    defaults = {"language": "table", "measure": "wracc", "summaries": ["diversity"]}
    warm_start: Search | None = option(
        DEFAULT_WARM_START, "The search that provides the initial result."
    )

    def start(self, problem: Problem) -> Exploration:
        return _ExhaustiveExploration(problem, self.warm_start)


class _ExhaustiveExploration(ProofExploration):
    def __init__(self, problem: Problem, warm_start: Search | None) -> None:
        super().__init__(problem, warm_start)
        engine = BranchAndBound.from_pruner(self.pruner)
        is_parallel = problem.workers.is_parallel
        self._engine = ParallelBranchAndBound(engine, problem) if is_parallel else engine

    def begin_pass(self) -> None:
        task = self.problem.task
        needs_all_anchors = self.k != 1 or self.can_dominated_boxes_win()
        self.pruner.box_space.anchor_count = task.rows if needs_all_anchors else task.positives
        self._engine.restart(self.measure)

    def continue_pass(self, iterations: int) -> bool:
        self.iterations += self._engine.advance(iterations, self.problem.memory)
        return self._engine.is_done

    def get_open_bound(self) -> float:
        return self._engine.open_bound
