"""Hands a socket to a helper. Winsock shares one with a process by its id, not by inheritance."""

import os
import socket
import subprocess
import sys
from typing import Any

assert sys.platform == "win32"


def helper_options(sock: socket.socket, **variables: str) -> dict[str, Any]:
    # A venv's python.exe is a launcher with an id of its own. multiprocessing skips it so.
    return {
        "executable": sys._base_executable,  # type: ignore[attr-defined]
        "env": os.environ | variables | {"__PYVENV_LAUNCHER__": sys.executable},
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
    }


def share_socket(sock: socket.socket, pid: int) -> bytes:
    return f"{sock.share(pid).hex()}\n".encode()


def shared_socket(line: bytes) -> socket.socket:
    return socket.fromshare(bytes.fromhex(line.decode()))
