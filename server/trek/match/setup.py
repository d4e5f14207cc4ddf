"""What a game needs before its first move: an id, seeds and a clock."""

import secrets
from base64 import b32encode
from hashlib import sha256

from trek.games.chance import derive
from trek.v1.game_pb2 import Clock
from trek.v1.log_pb2 import Fixture

MAX_CLOCK_MS = 3_600_000
DEFAULT_CLOCK = Clock(
    move_ms=1000, bank_ms=2000, startup_ms=10_000, latency_ms=200, reveal_ms=1000, max_faults=3
)


def clock_with(**changes: int) -> Clock:
    """The default clock, but for these fields."""
    return Clock(**{field.name: value for field, value in DEFAULT_CLOCK.ListFields()} | changes)


def new_game_id() -> str:
    """Twelve characters, 60 random bits."""
    return b32encode(secrets.token_bytes(10)).decode()[:12].lower()


def run_seed(chosen: int | str | None) -> bytes:
    """The root of a run's deals and dice: secret, unless the user chose it."""
    return secrets.token_bytes(32) if chosen is None else derive(ascii(str(chosen)).encode(), "run")


def deal_seed(seed: bytes, fixture: Fixture) -> bytes:
    return derive(seed, f"deal {fixture.round}.{fixture.table}.{fixture.deal}")


def dice_seed(seed: bytes, fixture: Fixture) -> bytes:
    return derive(seed, f"dice {fixture_key(fixture)}")


def fixture_key(fixture: Fixture) -> str:
    return f"{fixture.round}.{fixture.table}.{fixture.deal}.{fixture.rotation}"


def dice_commitment(game_id: str, dice: bytes) -> bytes:
    return sha256(f"trek-dice-v1\n{game_id}\n".encode() + dice).digest()


def bot_seed(dice: bytes, seat: int) -> int:
    """From the dice seed, so that no bot can work out another's."""
    return int.from_bytes(derive(dice, f"bot {seat}")[:4]) >> 1
