"""The client side of `Workers` on a Dask cluster."""

import contextlib
import functools
import io
import logging
import pickle
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from importlib import metadata
from typing import Any, ParamSpec, TypeVar

import cloudpickle
import distributed

from patmine import Component, InputError, Workers
from patmine.runtime import Deadline
from patmine_dask.worker import (
    SharedValuePlugin,
    describe_origins,
    get_release_event,
    restore_deadline,
    run_call,
)

P = ParamSpec("P")
T = TypeVar("T")

CONNECT_TIMEOUT_SECONDS = 10
WORKER_LOSS_TIMEOUT_SECONDS = 60  # Fail the run if the cluster has no worker for this long.
_POLL_INTERVAL_SECONDS = 0.05
_WORKER_CHECK_INTERVAL_SECONDS = 1
_CLIENT_LOGGERS = ("client", "core", "batched", "comm.tcp", "utils")


class Cluster(Workers):
    """The workers of the Dask scheduler at `address`."""

    is_remote = True

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise self._make_error(f"cannot be reached: {error}") from None
        self._remote_futures: dict[Future[Any], Any] = {}
        self._checked_classes: set[type[Component]] = set()
        self._broadcast_keys: set[str] = set()
        self._relayed_keys: dict[threading.Event, str] = {}
        self._closed = threading.Event()
        self._log_filters = contextlib.ExitStack()
        try:
            with self._detect_disconnection():
                self._suppress_client_logs()
                self._worker_by_affinity = dict(enumerate(self._list_worker_threads()))
        except BaseException:
            self.shutdown()
            raise
        self.count = len(self._worker_by_affinity)
        threading.Thread(target=self._monitor_cluster, daemon=True).start()

    @property
    def time_slice_seconds(self) -> float:
        return 0.4

    def _suppress_client_logs(self) -> None:
        """Drop this client's records until the shutdown. Its errors become one `InputError`."""
        client_thread_id = self._client.sync(_get_thread_id)

        def is_kept(record: logging.LogRecord) -> bool:
            return bool(record.thread != client_thread_id)

        for name in _CLIENT_LOGGERS:
            logger = logging.getLogger(f"distributed.{name}")
            logger.addFilter(is_kept)
            self._log_filters.callback(logger.removeFilter, is_kept)

    def _make_error(self, reason: str) -> InputError:
        return InputError(f"the cluster at {self._address} {reason}", key="workers")

    def _fail_all_calls(self, reason: str) -> InputError:
        failure = self.fail(self._make_error(reason))
        for future in list(self._remote_futures):
            with contextlib.suppress(InvalidStateError):
                future.set_exception(failure)
        return failure

    @contextlib.contextmanager
    def _detect_disconnection(self) -> Iterator[None]:
        if self.failure is not None:
            raise self.failure
        try:
            yield
        except Exception as error:
            is_closed = isinstance(error, distributed.comm.CommClosedError | CancelledError)
            if is_closed or self._client.status != "running":
                raise self._fail_all_calls("was lost") from None
            raise

    def _list_worker_threads(self) -> list[str]:
        """Return each worker's address, once for each of its threads."""
        try:
            self._client.wait_for_workers(1, CONNECT_TIMEOUT_SECONDS)
        except distributed.TimeoutError:
            raise self._make_error("has no worker") from None

        def get_version() -> str | None:  # pickled by value, so a worker without patmine runs it
            return next((d.version for d in metadata.distributions(name="patmine")), None)

        expected = get_version()
        for worker, version in self._client.run(get_version).items():
            if version != expected:
                actual = f"has patmine {version}" if version else "lacks patmine"
                reason = f"needs patmine {expected}, but its worker {worker} {actual}"
                raise self._make_error(reason)
        return [worker for worker, count in self._client.nthreads().items() for _ in range(count)]

    def require_plugins(self, components: Iterable[Component]) -> None:
        classes = list({type(component) for component in components} - self._checked_classes)
        if not classes:
            return
        names = [(cls.kind, cls.name, cls.__module__) for cls in classes]
        local_origins = describe_origins(names)
        with self._detect_disconnection():
            origins_by_worker = self._client.run(describe_origins, names)
        for worker, origins in origins_by_worker.items():
            for cls, expected, actual in zip(classes, local_origins, origins, strict=True):
                if expected not in {None, actual}:
                    raise InputError(
                        f"the {cls.kind} {cls.name!r} needs {expected}, but the worker {worker} "
                        + (f"has {actual}" if actual else "lacks it"),
                        key="workers",
                    )
        self._checked_classes.update(classes)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._submit_call(functools.partial(fn, *args, **kwargs), None)

    def submit_with_affinity(self, affinity: int, call: Callable[[], T]) -> Future[T]:
        return self._submit_call(call, affinity)

    def _submit_call(self, call: Callable[[], T], affinity: int | None) -> Future[T]:
        options = {}
        if affinity is not None:
            options = {"workers": [self._worker_by_affinity[affinity]], "allow_other_workers": True}
        future: Future[T] = Future()
        payload = self._serialize(call)
        # Dask warns of a large payload.
        with self._detect_disconnection(), warnings.catch_warnings(action="ignore"):
            remote_future = self._client.submit(run_call, payload, pure=False, **options)
        self._remote_futures[future] = remote_future
        future.add_done_callback(self._release_remote_future)
        remote_future.add_done_callback(functools.partial(self._copy_result, future, affinity))
        return future

    def _release_remote_future(self, future: Future[Any]) -> None:
        self._remote_futures.pop(future).release()

    def _copy_result(self, future: Future[Any], affinity: int | None, remote_future: Any) -> None:
        if future.done():
            return
        with contextlib.suppress(InvalidStateError):  # cancelled concurrently
            try:
                worker, payload = remote_future.result()
                if affinity is not None:
                    self._worker_by_affinity[affinity] = worker
                future.set_result(pickle.loads(payload))
            except distributed.KilledWorker:
                future.set_exception(self._make_error("lost each worker that ran one call"))
            except (CancelledError, distributed.comm.CommClosedError):
                if not future.done():
                    self._fail_all_calls("was lost")
            except Exception as error:
                future.set_exception(error)

    def _monitor_cluster(self) -> None:
        """Forward relayed events, and enforce `WORKER_LOSS_TIMEOUT_SECONDS`, which Dask lacks."""
        last_seen_time = last_check_time = time.monotonic()
        while not self._closed.wait(_POLL_INTERVAL_SECONDS):
            if self._client.status != "running":
                self._fail_all_calls("was lost")
                continue
            for event, key in list(self._relayed_keys.items()):
                if event.is_set():
                    self._release_value(key)
            if time.monotonic() - last_check_time < _WORKER_CHECK_INTERVAL_SECONDS:
                continue
            with contextlib.suppress(OSError, AttributeError, CancelledError, RuntimeError):
                if self._client.nthreads():
                    last_seen_time = time.monotonic()
            last_check_time = time.monotonic()
            if last_check_time - last_seen_time > WORKER_LOSS_TIMEOUT_SECONDS:
                self._fail_all_calls("has no worker left")

    def relay(self, event: threading.Event) -> Callable[[], threading.Event]:
        """Broadcast a placeholder value, whose release sets the workers' event."""
        if (key := self._relayed_keys.get(event)) is None:
            self.broadcast(key := f"patmine-{secrets.token_hex(8)}", None)
            self._relayed_keys[event] = key
        return functools.partial(get_release_event, key)

    def _serialize(self, value: object) -> bytes:
        with io.BytesIO() as stream:
            _Pickler(stream, self).dump(value)
            return stream.getvalue()

    def broadcast(self, key: str, value: object) -> None:
        plugin = SharedValuePlugin(key, self._serialize(value))
        self._broadcast_keys.add(key)  # first, since a signal may interrupt the registration
        with self._detect_disconnection():
            self._client.register_plugin(plugin, name=key)

    def _release_value(self, key: str) -> None:
        if key in self._broadcast_keys and self._client.status == "running":
            # The monitor thread may release the key, or the client may close, concurrently.
            with contextlib.suppress(OSError, KeyError, ValueError, AttributeError, CancelledError):
                self._client.unregister_worker_plugin(key)
        self._broadcast_keys.discard(key)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Cancel all calls, release all shared values and disconnect."""
        self._closed.set()
        for future in list(self._remote_futures):
            future.cancel()
        # Relayed events first, so that running calls stop before they lose their data.
        for key in [*self._relayed_keys.values(), *self._broadcast_keys]:
            self._release_value(key)
        with self._log_filters:
            self._client.close()
        super().shutdown()


async def _get_thread_id() -> int:
    return threading.get_ident()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Relays the cancellation event of each `Deadline`. Its clock is not transferred."""

    def __init__(self, stream: io.BytesIO, cluster: Cluster) -> None:
        super().__init__(stream)
        self._cluster = cluster

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Deadline):
            return restore_deadline, (self._cluster.relay(value.cancel_event),)
        return super().reducer_override(value)
