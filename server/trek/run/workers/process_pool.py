"""A pool of worker processes on this machine."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trek.errors import TrekError
from trek.reporting import Notify
from trek.run.plan import Booking, Plan, Played
from trek.run.workers.connection import framed, receive, start_worker
from trek.run.workers.single_game import Order, Outcome, Unfit

# For a worker to end its bots. If it is killed instead, their supervisors do that.
_STOP_SECONDS = 1.0
# Workers given the same chunk before it is taken to be what kills them.
_TRIES = 3


class ProcessPool:
    """Workers start when there is work for them, and one that dies is replaced.

    It plays the chunks of its plan, or with no plan an arena's orders.
    """

    def __init__(self, plan: Plan | None, size: int, notify: Notify) -> None:
        self.size = size
        self._plan = framed(plan)
        self._notify = notify
        self._workers: list[_Worker] = []

    async def play(self, chunk: Sequence[Booking]) -> Played:
        played: Played = await self._ask(chunk, chunk[0].table, chunk[-1].table)
        return played

    async def play_order(self, order: Order) -> Outcome | Unfit:
        outcome: Outcome | Unfit = await self._ask(order, (), ())
        return outcome

    async def close(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._workers))

    async def _ask(self, work: object, first: tuple[int, ...], last: tuple[int, ...]) -> Any:
        """`first` and `last` are the tables with which the work begins and ends."""
        for _ in range(_TRIES):
            worker = self._choose(first)
            worker.table = last
            answer = await worker.play(work)
            if isinstance(answer, TrekError):
                raise answer
            if answer:
                return answer
            if worker in self._workers:
                self._workers.remove(worker)
                self._notify(f"Worker process {worker.pid} died; its games are played again.")
                await worker.stop()
        raise TrekError(
            f"{_TRIES} worker processes in a row died on the same games, perhaps for lack of "
            "memory. Finished games are stored; try again with fewer workers"
        )

    def _choose(self, table: tuple[int, ...]) -> "_Worker":
        if len(self._workers) < self.size and all(worker.owed for worker in self._workers):
            self._workers.append(_Worker(self._plan))
        return min(self._workers, key=lambda worker: (len(worker.owed), worker.table != table))


class _Worker:
    """It is sent a plan, then work. It ends, with its bots, when the socket closes."""

    def __init__(self, plan: bytes) -> None:
        self._process, self._sock = start_worker("trek.run.workers.worker_process")
        self.pid = self._process.pid
        # The last table that it was given, whose bots it has running.
        self.table: tuple[int, ...] = ()
        self.owed: deque[asyncio.Future[object]] = deque()
        self._unsent = [plan]
        self._writer: asyncio.StreamWriter | None = None
        self._listening = asyncio.create_task(self._listen())

    async def play(self, work: object) -> object:
        """None if the worker is dead."""
        if self._listening.done():
            return None
        answer = asyncio.get_running_loop().create_future()
        self.owed.append(answer)
        (self._writer.write if self._writer else self._unsent.append)(framed(work))
        return await self.owed[-1]

    async def stop(self) -> None:
        self._listening.cancel()
        if self._writer:
            self._writer.transport.abort()
        else:
            self._process.kill()
        deadline = time.monotonic() + _STOP_SECONDS
        try:
            while self._process.poll() is None and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
        finally:
            self._process.kill()
            self._process.wait()
            self._sock.close()

    async def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError):
                reader, self._writer = await asyncio.open_connection(sock=self._sock, limit=1 << 22)
                self._writer.write(b"".join(self._unsent))
                while True:
                    self._settle(await receive(reader))
        finally:
            while self.owed:
                self._settle(None)

    def _settle(self, answer: object) -> None:
        if not (waiting := self.owed.popleft()).done():
            waiting.set_result(answer)
