"""The classic Elo update, one game at a time. It needs no numpy."""

from collections.abc import MutableMapping, Sequence
from typing import TypeVar

from trek.rating.scale import expected_score

K = TypeVar("K")


def update(elos: MutableMapping[K, float], pairs: Sequence[tuple[K, K, float]], k: float) -> None:
    """Every pair of a table is judged by the ratings from before the game."""
    gains = [k * (score - expected_score(elos[a] - elos[b])) for a, b, score in pairs]
    for (first, second, _), gain in zip(pairs, gains, strict=True):
        elos[first] += gain
        elos[second] -= gain
