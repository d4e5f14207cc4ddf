"""The child that `serve` starts, given a database's path and a listening socket's descriptor."""

import os
import signal
import socket
import sys
import threading
from pathlib import Path

from trek.web.server import run


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    os.nice(5)  # bots on the clock come first
    threading.Thread(target=_end_with_parent, daemon=True).start()
    run(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
