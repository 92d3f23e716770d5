import os
import signal
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from patmine.cli import main
from support.loopback_cluster import LoopbackCluster
from support.paths import REPOSITORY_ROOT

Outcome = namedtuple("Outcome", "status out err")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


_SLOW_DIRECTORIES = [REPOSITORY_ROOT / "tests" / name for name in ("integration", "robustness")]


@pytest.hookimpl(tryfirst=True)  # Before `-m` deselects.
def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in item.fixturenames or any(map(item.path.is_relative_to, _SLOW_DIRECTORIES)):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def reference_data():
    """Return the directory of the reference datasets, which may not be redistributed."""
    directory = os.environ.get("PATMINE_REFERENCE_DATA")
    if not directory:
        pytest.skip("set PATMINE_REFERENCE_DATA to the directory of reference data sets")
    return Path(directory)


@pytest.fixture(scope="session")
def _cluster():
    with LoopbackCluster() as loopback_cluster:
        yield loopback_cluster


@pytest.fixture
def cluster(_cluster):
    """Return a Dask scheduler with two worker processes."""
    _cluster.restore_workers()
    return _cluster


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Return a function that runs the command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return Outcome(status, *capfd.readouterr())

    return run_command
