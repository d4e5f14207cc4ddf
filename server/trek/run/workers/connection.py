"""A worker process and the messages on its socket, which only its parent holds."""

import asyncio
import pickle
import socket
import subprocess
import sys
from typing import Any

from trek.errors import TrekError

HEADER_BYTES = 8
# Workers given the same chunk before it is taken to be what kills them.
TRIES = 3


class WorkersDied(TrekError):
    def __str__(self) -> str:
        return (
            f"{TRIES} worker processes in a row died on the same games, perhaps for lack of "
            "memory. Finished games are stored; try again with fewer workers"
        )


def start_worker() -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Send it a Plan, then chunks. It ends, with its bots, when the socket closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        # -P keeps the user's folder off the import path; a session of its own keeps Ctrl-C off it.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "trek.run.workers.worker_process", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    return process, ours


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(HEADER_BYTES) + data


async def receive(reader: asyncio.StreamReader) -> Any:
    """Raises EOFError or OSError once the other end is gone."""
    size = int.from_bytes(await reader.readexactly(HEADER_BYTES))
    return pickle.loads(await reader.readexactly(size))
