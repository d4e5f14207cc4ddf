"""The digest that seals an action, shared by the referee and the SDK."""

from hashlib import sha256

SALT_BYTES = 32
DIGEST_BYTES = 32


def digest(game_id: str, step: int, seat: int, action: str, salt: bytes) -> bytes:
    return sha256(f"trek-commit-v1\n{game_id}\n{step}\n{seat}\n{action}\n".encode() + salt).digest()
