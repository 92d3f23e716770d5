"""The code that runs on a Dask worker. Calls and values arrive as pickled bytes."""

import functools
import importlib.util
import pickle
import sys
import threading
from collections.abc import Callable
from typing import Any

import cloudpickle
import distributed

from patmine import InputError, Registry
from patmine.runtime import Deadline, SharedValue

_release_events: dict[str, threading.Event] = {}  # set when the value with this key is released


class SharedValuePlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Stores one shared value. The scheduler sends it to each worker, including later ones."""

    def __init__(self, key: str, payload: bytes) -> None:
        self.key, self.payload = key, payload

    def setup(self, worker: object) -> None:
        lock = threading.Lock()
        deserialize_once = functools.cache(lambda: _deserialize(self.payload))

        def load_value() -> Any:
            with lock:
                return deserialize_once()

        SharedValue.loaders[self.key] = load_value
        _release_events.setdefault(self.key, threading.Event())

    def teardown(self, worker: object) -> None:
        SharedValue.loaders.pop(self.key, None)
        _release_events.pop(self.key, threading.Event()).set()


def get_release_event(key: str) -> threading.Event:
    """Return the event that is set once the value with this `key` is released."""
    already_released = threading.Event()
    already_released.set()
    return _release_events.get(key, already_released)


def restore_deadline(get_cancel_event: Callable[[], threading.Event]) -> Deadline:
    return Deadline(cancel_event=get_cancel_event())


def run_call(payload: bytes) -> tuple[str, bytes]:
    """Return this worker's address, and the pickled result of the pickled call."""
    return distributed.get_worker().address, cloudpickle.dumps(_deserialize(payload)())


def _deserialize(payload: bytes) -> Any:
    try:
        return pickle.loads(payload)
    except ModuleNotFoundError as error:
        worker = distributed.get_worker().address
        raise InputError(f"the worker {worker} lacks {error.name}", key="workers") from None


def describe_origins(components: list[tuple[str, str, str]]) -> list[str | None]:
    """Return the plugin or module that provides each (kind, name, module) in this process.

    None means that it is not importable; a component of `__main__` is pickled by value.
    """
    registry = Registry()
    packages = registry.get_packages()

    def describe_origin(kind: str, name: str, module: str) -> str | None:
        for entry in registry.get_entries(kind):
            if entry.name == name and entry.plugin in packages:
                return f"the plugin {entry.plugin!r} of {' '.join(packages[entry.plugin])}"
        package = module.partition(".")[0]
        if package != "__main__" and (package in sys.modules or importlib.util.find_spec(package)):
            return f"the module {package}"
        return None

    return [describe_origin(*component) for component in components]
