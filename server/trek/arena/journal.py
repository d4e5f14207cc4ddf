"""Group commit: the steps of all games that are waiting go to disk in one synced transaction."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from trek.log.database import StorageError
from trek.match.record import GameRecord

RETRY_SECONDS = 0.5

# Stores all of the records durably, or raises and stores none.
Commit = Callable[[Sequence[GameRecord]], Awaitable[None]]
_Waiting = tuple[GameRecord, asyncio.Future[None]]

logger = logging.getLogger("trek")


class Journal:
    """While the disk fails, games wait here between steps, where nobody is on the clock."""

    def __init__(self, commit: Commit) -> None:
        # Why nothing can be stored at present.
        self.trouble: str | None = None
        self._commit = commit
        self._waiting: list[_Waiting] = []
        self._writer: asyncio.Task[None] | None = None
        self._stored = asyncio.Event()

    async def __call__(self, record: GameRecord) -> None:
        """Returns once the record is durable."""
        stored = asyncio.get_running_loop().create_future()
        self._waiting.append((record, stored))
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_all())
        await stored

    async def next_commit(self, seconds: float) -> None:
        """Waits until something more is stored, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stored.wait()

    def close(self) -> None:
        """Nobody has heard of what is still waiting, so it may be dropped."""
        if self._writer is not None:
            self._writer.cancel()

    async def _write_all(self) -> None:
        try:
            while self._waiting:
                batch, self._waiting = self._waiting, []
                await self._write(batch)
                self._stored.set()
                self._stored = asyncio.Event()
        finally:
            # With nothing left to retry, no write would ever come to say that the trouble is over.
            self._writer = self.trouble = None

    async def _write(self, batch: Sequence[_Waiting]) -> None:
        try:
            await self._insist([record for record, _ in batch])
        except Exception as error:
            # No retry would help. Only the game whose record is wrong should suffer.
            if len(batch) > 1:
                for one in batch:
                    await self._write([one])
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
        else:
            for _, stored in batch:
                if not stored.done():
                    stored.set_result(None)

    async def _insist(self, records: Sequence[GameRecord]) -> None:
        while True:
            try:
                await self._commit(records)
            except StorageError as error:
                if isinstance(error.__context__, sqlite3.IntegrityError):
                    raise
                if self.trouble is None:
                    logger.error("cannot write (%s); games are paused until it works", error)
                self.trouble = why_unwritable(error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                if self.trouble is not None:
                    logger.info("writing works again; games go on")
                self.trouble = None
                return


def why_unwritable(error: StorageError) -> str:
    """For callers, who are not told the server's paths."""
    return f"the arena's storage is failing: {str(error).rpartition(': ')[2]}"
