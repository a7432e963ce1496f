import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The real data beside the checkout. Without it a test skips, and under CI it fails."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return folder


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def motablate(capsys):
    """Run a command in this process, as the shell would."""

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run
