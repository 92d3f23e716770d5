"""The three steps of a run, and the functions of the Python API that compose them."""

from patmine.runner.discover import plan_discovery
from patmine.runner.reading import compute_checksum, read_data
from patmine.runner.run import LoadedDataset, build_problem, execute, load_dataset, start_run
from patmine.runner.stream import Run, RunPlan

__all__ = [
    "LoadedDataset",
    "Run",
    "RunPlan",
    "build_problem",
    "compute_checksum",
    "execute",
    "load_dataset",
    "plan_discovery",
    "read_data",
    "start_run",
]
