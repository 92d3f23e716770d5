"""Runs a classifier in a thread, since one call may exceed the deadline and ignores SIGINT."""

import math
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait

import numpy as np
from numpy.typing import NDArray

from patmine.runtime import Deadline

Votes = NDArray[np.float64]
_POLL_INTERVAL_SECONDS = 0.1


def sum_until_deadline(
    vote_batches: Iterator[Votes], deadline: Deadline, time_fraction: float
) -> tuple[Votes | None, bool]:
    """Sum the `vote_batches` computed in about `time_fraction` of the remaining time.

    Return the sum, or None if no batch finished, and True if every batch was included.
    """
    total, remaining_seconds = None, deadline.get_remaining_seconds()
    reserved_seconds = (
        (1 - time_fraction) * remaining_seconds if remaining_seconds < math.inf else 0
    )
    while deadline.get_remaining_seconds() > (0 if total is None else reserved_seconds):
        future: Future[Votes | None] = Future()
        # An executor's thread would block the exit of the process.
        threading.Thread(
            target=_compute_next_batch, args=(vote_batches, future), daemon=True
        ).start()
        while deadline.get_remaining_seconds() and not future.done():
            wait([future], min(deadline.get_remaining_seconds(), _POLL_INTERVAL_SECONDS))
        if not future.done():
            break
        if (votes := future.result()) is None:
            return total, True
        total = votes if total is None else np.add(total, votes, out=total)
    return total, False


def _compute_next_batch(vote_batches: Iterator[Votes], future: "Future[Votes | None]") -> None:
    try:
        future.set_result(next(vote_batches, None))
    except Exception as error:
        future.set_exception(error)
