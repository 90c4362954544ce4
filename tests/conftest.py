import os
from pathlib import Path
from unittest import mock

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    return Path(__file__).with_name("data")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def _restore_environment():
    """The command line sets variables such as MPLBACKEND, which later kernels would inherit."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder, and return its status, output and errors."""
    from linkcorr.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return run
