"""Heuristic searches. Each subpackage is a plugin with its own entry point."""

from patmine_heuristics.local_search.climbing import optimise_locally
from patmine_heuristics.local_search.concise import PROVED_METRIC, Concise

__all__ = ["PROVED_METRIC", "Concise", "optimise_locally"]
