"""Pipes to and from a child, whose near ends never block.

Windows cannot say that a pipe is ready, only that a read or a write has finished. So each pipe has
at most one under way, and a thread tells the loop of its end. That works on either kind of loop,
and lets a caller take in at once all that a bot has printed, which asyncio's own pipes do not.
"""

import asyncio
import msvcrt
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ntsecuritycon
import pywintypes
import win32event
import win32file
import win32pipe
import winerror

from trek.process.windows.errors import os_errors

assert sys.platform == "win32"

_PIPE_BYTES = 1 << 15
_READ_BYTES = 1 << 13


class _Pipe:
    def __init__(self, their_access: int) -> None:
        self._loop = asyncio.get_running_loop()
        name = rf"\\.\pipe\trek-{secrets.token_hex(16)}"
        mode = win32pipe.PIPE_ACCESS_DUPLEX | win32file.FILE_FLAG_OVERLAPPED
        # Node, for one, reads and sets the attributes of its streams.
        their_access |= ntsecuritycon.FILE_READ_ATTRIBUTES | ntsecuritycon.FILE_WRITE_ATTRIBUTES
        with os_errors():
            self._ours: Any = win32pipe.CreateNamedPipe(
                name, mode, win32pipe.PIPE_TYPE_BYTE, 1, _PIPE_BYTES, _PIPE_BYTES, 0, None
            )
            far: Any = win32file.CreateFile(
                name, their_access, 0, None, win32file.OPEN_EXISTING, 0, None
            )
            self._transfer = pywintypes.OVERLAPPED()
            self._finished = self._transfer.hEvent = win32event.CreateEvent(
                None, False, False, None
            )
            self._unwatched = win32event.CreateEvent(None, False, False, None)
        self.theirs = msvcrt.open_osfhandle(far.Detach(), 0)
        self.closed = False
        # Windows uses this memory until the transfer is over.
        self._under_way: Any = None
        self._watcher: threading.Thread | None = None

    def watch(self, on_ready: Callable[[], None]) -> None:
        def tell() -> None:
            if self._watcher:
                on_ready()

        def wait() -> None:
            events = [self._unwatched, self._finished]
            with suppress(RuntimeError):  # the loop has closed
                while win32event.WaitForMultipleObjects(events, False, win32event.INFINITE):
                    self._loop.call_soon_threadsafe(tell)

        self._watcher = threading.Thread(target=wait, name="trek-pipe", daemon=True)
        self._watcher.start()

    def unwatch(self) -> None:
        if self._watcher:
            win32event.SetEvent(self._unwatched)
            self._watcher.join()
            self._watcher = None

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self.unwatch()
            if self._under_way is not None:
                with suppress(pywintypes.error):
                    win32file.CancelIo(self._ours)
                    win32file.GetOverlappedResult(self._ours, self._transfer, True)
            self._ours.Close()

    def _transferred(self) -> int | None:
        """None while it is under way. Raises pywintypes.error if the child has closed its end."""
        try:
            count = win32file.GetOverlappedResult(self._ours, self._transfer, False)
        except pywintypes.error as error:
            if error.winerror == winerror.ERROR_IO_INCOMPLETE:
                return None
            self._under_way = None
            raise
        self._under_way = None
        return count


class PipeFrom(_Pipe):
    def __init__(self) -> None:
        super().__init__(win32file.GENERIC_WRITE)
        self._buffer: Any = win32file.AllocateReadBuffer(_READ_BYTES)
        with os_errors():
            self._begin_read()

    def may_have_data(self) -> bool:
        """Only `read` can tell of an open one."""
        return not self.closed

    def read(self, most: int) -> bytes | None:
        if self.closed:
            return None
        data = b""
        # The read that was waiting holds only the first write, so it does not count.
        for _ in range(1 + most // _READ_BYTES):
            if self._under_way is None:
                return data
            try:
                if (count := self._transferred()) is None:
                    break
                data += self._buffer[:count]
                self._begin_read()
            except pywintypes.error:
                win32event.SetEvent(self._finished)  # so that its end is heard of
        return data or None

    def _begin_read(self) -> None:
        win32file.ReadFile(self._ours, self._buffer, self._transfer)
        self._under_way = self._buffer


class PipeTo(_Pipe):
    def __init__(self) -> None:
        super().__init__(win32file.GENERIC_READ)

    def write(self, data: bytearray) -> int:
        with os_errors():
            if self._under_way is not None and self._transferred() is None:
                return 0
            piece = bytes(data[:_PIPE_BYTES])
            win32file.WriteFile(self._ours, piece, self._transfer)
        self._under_way = piece
        return len(piece)
