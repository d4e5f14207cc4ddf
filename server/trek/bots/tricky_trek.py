"""Tricky Trek's one-move heuristic."""

from functools import lru_cache

from trek.games.tricky_trek.state import BACKWARD, FORWARD, choices
from trek.v1.play_pb2 import GameStart, Turn

# A pick never goes further than two deer, so prey beyond that cannot matter.
REACH = 10
# Worth in spaces of progress: of each point of energy held, and of each animal.
ENERGY_WORTH = 2.0
ANIMAL_WORTH = 4.0


def worth(animals: bytes, ahead: bytes) -> float:
    """How good a forward leap looks, were the other lions to stand still."""
    energy = sum(animals)
    if energy >= len(ahead) + len(animals) and len(ahead) <= REACH:
        return float("inf")
    ate = (ahead + animals)[energy - 1]
    return energy + ENERGY_WORTH * (ate - energy) - ANIMAL_WORTH * (len(animals) - 1)


@lru_cache(maxsize=1 << 14)
def best_pick(stomach: bytes, ahead: bytes) -> str:
    picks = choices(stomach)
    return max(picks, key=lambda action: worth(picks[action], ahead))


def best_direction(animal: int, behind: bytes, ahead: bytes) -> str:
    going_back = ENERGY_WORTH * behind[-animal] + ANIMAL_WORTH - animal
    return BACKWARD if going_back > worth(bytes([animal]), ahead) else FORWARD


class GreedyLion:
    def __init__(self, start: GameStart) -> None:
        self._seat = start.seat

    def choose(self, turn: Turn) -> str:
        view = turn.view.tricky_trek
        row, spot, stomach = bytes(view.row[:]), view.lions[self._seat], bytes(view.stomach[:])
        ahead = row[spot:].replace(b"\0", b"")[: REACH + 1]
        if len(stomach) == 1:
            return best_direction(stomach[0], row[:spot].replace(b"\0", b""), ahead)
        return best_pick(stomach, ahead)
