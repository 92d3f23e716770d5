"""Runs the command line in a child process, under resource limits."""

import os
import resource
import subprocess
import sys

PATMINE = [sys.executable, "-m", "patmine"]


def start_process(*arguments, program=PATMINE, limits=None, environment=None, **options):
    def apply_limits():
        for name, limit in (limits or {}).items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    # A .pyc file truncated by a limit would break other runs.
    variables = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": ""} | (environment or {})
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.Popen(
        [*program, *map(str, arguments)], env=env, preexec_fn=apply_limits, **options
    )


def wait_for_process(process):
    """Return the exit status, stdout, and the lines of stderr except the compilation message."""
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    lines = [line for line in (err or "").splitlines() if "compiling;" not in line]
    return process.returncode, out, lines
