import asyncio
import inspect

import pytest

from tests.needs import need_sandbox


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs this folder's `async def` tests."""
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
