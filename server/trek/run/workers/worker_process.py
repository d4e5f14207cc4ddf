"""The program of a worker process: plays each chunk or order that it is sent, one at a time."""

import asyncio
import socket
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from functools import partial
from typing import Any

from trek.errors import TrekError
from trek.match.record import GameRecord
from trek.process.starting import shared_socket
from trek.run.lineup import Job, Lineup
from trek.run.plan import Booking, Plan, Played
from trek.run.workers.connection import framed, receive
from trek.run.workers.single_game import play_order

# A chunk that turns out slower than foreseen is handed back unfinished.
_MOST_SECONDS = 2.0


async def _serve(sock: socket.socket) -> None:
    reader, writer = await asyncio.open_connection(sock=sock)
    plan: Plan | None = await receive(reader)
    sent: asyncio.Queue[Any] = asyncio.Queue()

    async def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                sent.put_nowait(await receive(reader))

    async def work() -> None:
        while True:
            try:
                writer.write(framed(await play(await sent.get())))
            except TrekError as error:
                writer.write(framed(TrekError(str(error))))

    async with AsyncExitStack() as stack:
        play: Callable[[Any], Awaitable[object]] = play_order
        if plan:
            play = partial(_play, plan, await stack.enter_async_context(plan.lineup()))
        tasks = asyncio.create_task(listen()), asyncio.create_task(work())
        done, unfinished = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        for task in done:
            task.result()


async def _play(plan: Plan, lineup: Lineup, chunk: Sequence[Booking]) -> Played:
    records: list[GameRecord] = []
    began = time.monotonic()

    def jobs() -> Iterator[Job]:
        for booking in chunk:
            yield plan.job(booking)
            if time.monotonic() > began + _MOST_SECONDS:
                return

    async with aclosing(lineup.play(jobs())) as games:
        async for record in games:
            records.append(record)
    return Played(records, (time.monotonic() - began) / len(records))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the parent went before it sent a plan
        if line := sys.stdin.buffer.readline():
            asyncio.run(_serve(shared_socket(line)))
