"""Lets one runner at a time play a tournament. The lock goes with its process, however it ends."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from trek.errors import InputError, TrekError
from trek.inputs.text import normal_name, quoted


class AlreadyRunning(TrekError):
    """Another runner, or an arena, is playing the tournament."""


@contextmanager
def tournament_lock(db: Path, name: str) -> Iterator[None]:
    """Raises AlreadyRunning rather than wait. The database need not exist yet."""
    if not db.parent.is_dir():
        raise InputError(f"{db}: its folder does not exist")
    path = Path(f"{db.resolve()}.{sha256(normal_name(name).encode()).hexdigest()[:16]}_lock")
    descriptor = _take(path, name)
    try:
        os.ftruncate(descriptor, 0)
        os.write(descriptor, str(os.getpid()).encode())
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)


def _take(path: Path, name: str) -> int:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = os.read(descriptor, 20)
            os.close(descriptor)
            who = f"process {int(holder)}" if holder.isdigit() else "another process"
            raise AlreadyRunning(
                f"the tournament {quoted(name)} is already being run by {who}; "
                "wait for that, or stop it and run this again"
            ) from None
        # The last holder may have removed the file between our opening and locking it.
        if os.fstat(descriptor).st_nlink:
            return descriptor
        os.close(descriptor)
