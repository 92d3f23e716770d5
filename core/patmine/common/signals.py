"""Handlers for SIGINT, SIGTERM and SIGHUP. A host program's handler is never replaced."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator

import attrs

_TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]
# `timeout` and a closing terminal deliver one request twice: to the process and to its group.
_DUPLICATE_SIGNAL_SECONDS = 1.0


@attrs.define
class _TerminationState:
    cleanups: list[Callable[[], object]] = attrs.field(factory=list)
    cancel_events: list[threading.Event] = attrs.field(factory=list)
    scope_depth: int = 0
    pending_signal: int | None = None
    signal_time: float = 0.0


_state = _TerminationState()


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def cancel_on_interrupt(cancel_event: threading.Event) -> Iterator[None]:
    """Make the first SIGINT set `cancel_event`. A second one raises `KeyboardInterrupt`."""
    if not _is_main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def handle_interrupt(*_: object) -> None:
        if cancel_event.is_set():
            raise KeyboardInterrupt
        cancel_event.set()

    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def handle_termination(
    *, cancel_event: threading.Event | None = None, cleanup: Callable[[], object] | None = None
) -> Iterator[None]:
    """Control how SIGTERM and SIGHUP end the process within this block. Blocks may be nested.

    If an active block has a `cancel_event`, the signal sets it, and ends the process when the
    outermost block exits. Otherwise it calls each active `cleanup` and ends the process at once.
    """
    state = _state
    with contextlib.ExitStack() as stack:
        if _is_main_thread():
            state.scope_depth += 1
            stack.callback(_exit_scope, state)
            if cancel_event is not None:
                state.cancel_events.append(cancel_event)
                stack.callback(state.cancel_events.remove, cancel_event)
                if state.pending_signal is not None:
                    cancel_event.set()
            # A Python handler waits for native code to return, so install one only if needed.
            if cancel_event is not None or cleanup is not None:
                _replace_handlers(signal.SIG_DFL, _handle_termination_signal)
        if cleanup is not None:
            state.cleanups.append(cleanup)
            stack.callback(state.cleanups.remove, cleanup)
        yield


def _exit_scope(state: _TerminationState) -> None:
    state.scope_depth -= 1
    if not state.scope_depth:
        _replace_handlers(_handle_termination_signal, signal.SIG_DFL)
        if state.pending_signal is not None:
            _clean_up_and_exit(state.pending_signal)


def _replace_handlers(
    expected_handler: object, new_handler: signal.Handlers | Callable[[int, object], None]
) -> None:
    for signal_number in _TERMINATION_SIGNALS:
        if signal.getsignal(signal_number) is expected_handler:
            signal.signal(signal_number, new_handler)


def _handle_termination_signal(signal_number: int, _frame: object) -> None:
    """Never raises, because a callback from compiled code may discard an exception."""
    if _state.pending_signal is None and _state.cancel_events:
        _state.pending_signal, _state.signal_time = signal_number, time.monotonic()
        for cancel_event in _state.cancel_events:
            cancel_event.set()
    elif (
        _state.pending_signal is None
        or time.monotonic() - _state.signal_time > _DUPLICATE_SIGNAL_SECONDS
    ):
        _clean_up_and_exit(signal_number)


def _clean_up_and_exit(signal_number: int) -> None:
    for cleanup in _state.cleanups[::-1]:
        with contextlib.suppress(Exception):
            cleanup()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
    os._exit(128 + signal_number)  # the default action does not apply to PID 1 in a container


def _reset_after_fork() -> None:
    """Keep a child from cancelling its parent's run, or deleting its parent's files."""
    global _state
    _state = _TerminationState()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
