import contextlib

import pytest


@pytest.fixture(scope="module")
def module_directory(tmp_path_factory):
    """Run a module's tests in one directory, since `tmp_path` is slow for thousands of cases."""
    with contextlib.chdir(tmp_path_factory.mktemp("cases")):
        yield
