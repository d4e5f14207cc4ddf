"""The messages on a worker process's socket, which only its parent holds."""

import asyncio
import pickle
from typing import Any

_HEADER_BYTES = 8


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(_HEADER_BYTES) + data


async def receive(reader: asyncio.StreamReader) -> Any:
    """Raises EOFError or OSError once the other end is gone."""
    size = int.from_bytes(await reader.readexactly(_HEADER_BYTES))
    return pickle.loads(await reader.readexactly(size))
