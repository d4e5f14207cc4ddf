import asyncio

import pytest


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture(params=["plainly", "in a running loop"])
def call(request):
    """Makes a call as a script does, or as a notebook's cell does."""

    async def in_loop(function, *arguments, **keywords):
        try:
            return function(*arguments, **keywords), None
        except Exception as error:  # a StopIteration cannot leave a coroutine
            return None, error

    def call(function, *arguments, **keywords):
        if request.param == "plainly":
            return function(*arguments, **keywords)
        result, error = asyncio.run(in_loop(function, *arguments, **keywords))
        if error:
            raise error
        return result

    return call
