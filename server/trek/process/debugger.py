"""Lends the user's terminal to a Python bot that calls `breakpoint()`."""

import asyncio
import math
import os
import shutil
import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from trek.process import breakpoint_hook
from trek.process.starting import prompt_listener, terminal_lent

_MODULE = "trekctl_breakpoint"
# As the bot's stdin, stdout and stderr. Our own stdout is for results.
_LENT = [0, 2, 2]


class Debugger:
    """Give it to one bot, which is to start and end within `serving`."""

    def __init__(self) -> None:
        # Set once the bot has had all of its game, to take what it prints as it finishes.
        self.after_game: Callable[[str], None] | None = None
        # Held for as long as a prompt lasts. Hold it to print, or the line may land in a prompt.
        self.terminal = asyncio.Lock()
        self._resumed = -math.inf
        self._folder = ""

    def seconds_since_prompt(self) -> float:
        """0 while one lasts, and infinite before the first."""
        return max(0.0, time.monotonic() - self._resumed)

    def environment(self, own: Mapping[str, str]) -> dict[str, str]:
        """What to add to the bot's. A debugger that the user has chosen stays."""
        if own.get("PYTHONBREAKPOINT"):
            return {}
        path = os.pathsep.join(filter(None, [own.get("PYTHONPATH"), self._folder]))
        return {"PYTHONBREAKPOINT": f"{_MODULE}.set_trace", "PYTHONPATH": path}

    @asynccontextmanager
    async def serving(self, may_stop: Callable[[], bool]) -> AsyncIterator[None]:
        """`may_stop` is asked before each prompt. On a no, the bot goes on."""
        with prompt_listener(breakpoint_hook.SOCKET) as (self._folder, listener):
            shutil.copyfile(breakpoint_hook.__file__, Path(self._folder, f"{_MODULE}.py"))
            listener.setblocking(False)
            lending = asyncio.create_task(self._lend(listener, may_stop))
            try:
                yield
            finally:
                lending.cancel()
                await asyncio.wait([lending])

    async def _lend(self, listener: socket.socket, may_stop: Callable[[], bool]) -> None:
        """To one thread or process at a time, until it disconnects."""
        loop = asyncio.get_running_loop()
        while True:
            bot, _ = await loop.sock_accept(listener)
            with bot:
                async with self.terminal:
                    if may_stop():
                        self._resumed = math.inf
                        with suppress(OSError), terminal_lent(bot, _LENT):
                            await loop.sock_recv(bot, 1)
                        self._resumed = time.monotonic()
