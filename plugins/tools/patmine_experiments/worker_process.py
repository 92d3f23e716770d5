"""A child process that runs calls on a dataset, so that a crash fails only one run.

The standard executors do not fit: `fork` deadlocks Polars, `spawn` runs the user's script again,
and one crash fails every pending call of a pool.
"""

import contextlib
import functools
import logging
import logging.handlers
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import types
from collections.abc import Callable
from typing import IO, Any, TypeVar

import cloudpickle

from patmine.common import logger
from patmine.runner import LoadedDataset

T = TypeVar("T")


class ProcessCrashedError(Exception):
    """The child process ended during a call."""


class NotTransferableError(Exception):
    """The call cannot be pickled here, or unpickled in the child process."""

    missing_module: str | None = None


class WorkerProcess:
    """Runs one call at a time. The child starts at the first call, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._sent_source: LoadedDataset | None = None
        self._lock = threading.Lock()
        self._is_killed = False

    def call(self, function: Callable[[LoadedDataset], T], source: LoadedDataset) -> T:
        """Return `function(source)` from the child, or raise its exception.

        The child keeps the last `source`, and its log records reach this process's logger.
        """
        try:
            return self._send_call(function, source)
        except NotTransferableError as error:
            if (module := sys.modules.get(error.missing_module or "")) is None:
                raise
        # A module that was loaded from a path is not importable by its name.
        cloudpickle.register_pickle_by_value(module)
        return self._send_call(function, source)

    def _send_call(self, function: Callable[[LoadedDataset], T], source: LoadedDataset) -> T:
        try:
            payload = cloudpickle.dumps((function, None if source is self._sent_source else source))
        except Exception as error:
            raise NotTransferableError from error
        process = self._ensure_started()
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            _send(process.stdin, payload)
            while isinstance(reply := pickle.load(process.stdout), logging.LogRecord):
                if logger.isEnabledFor(reply.levelno):
                    logger.handle(reply)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise ProcessCrashedError(_describe_exit(process.returncode)) from None
        if not isinstance(reply, NotTransferableError):
            self._sent_source = source
        if isinstance(reply, Exception):
            raise reply
        value: T = reply
        return value

    def _ensure_started(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_killed:
                raise KeyboardInterrupt
            if self._process is None:
                search_path = os.pathsep.join(map(os.path.abspath, sys.path))
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve_calls()"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": search_path},
                    start_new_session=True,  # only the parent handles the terminal's signals
                )
            return self._process

    def kill(self) -> None:
        """End the current call and reject later ones. Any thread may call it."""
        with self._lock:
            self._is_killed = True
            if self._process is not None:
                self._process.kill()

    def close(self) -> None:
        """Close the pipes, which ends the child, and wait for it."""
        if self._process is not None:
            with contextlib.suppress(OSError):
                self._process.communicate()
            self._process.wait()
        with self._lock:
            self._process = self._sent_source = None


def _describe_exit(return_code: int) -> str:
    if return_code >= 0:
        return f"the run's process exited with status {return_code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"the run's process was ended by the signal {names.get(-return_code, -return_code)}"


_send_lock = threading.Lock()


def _send(stream: IO[bytes], message: object) -> None:
    with _send_lock:
        stream.write(pickle.dumps(message))
        stream.flush()


def serve_calls() -> None:
    """Run the child's loop: requests arrive on standard input, replies leave on standard output."""
    request_stream, reply_stream = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a plugin's print must not corrupt the replies
    sys.stdout = sys.stderr
    send_reply = functools.partial(_send, reply_stream)
    log_queue: Any = types.SimpleNamespace(put_nowait=send_reply)
    logger.addHandler(logging.handlers.QueueHandler(log_queue))
    logger.setLevel(logging.DEBUG)
    requests = queue.SimpleQueue[bytes]()
    threading.Thread(target=_read_requests, args=(request_stream, requests), daemon=True).start()
    source = None
    while True:
        try:
            function, new_source = pickle.loads(requests.get())
        except Exception as error:
            reply = NotTransferableError()
            reply.missing_module = error.name if isinstance(error, ModuleNotFoundError) else None
            send_reply(reply)
            continue
        source = new_source or source
        try:
            send_reply(function(source))
        except Exception as error:
            send_reply(error)


def _read_requests(stream: IO[bytes], requests: "queue.SimpleQueue[bytes]") -> None:
    """Exit when `stream` closes, so that the child never outlives a killed parent."""
    try:
        while True:
            requests.put(pickle.load(stream))
    finally:
        os._exit(0)
