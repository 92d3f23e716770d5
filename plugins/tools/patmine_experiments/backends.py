"""Execution backends for an experiment's runs: child processes, or remote workers."""

import functools
import queue
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from patmine import Workers
from patmine.runner import LoadedDataset
from patmine.runtime import SharedValue
from patmine_experiments.execution import Job, RunFailure, SerializedRun, serialize_run
from patmine_experiments.memory_budget import PartialBudgetExhaustedError, SharedExclusiveLock
from patmine_experiments.sources import list_auxiliary_files
from patmine_experiments.store import ExperimentStore
from patmine_experiments.worker_process import (
    NotTransferableError,
    ProcessCrashedError,
    WorkerProcess,
)

RunOutcome = SerializedRun | RunFailure | None
"""None means that the run is already stored."""

_PENDING_RUNS_PER_REMOTE_WORKER = 2  # hides the network's latency

_remote_memory_lock = SharedExclusiveLock()  # shared by the threads of one remote worker


class Backend(ABC):
    max_pending: int

    @abstractmethod
    def submit(
        self, job: Job, source: LoadedDataset, key: str, labels: Mapping[str, Any]
    ) -> Future[RunOutcome]:
        """Start `job` on `source`. `key` and `labels` identify it in the store."""

    @abstractmethod
    def close(self) -> None:
        """Cancel the unfinished runs."""


class LocalBackend(Backend):
    """Runs `process_count` jobs at a time, each in a child process that stores its result."""

    def __init__(self, process_count: int, store: ExperimentStore) -> None:
        self.max_pending, self._store = process_count, store
        self._threads = ThreadPoolExecutor(process_count, "patmine")
        self._memory_lock, self._cancel_event = SharedExclusiveLock(), threading.Event()
        self._processes = [WorkerProcess() for _ in range(process_count)]
        self._idle_processes = queue.LifoQueue[WorkerProcess]()
        for process in self._processes:
            self._idle_processes.put(process)

    def submit(
        self, job: Job, source: LoadedDataset, key: str, labels: Mapping[str, Any]
    ) -> Future[RunOutcome]:
        call = functools.partial(_run_and_store, job, self._store, key, labels)
        budget_bytes = job.loaded.recipe.budget.memory_bytes or 0
        return self._threads.submit(self._run, call, source, budget_bytes)

    def _run(
        self, call: Callable[..., RunOutcome], source: LoadedDataset, budget_bytes: float
    ) -> RunOutcome:
        process = self._idle_processes.get()

        def run_attempt(used_bytes: int | None) -> RunOutcome:
            # A child cannot measure the others, so each gets an equal part of the budget.
            reserved_bytes = budget_bytes * (1 - 1 / self.max_pending)
            attempt = functools.partial(call, None if used_bytes is None else reserved_bytes)
            try:
                return process.call(attempt, source)
            except NotTransferableError:  # such as a notebook's class that holds a lock
                return attempt(source, self._cancel_event)

        try:
            if self.max_pending == 1:
                return run_attempt(None)
            return self._memory_lock.run_with_retry(run_attempt)
        except ProcessCrashedError as error:
            return RunFailure(str(error), "")
        finally:
            self._idle_processes.put(process)

    def close(self) -> None:
        self._cancel_event.set()
        for process in self._processes:
            process.kill()
        self._threads.shutdown()
        for process in self._processes:
            process.close()
        self._store.delete_temporary_files()


class RemoteBackend(Backend):
    """Sends jobs, with their data and files, to `workers`. `read_file` must cache its results."""

    def __init__(self, workers: Workers, read_file: Callable[[Path], bytes]) -> None:
        self.max_pending = workers.count * _PENDING_RUNS_PER_REMOTE_WORKER
        self._workers, self._read_file, self._cancel_event = workers, read_file, threading.Event()

    def submit(
        self, job: Job, source: LoadedDataset, key: str, labels: Mapping[str, Any]
    ) -> Future[RunOutcome]:
        workers = self._workers
        paths = list_auxiliary_files(job.loaded.recipe)
        files = {path: workers.share(self._read_file(path)) for path in paths}
        get_cancel_event = workers.relay(self._cancel_event)
        shared_source = workers.share(source)
        return workers.submit(_run_remotely, job, shared_source, files, labels, get_cancel_event)

    def close(self) -> None:
        self._cancel_event.set()
        self._workers.shutdown(cancel_futures=True)


def _run_and_serialize(
    job: Job,
    labels: Mapping[str, Any],
    reserved_bytes: float | None,
    source: LoadedDataset,
    cancel_event: threading.Event | None,
) -> SerializedRun:
    if reserved_bytes is None:
        return serialize_run(job.run(source, cancel_event), labels)
    return serialize_run(job.run_with_partial_budget(source, reserved_bytes, cancel_event), labels)


def _run_and_store(
    job: Job,
    store: ExperimentStore,
    key: str,
    labels: Mapping[str, Any],
    reserved_bytes: float | None,
    source: LoadedDataset,
    cancel_event: threading.Event | None = None,
) -> RunOutcome:
    """Stream the result to `store`. An `OSError` from `store` propagates, and fails no run."""
    try:
        run = _run_and_serialize(job, labels, reserved_bytes, source, cancel_event)
    except PartialBudgetExhaustedError:
        raise
    except Exception as error:
        return RunFailure.from_exception(error)
    try:
        store.write_run(key, run)
    except OSError:
        raise
    except Exception as error:  # the patterns are described while they are written
        return RunFailure.from_exception(error)
    return None


def _run_remotely(
    job: Job,
    source: SharedValue[LoadedDataset],
    files: Mapping[Path, SharedValue[bytes]],
    labels: Mapping[str, Any],
    get_cancel_event: Callable[[], threading.Event],
) -> RunOutcome:
    with tempfile.TemporaryDirectory() as directory:
        copies = {path: Path(directory, f"{index}-{path.name}") for index, path in enumerate(files)}
        local_job = attrs.evolve(job, path_copies=copies)

        def run_attempt(used_bytes: int | None) -> SerializedRun:
            run = _run_and_serialize(local_job, labels, used_bytes, dataset, get_cancel_event())
            return run._replace(chunks=[b"".join(run.chunks)])

        try:
            dataset = source.value  # unpickle it before memory is measured
            for path, copy in copies.items():
                copy.write_bytes(files[path].value)
            return _remote_memory_lock.run_with_retry(run_attempt)
        except KeyboardInterrupt:  # Dask would shut the worker down
            raise CancelledError from None
        except Exception as error:
            return RunFailure.from_exception(error)
