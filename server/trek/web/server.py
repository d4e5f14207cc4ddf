"""Runs the viewer on a socket: in this process, or in a child beside an arena."""

import asyncio
import gc
import json
import logging
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from ipaddress import ip_address
from pathlib import Path
from typing import NoReturn

from trek.errors import InputError
from trek.inputs.certificates import Certificate
from trek.inputs.text import quoted
from trek.process.starting import helper_options, share_socket
from trek.web.app import create_app
from trek.web.arena_link import ArenaLink

DEFAULT_PORT = 8080
_STOP_SECONDS, _RESTART_SECONDS = 3, 2

logger = logging.getLogger("trek")


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes a free one. Raises InputError."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(
            f"the viewer cannot listen on {quoted(host)}, port {port}: {reason}; "
            "choose another host or port"
        ) from None
    # Accepted sockets inherit this; without it a reused connection waits 40 ms for each page.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket, scheme: str = "http") -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"{scheme}://[{host}]:{port}/" if ":" in host else f"{scheme}://{host}:{port}/"


def run(db_path: Path, listener: socket.socket, arena: ArenaLink | None = None) -> None:
    """Serves until SIGINT or SIGTERM. It expects to have the process to itself."""
    import uvicorn

    from trek.web.connections import LimitedServer

    # A page gives up the interpreter at each row it reads, and must not wait long to get it back
    # from a fit in the background.
    sys.setswitchinterval(0.0001)
    # A long replay builds many lists and no cycles, so frequent collections only slow it.
    gc.set_threshold(50_000)
    tls = Certificate(arena.cert, arena.key) if arena and arena.cert and arena.key else None
    config = uvicorn.Config(
        create_app(db_path, ip_address(listener.getsockname()[0]).is_loopback, arena),
        ssl_context_factory=(lambda *_: tls.ssl_context()) if tls else None,
        log_level="error",
        access_log=False,
        server_header=False,
        ws="none",
        # Windows' own loop would bind the listener to this process, and fail the next child.
        loop="asyncio:SelectorEventLoop",
        timeout_graceful_shutdown=_STOP_SECONDS,
    )
    LimitedServer(config).run([listener])


@asynccontextmanager
async def serve(
    db_path: Path, host: str = "127.0.0.1", port: int = DEFAULT_PORT, arena: ArenaLink | None = None
) -> AsyncIterator[str]:
    """Serves while the block runs, and gives the address. Raises InputError if it cannot listen.

    The pages come from a child process, so they never hold up this event loop or its clocks.
    The child ends with this process, however that ends.
    """
    with listen(host, port) as listener:
        keeping = asyncio.create_task(_keep_child(db_path, listener, arena))
        try:
            yield url_of(listener, "https" if arena and arena.cert else "http")
        finally:
            keeping.cancel()
            await asyncio.wait([keeping])


async def _keep_child(db_path: Path, listener: socket.socket, arena: ArenaLink | None) -> NoReturn:
    """Requests wait on the listener while one that has died is replaced."""
    while True:
        try:
            ending = f"exited with code {await _run_child(db_path, listener, arena)}"
        except OSError as error:
            ending = f"cannot start: {error.strerror}"
        logger.error("the site's process %s; it is started again", ending)
        await asyncio.sleep(_RESTART_SECONDS)


async def _run_child(db_path: Path, listener: socket.socket, arena: ArenaLink | None) -> int:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "trek.web", str(db_path)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        **helper_options(listener),
    )
    try:
        assert child.stdin
        child.stdin.write(f"{json.dumps(arena and asdict(arena))}\n".encode())
        child.stdin.write(share_socket(listener, child.pid))
        return await child.wait()
    finally:
        with suppress(ProcessLookupError):
            child.terminate()
            try:
                await asyncio.wait_for(child.wait(), 2 * _STOP_SECONDS)
            except TimeoutError:
                child.kill()
                await child.wait()
