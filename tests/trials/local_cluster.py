"""A real Dask scheduler and workers as processes of their own, on the loopback interface only."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class LocalCluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def __enter__(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        try:
            wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        except BaseException:
            self.close()
            raise
        self.address = json.loads(file.read_text())["address"]
        return self

    def add_worker(self, code=ROOT):
        """One thread, importing motablate from the folder `code`."""
        options = "--nthreads", "1", "--no-nanny", "--local-directory", self.folder
        return self._start("worker", self.address, *options, cwd=code)

    def _start(self, *args, cwd=ROOT):
        command = [sys.executable, "-m", "dask", *args, *LOOPBACK]
        with (self.folder / "dask.log").open("a") as log:
            process = subprocess.Popen(command, cwd=cwd, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process
