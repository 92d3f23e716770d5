"""Beam search, plain or cover-diverse (van Leeuwen and Knobbe, DMKD 2012)."""

import patmine
from patmine_heuristics.beam.search import Beam


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [Beam]
