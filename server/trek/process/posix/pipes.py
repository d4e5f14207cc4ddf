"""Pipes to and from a child, whose near ends never block. The caller closes `theirs`."""

import asyncio
import os
import select
import sys
from collections.abc import Callable

assert sys.platform != "win32"


class PipeFrom:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._ours, self.theirs = os.pipe()
        os.set_blocking(self._ours, False)
        self.closed = False
        self._readable = select.poll()
        self._readable.register(self._ours, select.POLLIN)

    def may_have_data(self) -> bool:
        """If not, `read` would give None, and take three times as long to find that out."""
        return not self.closed and bool(self._readable.poll(0))

    def read(self, most: int) -> bytes | None:
        """Empty at its end; None if nothing is waiting, or it is closed."""
        try:
            return None if self.closed else os.read(self._ours, most)
        except BlockingIOError:
            return None

    def watch(self, on_readable: Callable[[], None]) -> None:
        self._loop.add_reader(self._ours, on_readable)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._loop.remove_reader(self._ours)
            os.close(self._ours)


class PipeTo:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.theirs, self._ours = os.pipe()
        os.set_blocking(self._ours, False)
        self.closed = False

    def write(self, data: bytearray) -> int:
        """How much of it was taken. Raises OSError if the child has closed its end."""
        try:
            return os.write(self._ours, data)
        except BlockingIOError:
            return 0

    def watch(self, on_writable: Callable[[], None]) -> None:
        self._loop.add_writer(self._ours, on_writable)

    def unwatch(self) -> None:
        self._loop.remove_writer(self._ours)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self.unwatch()
            os.close(self._ours)
