"""A virtual environment with only patmine's wheel and pytest, created once per test process."""

import functools
import os
import shutil
import subprocess
import sys

import pytest

from support.paths import REPOSITORY_ROOT

ENVIRONMENT_DIRECTORY = (
    REPOSITORY_ROOT / ".environment_cache" / os.environ.get("PYTEST_XDIST_WORKER", "main")
)


def run_in_environment(*command, cwd=ENVIRONMENT_DIRECTORY, check=True):
    """Run `command` with the environment activated. If `check`, assert that it succeeds."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "PYTHONPATH"))}
    path = f"{ENVIRONMENT_DIRECTORY / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    variables = inherited | {"VIRTUAL_ENV": str(ENVIRONMENT_DIRECTORY / "venv"), "PATH": path}
    process = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert not (check and process.returncode), f"{command}\n{process.stdout}\n{process.stderr}"
    return process


def install_packages(*requirements):
    run_in_environment("uv", "pip", "install", "--quiet", "--no-compile-bytecode", *requirements)


@functools.cache
def create_environment():
    if not shutil.which("uv"):
        pytest.skip("install uv to test plugins in a clean environment")
    shutil.rmtree(ENVIRONMENT_DIRECTORY, ignore_errors=True)
    ENVIRONMENT_DIRECTORY.mkdir(parents=True)
    # Hides the checkout's options, which need pytest-xdist.
    (ENVIRONMENT_DIRECTORY / "pytest.ini").touch()
    run_in_environment(
        "uv", "build", "--quiet", "--wheel", "--out-dir", ENVIRONMENT_DIRECTORY, REPOSITORY_ROOT
    )
    run_in_environment("uv", "venv", "--quiet", "--no-project", "--python", sys.executable, "venv")
    install_packages(*ENVIRONMENT_DIRECTORY.glob("*.whl"), "pytest")
