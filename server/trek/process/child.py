"""A bot's process on the event loop. Nothing that it does can block the host or fill its memory."""

import asyncio
import codecs
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from trek.inputs.files import MEGABYTE
from trek.process.launch import Launch
from trek.process.starting import PipeFrom, PipeTo, SupervisedProcess

MAX_UNREAD_BYTES = 4 * MEGABYTE
# One read a pipe for each turn of the loop, so a flood takes its turn with everything else.
# Stdout is read in smaller pieces, since its lines may each have to be parsed.
_PIPE_BYTES = 1 << 16
_STDOUT_BYTES = 1 << 13
# A pipe closes just before the supervisor can say why.
_WAIT_FOR_STATUS = 0.02

_Pipe = TypeVar("_Pipe", PipeTo, PipeFrom)


class Child:
    """Calls `on_end` once, with words such as "exited with code 1", unless it is stopped first.

    With `on_stdout`, the bot is talked to over its pipes and ends when it closes one. Without,
    its stdin is empty and both of its outputs go to `on_text`.
    """

    def __init__(
        self,
        launch: Launch,
        on_stdout: Callable[[bytes], None] | None,
        on_text: Callable[[str], None],
        on_end: Callable[[str], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_stdout, self._on_text, self._on_end = on_stdout, on_text, on_end
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._unsent = bytearray()
        self._gone = asyncio.Event()
        self.running = True
        with ExitStack() as theirs, ExitStack() as ours:

            def opened(pipe: _Pipe) -> _Pipe:
                ours.callback(pipe.close)
                theirs.callback(os.close, pipe.theirs)
                return pipe

            self._stdin = opened(PipeTo())
            self._stdout = opened(PipeFrom())
            self._stderr = opened(PipeFrom())
            stdout = self._stdout if on_stdout else self._stderr
            self._process = SupervisedProcess(
                launch, self._stdin.theirs, stdout.theirs, self._stderr.theirs
            )
            ours.pop_all()
        self._process.watch(self._end, self._finish)
        self._stderr.watch(self.read_stderr)
        if on_stdout:
            self._stdout.watch(self._read_stdout)
        else:
            self._stdin.close()
            self._stdout.close()

    @property
    def ending(self) -> str | None:
        """The supervisor's word on how it ended, which is final after `stop`."""
        return self._process.ending

    def write(self, data: bytes) -> None:
        if self._stdin.closed:
            return
        waiting = bool(self._unsent)
        self._unsent += data
        if len(self._unsent) > MAX_UNREAD_BYTES:
            self.close_input()
            self._end_soon("stopped reading its input")
        elif not waiting:
            self._send()
            if self._unsent:
                self._stdin.watch(self._send_rest)

    def read_stderr(self) -> None:
        """Takes in what is waiting there, which was written before whatever stdout just gave."""
        data = self._stderr.read(_PIPE_BYTES) if self._stderr.may_have_data() else None
        if data:
            self._on_text(self._decode(data))
        elif data is not None:
            self._stderr.close()

    def close_input(self) -> None:
        """Tells it to exit, with no time limit. What it has yet to be sent is dropped."""
        self._unsent.clear()
        self._stdin.close()

    async def stop(self) -> None:
        """Returns when none of its processes is left. They end even if this is cancelled."""
        self._terminate()
        await self._gone.wait()

    def _send(self) -> None:
        try:
            del self._unsent[: self._stdin.write(self._unsent)]
        except OSError:
            self.close_input()
            self._end_soon("exited or closed its input")

    def _send_rest(self) -> None:
        self._send()
        if not self._unsent and not self._stdin.closed:
            self._stdin.unwatch()

    def _read_stdout(self, most: int = _STDOUT_BYTES) -> None:
        data = self._stdout.read(most)
        if data and self._on_stdout:
            self._on_stdout(data)
        elif data is not None:
            self._stdout.close()
            self._end_soon("exited or closed its output")

    def _end_soon(self, reason: str) -> None:
        self._loop.call_later(_WAIT_FOR_STATUS, self._end, reason)

    def _finish(self) -> None:
        self._end(self._process.finish())
        self.read_stderr()
        self.close_input()
        self._stdout.close()
        self._stderr.close()
        self._gone.set()

    def _end(self, reason: str) -> None:
        if self.running:
            # Its last answer and last words may still be in the pipes.
            self._read_stdout(_PIPE_BYTES)
            self.read_stderr()
            self._terminate()
            self._on_end(reason)

    def _terminate(self) -> None:
        self.running = False
        self.close_input()
        self._process.stop()
