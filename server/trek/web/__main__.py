"""The child that `serve` starts, given a database's path and, on stdin, its link and its socket."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

from trek.process.starting import shared_socket
from trek.process.system import lower_priority
from trek.web.arena_link import ArenaLink
from trek.web.server import run


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    lower_priority()  # bots on the clock come first
    link_line, socket_line = sys.stdin.buffer.readline(), sys.stdin.buffer.readline()
    if not socket_line:
        sys.exit()
    # Not as stdin: on Windows a read that waits there holds up any library that looks at it.
    from_parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=[from_parent], daemon=True).start()
    link = json.loads(link_line)
    run(Path(sys.argv[1]), shared_socket(socket_line), link and ArenaLink(**link))
