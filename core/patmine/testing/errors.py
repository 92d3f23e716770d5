"""The exceptions with which a law fails or is skipped."""

import unittest
from collections.abc import Callable


class UntestedError(AssertionError):
    """The data or the other components gave the law no test case. This counts as a failure."""


class NotClaimed(unittest.SkipTest):
    """The component does not claim the property that the law tests. Pytest skips the case."""


def require(condition: object, counterexample: str | Callable[[], str]) -> None:
    """Raise `AssertionError` unless `condition` is true, even under `python -O`.

    `counterexample` is the message, or a function that builds it if that is expensive.
    """
    if not condition:
        raise AssertionError(counterexample() if callable(counterexample) else counterexample)
