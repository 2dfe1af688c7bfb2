import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hebbit.lab.cli.main import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(params=["icarus", "verilator"])
def sim(request):
    return request.param


@pytest.fixture
def recordings():
    """Files written by other people's software. They keep their owners' licences, so they are not in the project."""
    folder = ROOT.parent / "shared" / "spikes"
    if not folder.is_dir():
        pytest.skip("the outside recordings are not here")
    return folder


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def hebbit(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(line, *more):
        status = run([*line.split(), *map(str, more)])
        return Finished(status, *capsys.readouterr())

    return command


@pytest.fixture
def refused(hebbit):
    """Runs a command line that must end in status 2 and a message alone, and gives that message."""

    def command(line, *more):
        done = hebbit(line, *more)
        assert (done.status, done.out) == (2, "")
        assert done.err.startswith("hebbit: ")
        return done.err

    return command
