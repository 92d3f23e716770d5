"""Runs an experiment: validates its grid, executes the missing runs and writes the report."""

import contextlib
import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from patmine import InputError, Registry
from patmine.common import format_unknown_name, handle_termination, logger
from patmine.recipe import RecipeNode, build_node, parse_overrides, structure_node
from patmine.runtime import check_address, open_workers, validate_workers
from patmine_experiments.config import ExperimentConfig, read_config
from patmine_experiments.grid import Cell, expand_grid
from patmine_experiments.outcome import Outcome, format_run_count, iter_table_files, load_experiment
from patmine_experiments.progress import Progress, deduplicate_logs
from patmine_experiments.report import render_report
from patmine_experiments.scheduling import Scheduler
from patmine_experiments.sources import DatasetCache, hash_json
from patmine_experiments.store import ExperimentStore

PathLike = str | os.PathLike[str]
Overrides = Mapping[str, Any] | Sequence[str]

_CHECKSUM_LABELS = {"data": "data", "recipe": "recipe", "versions": "version of its code"}


def run_experiment(
    file: PathLike, output: PathLike | None = None, *, progress: bool = False, **options: Any
) -> Outcome:
    """Execute the runs of `file` that are not stored in `output`. `options` go to `Experiment`.

    A failed run is recorded, and counted in `Outcome.failed`. Bad input raises `InputError` before
    the first run. Ctrl-C writes the tables of the finished runs and raises `KeyboardInterrupt`.
    """
    return Experiment(file, output, **options).run(progress=progress)


