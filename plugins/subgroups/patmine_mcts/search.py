"""The search component."""

from patmine import (
    Exploration,
    Problem,
    component,
    needing,
)
from patmine_mcts.exploration import TreeSearch
from patmine_mcts.options import MctsOptions
from patmine_mcts.parallel import RootParallelSearch


@component
class Mcts(MctsOptions):
    """Monte Carlo tree search: anytime, and exhaustive given enough budget."""

    name = "mcts"
    offers = frozenset({"ranked"})
    needs = needing("steps", "measure")
    uses_workers = True
    defaults = {
        "language": "table",
        "measure": "wracc",
        "budget": {"iterations": 100_000},
        "summaries": ["diversity"],
    }

    def start(self, problem: Problem) -> Exploration:
        return (RootParallelSearch if problem.workers.is_parallel else TreeSearch)(self, problem)
