"""A real Dask scheduler and worker processes, on this machine's loopback address only."""

import logging
import os
import subprocess
import sys
import time

import pytest


class LoopbackCluster:
    def __init__(self, **environment):
        self._environment = os.environ | environment
        self._workers = []

    def __enter__(self):
        distributed = pytest.importorskip("distributed")
        self._scheduler = distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        )
        self.address = self._scheduler.scheduler_address
        return self

    def __exit__(self, *_):
        while self._workers:
            self.kill_one_worker()
        self._scheduler.close()

    def restore_workers(self, workers=2):
        """Start worker processes until there are `workers`, and wait until they connect."""
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--nthreads=1", "--no-nanny"]
        while len(self._workers) < workers:
            process = subprocess.Popen(command, env=self._environment, stderr=subprocess.DEVNULL)
            self._workers.append(process)
        deadline = time.monotonic() + 120
        while len(self._scheduler.scheduler.workers) != workers:
            assert time.monotonic() < deadline, "the workers did not start"
            time.sleep(0.05)

    def kill_one_worker(self):
        process = self._workers.pop()
        process.kill()
        process.wait()
