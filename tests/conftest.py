import asyncio
import gc
import inspect
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from tests.needs import need_sandbox

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Bots and commands started by tests find `python3` and `trekctl` of this environment first.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for name in "TREK_DB", "TREK_SERVER", "TREK_TOKEN", "TREK_CA", "TREK_RULES":
    os.environ.pop(name, None)
# Otherwise each process that imports numpy keeps the other cores busy for a moment.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for the processes that they start."""
    return os.cpu_count() + 1


def pytest_collection_finish():
    """Otherwise each full collection of garbage walks every test and all that it imports."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _own_settings(tmp_path_factory):
    """No test reads or writes the user's."""
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="session")
def ladder_record(tmp_path_factory):
    """An arena's database after one season. Copy it before changing it."""
    from tests.web.ladder_record import first_season
    from trek.log.opening import open_to_write

    with open_to_write(tmp_path_factory.mktemp("ladder") / "trek.db") as db:
        first_season(db)
    return db.path


@pytest.fixture
def trekctl(tmp_path):
    """Runs the real command in `tmp_path`, and checks its exit code."""

    def run(*args, code=0, env=None, **popen):
        done = subprocess.run(
            ["trekctl", *map(str, args)],
            capture_output=True,
            text=True,
            env={**os.environ, "XDG_CONFIG_HOME": str(tmp_path / "config"), **(env or {})},
            **{"cwd": tmp_path, "timeout": 240, **popen},
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert code == 0 or "trekctl/main.py" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def in_process(tmp_path):
    """As `trekctl`, without the cost of a process. Not for commands that start programs.

    Like a new process, each call begins with no outside game loaded.
    """
    from trek.games import registry
    from trekctl.main import trekctl

    def run(*args, code=0, env=None):
        env = {"XDG_CONFIG_HOME": str(tmp_path / "config"), **(env or {})}
        with chdir(tmp_path), mock.patch.dict(registry._loaded, clear=True):
            done = CliRunner().invoke(trekctl, [*map(str, args)], env=env, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs `async def` tests."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(test(*(pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters)))
    return True


@pytest.fixture
def db(tmp_path):
    return tmp_path / "trek.db"


@pytest.fixture
def sandboxed():
    need_sandbox()
