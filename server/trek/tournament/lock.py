"""Lets one runner at a time play a tournament. The lock goes with its process, however it ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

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
    try:
        held = FileLock(path, blocking=False, on_acquired=_write_pid).acquire()
    except Timeout:
        holder = ""
        with suppress(OSError, ValueError):
            holder = f"process {int(path.read_text())}"
        raise AlreadyRunning(
            f"the tournament {quoted(name)} is already being run by {holder or 'another process'}; "
            "wait for that, or stop it and run this again"
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _write_pid(descriptor: int) -> None:
    os.ftruncate(descriptor, 0)
    os.write(descriptor, str(os.getpid()).encode())
