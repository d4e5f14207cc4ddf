"""Starts a worker process, and frames the messages on the socket that only its parent holds."""

import asyncio
import pickle
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

from trek.process.starting import helper_options, share_socket

_HEADER_BYTES = 8


def start_worker(module: str, **variables: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    sock, theirs = socket.socketpair()
    with theirs:
        # -P keeps the user's folder off the import path.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            **helper_options(theirs, **variables),
        )
        assert process.stdin
        # If it has died already, its socket says so.
        with suppress(OSError), process.stdin as stdin:
            stdin.write(share_socket(theirs, process.pid))
    return process, sock


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(_HEADER_BYTES) + data


async def receive(reader: asyncio.StreamReader) -> Any:
    """Raises EOFError or OSError once the other end is gone."""
    size = int.from_bytes(await reader.readexactly(_HEADER_BYTES))
    return pickle.loads(await reader.readexactly(size))
