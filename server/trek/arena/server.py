"""Puts an arena on the network, with TLS, health checking and reflection."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, cast

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_reflection.v1alpha import reflection

from trek.arena.access import AccessControl, Decoder
from trek.arena.arena import Arena, Policy
from trek.arena.calls import ArenaCalls, EntrantStreams
from trek.arena.contest_calls import ContestCalls
from trek.arena.store import open_store
from trek.arena.tls import credentials_of, tried_certificate
from trek.errors import InputError
from trek.inputs.certificates import Certificate
from trek.inputs.text import quoted
from trek.process.system import allow_many_files
from trek.seats.play_service import new_server, stop_server
from trek.v1.arena_pb2_grpc import add_ArenaServiceServicer_to_server
from trek.v1.contest_pb2_grpc import add_ContestServiceServicer_to_server

_SERVICES = ("trek.v1.ArenaService", "trek.v1.ContestService", "trek.v1.PlayService")
# These also bound what access control does not see: health checks, reflection, bare connections.
_OPTIONS = (("grpc.max_concurrent_streams", 64), ("grpc.max_connection_idle_ms", 300_000))
_UPKEEP_SECONDS = 0.25
_GRACE_SECONDS = 2


@dataclass(frozen=True)
class ListenConfig:
    host: str
    port: int
    cert: Path | None = None
    key: Path | None = None
    # Allows a host beyond loopback with no TLS.
    insecure: bool = False
    # Whether even reading needs a token.
    private: bool = False
    # Whether to listen on loopback too, with no TLS, for the process that serves the site.
    for_site: bool = False


class Serving(NamedTuple):
    arena: Arena
    # Each is HOST:PORT.
    address: str
    site_address: str
    site_secret: str
    certificate: Certificate | None


@asynccontextmanager
async def serving(path: Path, listen: ListenConfig, policy: Policy) -> AsyncIterator[Serving]:
    """Streams end with no goodbye, so that their bots come back."""
    allow_many_files()
    server = new_server(*_OPTIONS, interceptors=[Decoder()])
    certificate = await tried_certificate(listen.cert, listen.key)
    address = _bind(server, listen, credentials_of(certificate) if certificate else None)
    site_address = _bind(server, ListenConfig("127.0.0.1", 0), None) if listen.for_site else ""
    with open_store(path) as store:
        arena = Arena(store, policy)
        access = AccessControl(store.on_loop, listen.private)
        streams, calls = EntrantStreams(arena, access), ArenaCalls(arena, access)
        checks = health.aio.HealthServicer()
        streams.add_to(server)
        add_ArenaServiceServicer_to_server(calls, server)
        add_ContestServiceServicer_to_server(ContestCalls(arena, access), server)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        names = (*_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, server, cast(Any, _Symbols()))

        async def keep_up_to_date() -> NoReturn:
            was = None
            while True:
                if (well := not arena.trouble) != was:
                    was = well
                    status = (
                        HealthCheckResponse.SERVING if well else HealthCheckResponse.NOT_SERVING
                    )
                    for service in ("", *_SERVICES):
                        await checks.set(service, status)
                streams.end_revoked()
                access.forget_idle()
                await asyncio.sleep(_UPKEEP_SECONDS)

        arena.open()
        upkeep = asyncio.create_task(keep_up_to_date())
        try:
            await server.start()
            yield Serving(arena, address, site_address, access.site_secret, certificate)
        finally:
            upkeep.cancel()
            access.closed = True
            await arena.close()
            streams.end_streams()
            await stop_server(server, _GRACE_SECONDS)


def _bind(
    server: grpc.aio.Server, listen: ListenConfig, credentials: grpc.ServerCredentials | None
) -> str:
    host = listen.host.strip().strip("[]")
    where = f"--host {quoted(listen.host)}, --port {listen.port}"
    try:
        found = socket.getaddrinfo(host, listen.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host {quoted(listen.host)} is no address of this machine") from None
    # The address that was checked is the one that is bound. IPv4 comes first if there is a choice.
    ip = ip_address(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])
    if not ip.is_loopback and credentials is None and not listen.insecure:
        raise InputError(
            f"--host {quoted(listen.host)} reaches beyond this machine, where tokens would travel "
            "in the clear; give --cert and --key, or --insecure to accept that"
        )
    shown = f"[{ip}]" if ip.version == 6 else str(ip)
    try:
        if credentials is None:
            port = server.add_insecure_port(f"{shown}:{listen.port}")
        else:
            port = server.add_secure_port(f"{shown}:{listen.port}", credentials)
    except RuntimeError:
        raise InputError(
            f"cannot listen on {where}: it is in use, or not this machine's; choose another"
        ) from None
    return f"{shown}:{port}"


class _Symbols:
    """A descriptor pool that also finds a method by its full name, as grpcurl asks."""

    def __getattr__(self, name: str) -> Any:
        return getattr(descriptor_pool.Default(), name)

    def FindFileContainingSymbol(self, symbol: str) -> Any:
        pool: Any = descriptor_pool.Default()
        try:
            return pool.FindFileContainingSymbol(symbol)
        except KeyError:
            return pool.FindMethodByName(symbol).containing_service.file
