"""The speedup from a second worker, compared with two independent runs of the job."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import distributed
import numpy as np
import polars as pl

import patmine
from benchmarks.harness import pin_support, print_table, temporary_directory
from patmine.recipe import load_recipe
from patmine.runner import start_run
from patmine_experiments import run_experiment

Job = Callable[[int | str], float]  # workers -> seconds
_REPEATS = 3


def _build_jobs() -> dict[str, Job]:
    random = np.random.default_rng(0)

    def make_numbers(rows: int, columns: int, values: int) -> pl.DataFrame:
        return pl.DataFrame(random.integers(0, values, (rows, columns)))

    def make_labelled(rows: int, columns: int, noise: float) -> pl.DataFrame:
        table = make_numbers(rows, columns, 100)
        rule = (table[:, 0] > 50) & (table[:, 1] < 50)
        return table.with_columns(y=rule ^ pl.Series(random.random(rows) < noise))

    scored, test = {"target": "y"}, {"use": "significance", "shuffles": 999}
    runs: dict[str, tuple[str, pl.DataFrame, dict[str, Any]]] = {
        "closed itemsets": ("concepts", make_numbers(700, 38, 2) > 0, {}),
        "closed intervals": ("intervals", make_numbers(52, 6, 30), {}),
        "gradual patterns": (
            "gradual",
            make_numbers(600, 12, 1000),
            {"constraints.min_support": 4},
        ),
        "TriMax": ("trimax", make_numbers(10_000, 40, 100), {"search.theta": 4}),
        "branch and bound": ("exhaustive", make_labelled(3000, 10, 0.5), scored),
        "MCTS": ("mcts4dm", make_labelled(80_000, 12, 0.3), scored),
        "permutation test": (
            "beam",
            make_labelled(4000, 30, 0.2),
            scored | {"filters": ["top", test]},
        ),
    }
    study = partial(_time_experiment, make_labelled(5000, 12, 0.3))
    return {name: partial(_time_search, *run) for name, run in runs.items()} | {"experiment": study}


def _time_search(
    recipe: str, frame: pl.DataFrame, overrides: dict[str, Any], workers: int | str
) -> float:
    registry, overrides = patmine.Registry(), pin_support(recipe, overrides)
    loaded = load_recipe(recipe, frame, overrides | {"workers": workers}, registry)
    with start_run(loaded, registry, frame=frame) as running:
        return float(running.count_patterns().stats["search_seconds"])


def _time_experiment(frame: pl.DataFrame, workers: int | str) -> float:
    """Time eight MCTS runs, from reading the experiment file to writing the report."""
    with temporary_directory() as directory:
        frame.write_parquet(directory / "table.parquet")
        study = "{recipe: mcts4dm, datasets: {table: {data: table.parquet, target: y}}, seeds: 8}"
        (file := directory / "study.yaml").write_text(study)
        start_time = time.perf_counter()
        outcome = run_experiment(file, directory / "results", workers=workers)
        assert not outcome.failed
        return time.perf_counter() - start_time


def _iter_speedup_rows() -> Iterator[list[str]]:
    with contextlib.ExitStack() as stack:
        process_pool = stack.enter_context(ProcessPoolExecutor(2, get_context("spawn")))
        cluster = distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        )
        address = stack.enter_context(cluster).scheduler_address
        for name, job in _build_jobs().items():
            timings = [
                [*map(job, (1, 2, address)), sum(process_pool.map(job, [1, 1])) / 4]
                for _ in range(_REPEATS)
            ]
            serial_seconds, *others = np.min(timings, axis=0)
            yield [
                name,
                f"{serial_seconds:.2f}",
                *(f"{serial_seconds / seconds:.2f}x" for seconds in others),
            ]


def main() -> None:
    header = ["job", "one thread, s", "2 threads", "2 Dask workers", "2 separate runs"]
    print_table("Gain over one thread", header, _iter_speedup_rows())