class Experiment:
    """A validated grid and its data. The constructor writes nothing.

    `file` is a path or a built-in experiment's name. The keywords are the command's options.
    """

    def __init__(
        self,
        file: PathLike,
        output: PathLike | None = None,
        *,
        quick: bool = False,
        data_dir: PathLike | None = None,
        overrides: Overrides = (),
        only: Sequence[str] = (),
        workers: int | str | None = None,
        plugins: Iterable[object] | Registry = (),
    ) -> None:
        self._registry = registry = plugins if isinstance(plugins, Registry) else Registry(plugins)
        data = None if data_dir is None else Path(data_dir).expanduser()
        self._config = config = read_config(file, registry, quick=quick, data_dir=data)
        self._workers = _parse_workers(config, workers, registry)
        default_output = f"{config.name}-quick-results" if quick else f"{config.name}-results"
        self._store = ExperimentStore(
            Path(default_output if output is None else output).expanduser()
        )
        with self._wrap_os_errors():
            self._store.check_ownership(config.name, quick=quick)
        final_overrides = tuple(parse_overrides(overrides))
        cells = expand_grid(config, final_overrides, only, registry)
        _check_report_axes(config, cells, is_full_grid=not (quick or only or final_overrides))
        with deduplicate_logs():
            self._sources = DatasetCache(cells, registry)
        self._entries, self._cells = [], dict[str, Cell]()
        for cell in cells:
            checksums = self._sources.get_checksums(cell)
            key = hash_json([checksums, cell.seed])[:20]
            self._entries.append({"key": key, **cell.get_labels(), "checksums": checksums})
            self._cells.setdefault(key, cell)

    def __str__(self) -> str:
        return self._format_plan(self._find_missing_cells())

    def run(self, *, progress: bool = False) -> Outcome:
        config, store, cancel_event = self._config, self._store, threading.Event()
        with (
            handle_termination(cancel_event=cancel_event),
            self._wrap_os_errors(),
            store.acquire_lock(),
            deduplicate_logs(),
        ):
            old_index = store.check_ownership(config.name, quick=config.quick)
            missing = self._find_missing_cells()
            logger.info("%s", self._format_plan(missing))
            for cause, count in self._count_rerun_causes(old_index, missing).items():
                logger.warning(
                    "%s repeated for a changed %s; the old results are kept",
                    format_run_count(count),
                    cause,
                )
            tracker = Progress(len(missing), enabled=progress)
            with open_workers(self._workers if missing else 1, self._registry) as workers:
                for cell in missing.values():
                    workers.require_plugins(
                        component for _, component in cell.loaded.recipe.iter_components()
                    )
                index = {name: getattr(config, name) for name in ("name", "title", "description")}
                index |= {"quick": config.quick, "report": attrs.asdict(config.report_options)}
                store.write_index(index | {"runs": self._entries})
                if old_index is not None and missing and old_index.get("runs") != self._entries:
                    self._write_outputs()  # Otherwise SIGKILL would leave the old tables.
                try:
                    with contextlib.redirect_stdout(sys.stderr):  # stdout is for the summary
                        Scheduler(store, self._sources, workers, tracker, cancel_event).run(missing)
                finally:
                    outcome = self._write_outputs()
        return attrs.evolve(outcome, ran=tracker.finished_count)

    def _find_missing_cells(self) -> dict[str, Cell]:
        return {
            key: cell for key, cell in self._cells.items() if self._store.read_summary(key) is None
        }

    def _format_plan(self, missing: Mapping[str, Cell]) -> str:
        parts = [f"{len(missing):,} to do", f"{len(self._cells) - len(missing):,} already stored"]
        if duplicate_count := len(self._entries) - len(self._cells):
            parts.append(f"{duplicate_count:,} the same as another")
        return f"{format_run_count(len(self._entries))} in {self._store.path}: {', '.join(parts)}"

    def _count_rerun_causes(
        self, old_index: Mapping[str, Any] | None, missing: Iterable[str]
    ) -> Counter[str]:
        """Count by cause the `missing` runs that `old_index` stores under the same labels."""

        def format_labels(entry: Mapping[str, Any]) -> str:
            return json.dumps([entry[name] for name in ("dataset", "variant", "axes", "seed")])

        stored_keys, causes = self._store.list_keys(), dict[str, str]()
        with contextlib.suppress(KeyError, TypeError):  # a damaged index is about to be replaced
            old_entries = {
                format_labels(e): e for e in (old_index or {})["runs"] if e["key"] in stored_keys
            }
            for entry in self._entries:
                if entry["key"] in missing and (old := old_entries.get(format_labels(entry))):
                    new_checksums, old_checksums = entry["checksums"], old["checksums"]
                    if changed := [
                        label
                        for k, label in _CHECKSUM_LABELS.items()
                        if new_checksums[k] != old_checksums[k]
                    ]:
                        causes[entry["key"]] = " and ".join(changed)
        return Counter(causes.values())

    def _write_outputs(self) -> Outcome:
        outcome = load_experiment(self._store.path)
        for name, content in (
            *iter_table_files(outcome),
            ("report.html", render_report(outcome).encode()),
        ):
            self._store.write_file(name, [content])
        return outcome

    @contextlib.contextmanager
    def _wrap_os_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            path = error.filename or self._store.path
            raise InputError(f"cannot use {path}: {error.strerror or error}") from None


def _parse_workers(
    config: ExperimentConfig, requested: int | str | None, registry: Registry
) -> int | str:
    node: RecipeNode | None = config.workers if requested is None else build_node(requested, "")
    if node is None or node.value is None:
        return 1
    workers: int | str = structure_node(node, int | str, "workers", registry)
    try:
        validate_workers(None, None, workers)
        if requested is None and isinstance(workers, str):
            check_address(workers, registry, "--workers ")
    except ValueError as error:
        raise node.make_error(str(error), "workers") from None
    return workers


def _check_report_axes(
    config: ExperimentConfig, cells: Sequence[Cell], *, is_full_grid: bool
) -> None:
    axes = {key for cell in cells for key in cell.axes}
    for key in config.report_options.x or ():
        if is_full_grid and key not in axes:
            raise config.common.node.make_error(format_unknown_name("axis", key, axes), "report.x")
