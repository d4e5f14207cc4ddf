"""Hands a socket to a helper: another Python of trekctl's own, such as a worker."""

import os
import socket
from typing import Any


def helper_options(sock: socket.socket, **variables: str) -> dict[str, Any]:
    """For `Popen` of `sys.executable`, which then gets no Ctrl-C. Follow it with `share_socket`."""
    return {"env": os.environ | variables, "pass_fds": [sock.fileno()], "start_new_session": True}


def share_socket(sock: socket.socket, pid: int) -> bytes:
    """The line to write to the helper's stdin."""
    return b"%d\n" % sock.fileno()


def shared_socket(line: bytes) -> socket.socket:
    """In the helper."""
    return socket.socket(fileno=int(line))
