"""Random sampling: the baseline for guided searches."""

import patmine
from patmine_heuristics.sampling.search import Sample


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [Sample]
