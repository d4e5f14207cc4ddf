"""The arena's database, used off the event loop: one thread writes, and another reads."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from trek.errors import InputError
from trek.log.database import Database, StorageError, open_to_read, open_to_write

T = TypeVar("T")


class Store:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self._writing = stack.enter_context(open_to_write(path, synced=True))
        self._reading = stack.enter_context(open_to_read(path))
        # For the event loop itself, and only for look-ups by key.
        self.on_loop = stack.enter_context(open_to_read(path))
        self._writer = stack.enter_context(ThreadPoolExecutor(1, "writer"))
        self._reader = stack.enter_context(ThreadPoolExecutor(1, "reader"))

    async def write(self, work: Callable[[Database], T]) -> T:
        """Raises StorageError. A transaction is synced before this returns."""
        return await _run(self._writer, work, self._writing)

    async def read(self, work: Callable[[Database], T]) -> T:
        return await _run(self._reader, work, self._reading)


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Only one arena may have a database at a time."""
    with ExitStack() as stack:
        open_to_write(path).close()  # a wrong path is refused before a lock file is left beside it
        _keep_from_others(path)
        try:
            stack.enter_context(FileLock(f"{path.resolve()}.arenalock", blocking=False))
        except Timeout:
            raise InputError(f"{path}: another `trekctl serve` is using it") from None
        yield Store(path, stack)


def _keep_from_others(path: Path) -> None:
    """It holds the dice of running games. Its group keeps whatever access it was given."""
    for suffix in "", "-wal", "-shm":
        with suppress(OSError):
            file = Path(f"{path.resolve()}{suffix}")
            file.chmod(file.stat().st_mode & ~0o007)


async def _run(thread: ThreadPoolExecutor, work: Callable[[Database], T], db: Database) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(thread, work, db)
    except sqlite3.Error as error:
        raise StorageError(f"{db.path}: {error}") from error
