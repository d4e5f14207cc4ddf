"""The program of a task pool's worker: calls each function that it is sent, and answers."""

import os
import pickle
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from trek.process.starting import shared_socket


def _serve(sock: socket.socket) -> None:
    sock.settimeout(None)
    tasks: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def listen() -> None:
        """Ends the process when its parent goes, even in the middle of a task."""
        try:
            with sock.makefile("rb") as sent:
                while True:
                    tasks.put(pickle.load(sent))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    tasks.get()()
    while True:
        sock.sendall(pickle.dumps(tasks.get()()))


if __name__ == "__main__":
    with suppress(ConnectionError):
        if line := sys.stdin.buffer.readline():
            _serve(shared_socket(line))
