"""What runs inside a Dask worker. It hands chunks to worker processes of its own.

Dask's threads share one interpreter, which would let one game's work run down another's clock.
"""

import asyncio
import pickle
import socket
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from trek.bots.build import build
from trek.errors import TrekError
from trek.run.plan import Booking, Plan, Played
from trek.run.workers.bot_transfer import PackedBots
from trek.run.workers.connection import HEADER_BYTES, TRIES, WorkersDied, framed, start_worker
from trek.table.seat import BrokenBot

# A run whose runner was killed is cleared away after this long without work.
_IDLE_SECONDS = 120.0

_runs: dict[str, "_RunState"] = {}
# Chunks of a run may still be queued when it ends.
_ended: deque[str] = deque(maxlen=100)
_lock = threading.Lock()


def play_chunk(
    run: str, packed_bots: PackedBots, cores_a_game: int, chunk: Sequence[Booking]
) -> Played:
    from distributed import get_worker

    worker = get_worker()
    with _lock:
        if run in _ended:
            raise TrekError("the run is over")
        if run not in _runs:
            at_once = max(worker.state.nthreads // cores_a_game, 1)
            _runs[run] = _RunState(run, at_once, worker.local_directory)
        state = _runs[run]
    try:
        with state.at_work():
            return state.play(packed_bots, chunk)
    except (TrekError, OSError) as error:
        raise TrekError(f"on the cluster's worker {worker.address}: {error}") from None


def leave(run: str) -> None:
    _ended.append(run)
    _clear_away(run)


def _clear_away(run: str) -> None:
    with _lock:
        state = _runs.pop(run, None)
    if state:
        state.close()


class _RunState:
    def __init__(self, run: str, at_once: int, scratch: str) -> None:
        self._run = run
        self._folder = tempfile.TemporaryDirectory(prefix="trek-", dir=scratch)
        self._room = threading.Semaphore(at_once)
        self._preparing, self._counting = threading.Lock(), threading.Lock()
        self._plan: Plan | TrekError | None = None
        self._workers: list[_BlockingWorker] = []
        self._idle: list[_BlockingWorker] = []
        self._busy = 0
        self._timer: threading.Timer | None = None
        self._closed = False

    @contextmanager
    def at_work(self) -> Iterator[None]:
        with self._counting:
            self._busy += 1
            if self._timer:
                self._timer.cancel()
        try:
            with self._room:
                yield
        finally:
            with self._counting:
                self._busy -= 1
                if not self._busy:
                    self._timer = threading.Timer(_IDLE_SECONDS, _clear_away, [self._run])
                    self._timer.daemon = True
                    self._timer.start()

    def play(self, packed_bots: PackedBots, chunk: Sequence[Booking]) -> Played:
        plan = self._prepared(packed_bots)
        for _ in range(TRIES):
            with self._counting:
                if self._closed:
                    raise TrekError("the run is over")
                if not self._idle:
                    self._workers.append(_BlockingWorker(plan))
                    self._idle.append(self._workers[-1])
                worker = self._idle.pop()
            try:
                answer = worker.play(chunk)
            except (EOFError, OSError):
                continue
            self._idle.append(worker)
            if isinstance(answer, TrekError):
                raise answer
            return answer
        raise WorkersDied

    def close(self) -> None:
        with self._counting:
            self._closed = True
        for worker in self._workers:
            worker.hang_up()
        for worker in self._workers:
            worker.stop()
        with suppress(OSError):
            self._folder.cleanup()

    def _prepared(self, packed_bots: PackedBots) -> Plan:
        """A bot that this machine alone cannot run stops the run, rather than forfeit games."""
        with self._preparing:
            if self._plan is None:
                try:
                    plan = packed_bots.unpack(Path(self._folder.name))
                    _make_ready(plan)
                    self._plan = plan
                except TrekError as error:
                    self._plan = error
        if isinstance(self._plan, TrekError):
            raise self._plan
        return self._plan


def _make_ready(plan: Plan) -> None:
    sound = [index for index, spec in enumerate(plan.specs) if spec.name not in plan.broken]
    for index in sound:
        build(plan.specs[index], plan.sandbox)

    async def try_out() -> None:
        async with plan.lineup() as lineup:
            if broken := await lineup.try_out(sound):
                hint = "Of a command, only the files that it names are sent; a folder goes whole."
                raise BrokenBot("\n".join([*map(str, broken.values()), hint]))

    asyncio.run(try_out())


class _BlockingWorker:
    def __init__(self, plan: Plan) -> None:
        self._process, self._line = start_worker()
        self._unsent = framed(plan)

    def play(self, chunk: Sequence[Booking]) -> Played | TrekError:
        unsent, self._unsent = self._unsent, b""
        self._line.sendall(unsent + framed(chunk))
        size = int.from_bytes(self._read(HEADER_BYTES))
        answer: Played | TrekError = pickle.loads(self._read(size))
        return answer

    def hang_up(self) -> None:
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)

    def stop(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._process.kill()
        self._process.wait()
        self._line.close()

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (more := self._line.recv(size - len(data))):
                raise EOFError
            data += more
        return bytes(data)
