"""What runs inside a Dask worker. It hands chunks to a pool of worker processes of its own.

Dask's threads share one interpreter, which would let one game's work run down another's clock.
"""

import asyncio
import pickle
import tempfile
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from trek.bots.build import build
from trek.errors import TrekError
from trek.reporting import ignore
from trek.run.plan import Booking, Plan, Played
from trek.run.workers.bot_transfer import PackedBots
from trek.run.workers.code_digest import code_digest
from trek.run.workers.process_pool import ProcessPool
from trek.table.seat import BrokenBot

ANOTHER_TREKCTL = (
    "it has another trekctl, or none, and might play differently; install the same on every "
    "worker, and restart them"
)
# A run whose runner was killed is cleared away after this long without work.
_IDLE_SECONDS = 120.0

# Only the Dask worker's event loop touches these.
_runs: dict[str, "_RunState"] = {}
# Chunks of a run may still be queued when it ends.
_ended: deque[str] = deque(maxlen=100)


def play_chunk(run: str, code: str, bots: bytes, cores_a_game: int, chunk: bytes) -> Played:
    """`bots` and `chunk` are pickles, opened only once the code is known to be the same."""
    from distributed import get_worker

    worker: Any = get_worker()

    async def play() -> Played:
        if run in _ended:
            raise TrekError("the run is over")
        if run not in _runs:
            if code_digest() != code:
                raise TrekError(ANOTHER_TREKCTL)
            at_once = max(worker.state.nthreads // cores_a_game, 1)
            _runs[run] = _RunState(run, pickle.loads(bots), at_once, worker.local_directory)
        return await _runs[run].play(pickle.loads(chunk))

    try:
        return asyncio.run_coroutine_threadsafe(play(), worker.loop.asyncio_loop).result()
    except (TrekError, OSError) as error:
        raise TrekError(f"on the cluster's worker {worker.address}: {error}") from None


async def leave(run: str) -> None:
    _ended.append(run)
    await _clear_away(run)


async def _clear_away(run: str) -> None:
    if state := _runs.pop(run, None):
        await state.close()


class _RunState:
    def __init__(self, run: str, bots: PackedBots, at_once: int, scratch: str) -> None:
        self._run = run
        self._folder = tempfile.TemporaryDirectory(prefix="trek-", dir=scratch)
        self._room = asyncio.Semaphore(at_once)
        self._pool: ProcessPool | None = None
        self._preparing = asyncio.create_task(self._prepare(bots, at_once))
        self._playing: set[asyncio.Task[Played]] = set()
        self._idle: asyncio.TimerHandle | None = None

    async def play(self, chunk: Sequence[Booking]) -> Played:
        if self._idle:
            self._idle.cancel()
        self._playing.add(task := asyncio.create_task(self._play(chunk)))
        try:
            return await task
        except asyncio.CancelledError:
            raise TrekError("the run is over") from None
        finally:
            self._playing.remove(task)
            if not self._playing and _runs.get(self._run) is self:
                self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._expire)

    async def close(self) -> None:
        for task in self._playing:
            task.cancel()
        if self._pool:
            await self._pool.close()
        with suppress(OSError):
            await asyncio.to_thread(self._folder.cleanup)

    def _expire(self) -> None:
        self._closing = asyncio.create_task(_clear_away(self._run))

    async def _play(self, chunk: Sequence[Booking]) -> Played:
        pool = await self._preparing
        async with self._room:
            return await pool.play(chunk)

    async def _prepare(self, bots: PackedBots, at_once: int) -> ProcessPool:
        plan = await asyncio.to_thread(_made_ready, bots, Path(self._folder.name))
        self._pool = ProcessPool(plan, at_once, ignore)
        return self._pool


def _made_ready(bots: PackedBots, folder: Path) -> Plan:
    """A bot that this machine alone cannot run stops the run, rather than forfeit games."""
    plan = bots.unpack(folder)
    sound = [index for index, spec in enumerate(plan.specs) if spec.name not in plan.broken]
    for index in sound:
        build(plan.specs[index], plan.sandbox)

    async def try_out() -> None:
        async with plan.lineup() as lineup:
            if broken := await lineup.try_out(plan.template.options, sound):
                hint = "Of a command, only the files that it names are sent; a folder goes whole."
                raise BrokenBot("\n".join([*map(str, broken.values()), hint]))

    asyncio.run(try_out())
    return plan
