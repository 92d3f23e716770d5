"""Install patmine as a user would, and run it: each source, with and without the extra.

Usage: python .ci/installs.py [VERSION]...    By default, the oldest and newest supported.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.15")
RECIPE = "frequent-itemsets"  # quick to compile, and workers share it
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")


def run_command(*command: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900)
    if process.returncode != status:
        sys.exit(
            f"{process.args} ended with {process.returncode}\n{process.stdout}{process.stderr}"
        )
    return process


def find_interpreter(version: str) -> str:
    """Return uv's `--python` argument for `version`. uv downloads a missing version."""
    lookup = subprocess.run(["uv", "python", "find", "--system", version], capture_output=True)
    if lookup.returncode == 0 or not shutil.which("micromamba"):
        return version
    prefix = Path(f"python{version}").resolve()  # conda-forge also serves hosts without GitHub
    run_command(
        "micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", f"python={version}"
    )
    return str(prefix / "bin/python")


@contextlib.contextmanager
def run_in_background(*command: str) -> Iterator[None]:
    with Path("cluster.log").open("a") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            yield
        finally:
            process.terminate()


def wait_for_log(text: str, min_count: int) -> None:
    deadline = time.monotonic() + 120
    while (log := Path("cluster.log").read_text()).count(text) < min_count:
        if time.monotonic() > deadline:
            sys.exit(f"the cluster did not start\n{log}")
        time.sleep(0.1)


@contextlib.contextmanager
def start_cluster() -> Iterator[str]:
    """Run the commands of docs/workers.md on free ports, and yield the scheduler's address."""
    Path("cluster.log").write_text("")
    dask, scheduler_file = "user/bin/dask", Path("scheduler.json")
    scheduler_file.unlink(missing_ok=True)
    scheduler_options = ("--scheduler-file", str(scheduler_file))
    with (
        run_in_background(dask, "scheduler", "--port", "0", *scheduler_options, *LOOPBACK),
        run_in_background(
            dask, "worker", "--nworkers", "2", "--nthreads", "1", *scheduler_options, *LOOPBACK
        ),
    ):
        wait_for_log("Registered to", 2)
        yield json.loads(scheduler_file.read_text())["address"]


def run_recipe(*options: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    return run_command(
        "user/bin/patmine", "run", RECIPE, "--format", "csv", *options, status=status
    )


def check_install(python: str, source: str, extra: str) -> None:
    # The compile cache is keyed by content, so every install shares it.
    run_command("uv", "venv", "--clear", "--no-project", "--python", python, "user")
    run_command("uv", "pip", "install", "--python", "user", f"patmine{extra} @ {source}")
    serial_output = run_recipe().stdout
    assert "bread" in serial_output, serial_output
    run_recipe("--format", "html", "--output", "report.html")
    assert "view-findings" in Path("report.html").read_text(encoding="utf-8")
    if extra:
        with start_cluster() as address:
            assert run_recipe("--set", f"workers={address}").stdout == serial_output
    else:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            failure = run_recipe(
                "--set", f"workers=tcp://127.0.0.1:{listener.getsockname()[1]}", status=2
            )
        assert "[dask]" in failure.stderr, failure.stderr
        assert len(failure.stderr.splitlines()) == 1, failure.stderr


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        contextlib.chdir(temporary_directory),
    ):
        os.environ["PATMINE_CACHE_DIR"] = str(Path("cache").resolve())
        run_command("uv", "build", "--wheel", "--out-dir", temporary_directory, ROOT)
        (wheel,) = Path(temporary_directory).glob("*.whl")
        for version in sys.argv[1:] or PYTHONS:
            python = find_interpreter(version)
            for kind, source in {"wheel": wheel.as_uri(), "git": f"git+{ROOT.as_uri()}"}.items():
                for extra in ("", "[dask]"):
                    start = time.monotonic()
                    check_install(python, source, extra)
                    seconds = time.monotonic() - start
                    print(f"Python {version}, {kind}{extra}: {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
