"""An organiser's certificate and key, as they are really saved."""

import tempfile

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.arena.hosting import Server, certificate
from tests.contest.running import Visitor, kill_site
from trek.arena.tls import tried_certificate
from trek.errors import InputError
from trek.inputs.certificates import Certificate, read_certificate


def save_again(paths, encoding, newline):
    for path in paths:
        path.write_text(path.read_text(), encoding, newline=newline)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_any_editors_files_give_the_same_certificate(tmp_path, encoding, newline):
    paths = certificate(tmp_path)
    clean = Certificate(*(path.read_text() for path in paths))
    save_again(paths, encoding, newline)
    assert read_certificate(*paths) == clean


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_files_may_be_joined_with_their_byte_order_marks(tmp_path, encoding):
    cert, key = certificate(tmp_path)
    clean = cert.read_text() + key.read_text()
    save_again([cert, key], encoding, "\r\n")
    (both := tmp_path / "both.pem").write_bytes(cert.read_bytes() + key.read_bytes())
    assert await tried_certificate(both, both) == Certificate(clean, clean)


def test_files_from_powershell_serve_the_arena_and_its_site(db, tmp_path, trekctl):
    cert, key = certificate(tmp_path)
    (clean := tmp_path / "ca.pem").write_bytes(cert.read_bytes())
    save_again([cert, key], "utf-16", "\r\n")
    with Server(db, "--cert", cert, "--key", key, "--web", "--web-port", 0) as server:
        url = server.process.stdout.readline().split()[-1]
        assert url.startswith("https://")
        visitor = Visitor(url.rstrip("/"), clean)
        page = visitor.get("/")
        assert (page.status, page.data.count(b"<html")) == (200, 1)
        # A site that is started again does not need the files.
        key.unlink()
        kill_site(server)
        page = visitor.get("/")
        assert (page.status, page.data.count(b"<html")) == (200, 1)
        trekctl("games", "--server", server.address, "--ca", cert)


def test_no_copy_of_the_key_is_left(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    cert, key = certificate(tmp_path)
    read_certificate(cert, key)
    with pytest.raises(InputError, match="must be a PEM certificate and its own private key"):
        read_certificate(key, key)
    assert list(scratch.iterdir()) == []


def test_a_temporary_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(InputError, match=r"gone: cannot take a copy .* set TMPDIR"):
        read_certificate(*certificate(tmp_path))


def test_a_key_with_a_passphrase_is_refused_and_none_is_asked_for(tmp_path):
    private = ec.generate_private_key(ec.SECP256R1())
    cert, key = certificate(tmp_path, private)
    locked = serialization.BestAvailableEncryption(b"sesame")
    key.write_bytes(
        private.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    )
    with pytest.raises(InputError, match="with no passphrase"):
        read_certificate(cert, key)


def test_a_short_key_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"key\.pem: is too short"):
        read_certificate(*certificate(tmp_path, rsa.generate_private_key(65537, 1024)))


@pytest.mark.parametrize(
    "key", [ed25519.Ed25519PrivateKey.generate(), ec.generate_private_key(ec.SECP521R1())]
)
async def test_a_key_that_grpc_cannot_serve_is_refused_at_the_start(tmp_path, key):
    with pytest.raises(InputError, match="cannot serve TLS with this kind of key"):
        await tried_certificate(*certificate(tmp_path, key))
