"""An organiser's TLS certificate and its key, for the arena and for its site."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from trek.errors import InputError
from trek.inputs.files import MEGABYTE, read_text


@dataclass(frozen=True)
class Certificate:
    """Both parts are PEM text."""

    chain: str
    key: str = field(repr=False)

    def ssl_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # `ssl` takes only files. No other user can open this folder.
        with TemporaryDirectory() as folder:
            copies = Path(folder, "chain.pem"), Path(folder, "key.pem")
            copies[0].write_bytes(self.chain.encode())
            copies[1].write_bytes(self.key.encode())
            context.load_cert_chain(*copies, password=b"")
        return context


def read_certificate(cert_path: Path, key_path: Path) -> Certificate:
    # Files joined into one keep their byte-order marks, and gRPC skips a block that follows one.
    chain, key = (read_text(path, MEGABYTE).replace("\ufeff", "") for path in (cert_path, key_path))
    certificate = Certificate(chain, key)
    try:
        certificate.ssl_context()  # gRPC would only say that it cannot bind
    except ssl.SSLError as error:
        if error.reason == "EE_KEY_TOO_SMALL":
            raise InputError(f"{key_path}: is too short; RSA needs 2,048 bits") from None
        raise InputError(
            f"{cert_path} and {key_path}: must be a PEM certificate and its own private key, "
            "with no passphrase"
        ) from None
    except OSError as error:
        raise InputError(
            f"{gettempdir()}: cannot take a copy of the TLS certificate: {error.strerror}; "
            "set TMPDIR to another folder"
        ) from None
    return certificate
