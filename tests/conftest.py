import os

import pytest
from hypothesis import settings

from sava.wiring.assembly import discover
from tests.support.installation import LOOPBACK, Installation
from tests.support.postgres import Postgres

os.environ.update(LOOPBACK)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def registry():
    return discover()


@pytest.fixture
def sava(tmp_path):
    """A fresh installation on the twin."""
    with Installation(tmp_path / "home").running() as installation:
        yield installation


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One installation on the twin for all of a file's tests."""
    with Installation(tmp_path_factory.mktemp("home")).running() as installation:
        yield installation


@pytest.fixture(scope="session")
def postgres():
    with Postgres().running() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def on_each_database(request, tmp_path):
    """A fresh installation on the twin, once with each database."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    with Installation(tmp_path / "home", settings=f'[database]\nurl = "{url}"').running() as installation:
        yield installation
