"""Random draws that any language can repeat. docs/log-format.md gives the method."""

from collections.abc import Sequence
from hashlib import sha256
from struct import unpack
from typing import Protocol, TypeVar

T = TypeVar("T")

_WORD = 1 << 32


class Dice(Protocol):
    """Where a game gets its chance from, so that it can be replayed."""

    def below(self, bound: int) -> int:
        """A whole number from 0 to `bound` - 1."""

    def roll(self) -> int:
        """A whole number from 1 to 6."""

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """A new list."""


def derive(seed: bytes, label: str) -> bytes:
    """A seed for one purpose, from which neither its parent nor its siblings can be found."""
    return sha256(f"trek-seed-v1\n{label}\n".encode() + seed).digest()


class Chance:
    """A SHA-256 counter stream, read as 32-bit words."""

    def __init__(self, seed: bytes) -> None:
        self._seed = seed
        self._blocks = 0
        self._unread: list[int] = []

    def below(self, bound: int) -> int:
        """A uniform integer from 0 to `bound` - 1."""
        if not 0 < bound <= _WORD:
            raise ValueError(f"below() takes a number from 1 to 2**32, not {bound!r}")
        fair = _WORD - _WORD % bound
        while True:
            if not self._unread:
                block = sha256(self._seed + self._blocks.to_bytes(8)).digest()
                self._unread = list(unpack(">8I", block))
                self._blocks += 1
            word = self._unread.pop(0)
            if word < fair:
                return word % bound

    def roll(self) -> int:
        return self.below(6) + 1

    def shuffled(self, items: Sequence[T]) -> list[T]:
        order = list(items)
        for last in range(len(order) - 1, 0, -1):
            other = self.below(last + 1)
            order[last], order[other] = order[other], order[last]
        return order
