"""Laws for executors."""

import functools

from patmine.runtime.executor import Executor
from patmine.testing.errors import NotClaimed, require
from patmine.testing.laws import law, report_exceptions
from patmine.testing.trial import Trial


@law(Executor)
def executors_run_calls(trial: Trial) -> None:
    """Given `workers`, each worker reads a shared value, and a call's exception is returned."""
    if trial.address is None:
        raise NotClaimed("pass workers=ADDRESS to connect the executor")
    with (
        report_exceptions(f"connect({trial.address!r})"),
        trial.component.connect(trial.address) as workers,
    ):
        require(workers.count >= 1, f"count is {workers.count!r}")
        expected = ["shared", 1]
        read_value = functools.partial(getattr, workers.share(expected), "value")
        for affinity in range(workers.count):
            actual = workers.submit_with_affinity(affinity, read_value).result()
            require(actual == expected, f"worker {affinity} reads {expected} as {actual!r}")
        error = workers.submit(divmod, 1, 0).exception()
        require(isinstance(error, ZeroDivisionError), f"divmod(1, 0) has the exception {error!r}")
