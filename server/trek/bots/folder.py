"""`.trek/`, where trekctl remembers a bot folder's last build and what the bot wrote itself."""

import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from trek.errors import InputError

LEDGER = ".trek"

Work = Literal["run", "build"]


class Shift(NamedTuple):
    """A span, in nanoseconds, in which a bot or its build was at work in the folder.

    It is kept as an empty file: the name gives the start, and the keeper moves its time to the end.
    """

    work: str
    start: int
    end: int
    marker: Path


def ledger_of(folder: Path) -> Path:
    """Makes the ledger if need be. Raises OSError in a folder that cannot be written."""
    ledger = folder / LEDGER
    if ledger.is_symlink():
        raise InputError(f"{ledger}: is a link; remove it")
    if not ledger.is_dir():
        ledger.mkdir(exist_ok=True)
        (ledger / ".gitignore").write_text("*\n")
    return ledger


def save(path: Path, text: str) -> None:
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    draft.write_text(text)
    draft.replace(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def new_marker(folder: Path, work: Work) -> Path:
    """Where a keeper is to mark a shift that starts now."""
    return folder / LEDGER / f"{work}-{time.time_ns()}.shift"


def shifts(folder: Path) -> list[Shift]:
    found = []
    for marker in (folder / LEDGER).glob("*.shift"):
        work, _, start = marker.stem.partition("-")
        with suppress(OSError, ValueError):
            found.append(Shift(work, int(start), marker.stat().st_mtime_ns, marker))
    return found
