"""Branch and bound over all thresholds, and the bounds that other exact searches share."""

import patmine
from patmine_exhaustive import regions
from patmine_exhaustive.bounds import RegionPruner
from patmine_exhaustive.branching import open_column
from patmine_exhaustive.engine import init_root_regions
from patmine_exhaustive.proof import BOUNDED_MEASURE_NEED, PROOF_NEEDS, ProofExploration
from patmine_exhaustive.search import DEFAULT_WARM_START, Exhaustive
from patmine_exhaustive.top_k import WORK_PER_SLICE, compute_priority, submit_candidate

__all__ = [
    "BOUNDED_MEASURE_NEED",
    "DEFAULT_WARM_START",
    "PROOF_NEEDS",
    "WORK_PER_SLICE",
    "ProofExploration",
    "RegionPruner",
    "compute_priority",
    "init_root_regions",
    "open_column",
    "regions",
    "submit_candidate",
]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [Exhaustive]
