"""The arena's certificate, tried out before anyone depends on it."""

from pathlib import Path

import grpc

from trek.errors import InputError
from trek.inputs.certificates import Certificate, read_certificate
from trek.seats.play_service import new_server, stop_server
from trek.v1.arena_pb2 import GetCallerRequest
from trek.v1.arena_pb2_grpc import ArenaServiceStub

_TRIAL_SECONDS = 10


async def tried_certificate(cert_path: Path | None, key_path: Path | None) -> Certificate | None:
    """None if neither file is given."""
    if cert_path is None and key_path is None:
        return None
    if cert_path is None or key_path is None:
        raise InputError("TLS needs both --cert and --key")
    certificate = read_certificate(cert_path, key_path)
    if not await _shakes_hands(certificate):
        raise InputError(
            f"{key_path}: gRPC cannot serve TLS with this kind of key, as with Ed25519 and P-521; "
            "make a certificate with an RSA, P-256 or P-384 key"
        )
    return certificate


def credentials_of(certificate: Certificate) -> grpc.ServerCredentials:
    return grpc.ssl_server_credentials([(certificate.key.encode(), certificate.chain.encode())])


async def _shakes_hands(certificate: Certificate) -> bool:
    server = new_server()
    try:
        port = server.add_secure_port("127.0.0.1:0", credentials_of(certificate))
    except RuntimeError:
        return False
    await server.start()
    trusting = grpc.ssl_channel_credentials(certificate.chain.encode())
    options = [("grpc.enable_http_proxy", 0)]
    try:
        async with grpc.aio.secure_channel(f"127.0.0.1:{port}", trusting, options) as channel:
            await ArenaServiceStub(channel).GetCaller(GetCallerRequest(), timeout=_TRIAL_SECONDS)
    except grpc.aio.AioRpcError as error:
        # A complaint about the certificate's name or issuer shows that the key was served.
        refused = error.code() == grpc.StatusCode.UNAVAILABLE
        return not refused or "verif" in (error.details() or "").lower()
    finally:
        await stop_server(server)
    return True
