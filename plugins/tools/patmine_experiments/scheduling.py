"""Submits cells to a backend, and records each run's outcome."""

import contextlib
import threading
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait

from patmine import Workers
from patmine_experiments.backends import Backend, LocalBackend, RemoteBackend, RunOutcome
from patmine_experiments.execution import Job, RunFailure, SerializedRun
from patmine_experiments.grid import Cell
from patmine_experiments.progress import Progress
from patmine_experiments.sources import DatasetCache
from patmine_experiments.store import ExperimentStore

_POLL_INTERVAL_SECONDS = 0.1


class Scheduler:
    """Setting `cancel_event` drops the unfinished runs and raises `KeyboardInterrupt`."""

    def __init__(
        self,
        store: ExperimentStore,
        sources: DatasetCache,
        workers: Workers,
        progress: Progress,
        cancel_event: threading.Event,
    ) -> None:
        self._store, self._sources, self._workers = store, sources, workers
        self._progress, self._cancel_event = progress, cancel_event
        self._pending: dict[Future[RunOutcome], tuple[str, Cell]] = {}

    def run(self, cells: Mapping[str, Cell]) -> None:
        """Run the `cells`, which are mapped by their keys in the store."""
        keys = {id(cell): key for key, cell in cells.items()}
        backend = self._create_backend(len(cells))
        with contextlib.closing(backend), contextlib.closing(self._progress):
            for group in self._sources.group_by_dataset(list(cells.values())):
                source = self._sources.get_dataset(group[0])
                for cell in group:
                    self._progress.report_start(cell)
                    key, job = keys[id(cell)], Job(cell.loaded, cell.subsample, cell.count)
                    self._pending[backend.submit(job, source, key, cell.get_labels())] = key, cell
                    self._wait_for_runs(max_pending=backend.max_pending - 1)
            self._wait_for_runs(max_pending=0)

    def _create_backend(self, cell_count: int) -> Backend:
        if self._workers.is_remote:
            return RemoteBackend(self._workers, self._sources.read_file)
        return LocalBackend(max(1, min(self._workers.count, cell_count)), self._store)

    def _wait_for_runs(self, max_pending: int) -> None:
        while len(self._pending) > max_pending:
            done = wait(self._pending, _POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done
            if self._cancel_event.is_set():
                raise KeyboardInterrupt
            # Successful runs first, since an exception may end the experiment.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                self._record_outcome(*self._pending.pop(future), future)

    def _record_outcome(self, key: str, cell: Cell, future: Future[RunOutcome]) -> None:
        error = future.exception()
        if self._workers.is_remote and error is not None and error is not self._workers.failure:
            outcome: RunOutcome = RunFailure.from_exception(error)  # it crashed its workers
        else:
            outcome = future.result()  # a lost cluster or a full disk leaves the run pending
        if isinstance(outcome, RunFailure):
            self._store.write_failure(key, cell.get_labels(), outcome)
        elif isinstance(outcome, SerializedRun):
            self._store.write_run(key, outcome)
        self._progress.report_end(cell, outcome if isinstance(outcome, RunFailure) else None)
