"""Tricky Trek's one-move heuristic: the greedy bot, and the policy of the search's rollouts."""

from functools import lru_cache

from trek.games.game import HouseTurn
from trek.games.tricky_trek.state import BACKWARD, FORWARD, choices
from trek.v1.play_pb2 import GameStart

# Two deer leap 10, so the prey beyond these cannot matter to one move.
SIGHT = 10
# In spaces of progress: what a point of energy in the stomach is worth, and an animal as such.
ENERGY_WORTH = 2
ANIMAL_WORTH = 4
WIN = 1000


def forward_worth(animals: bytes, ahead: bytes) -> int:
    """Progress plus the change to the stomach, were the other lions to stand still."""
    energy = sum(animals)
    path = ahead + animals
    if energy >= len(path):
        return WIN
    return energy + ENERGY_WORTH * (path[energy - 1] - energy) - ANIMAL_WORTH * (len(animals) - 1)


def backward_worth(animal: int, behind: bytes) -> int:
    if animal > len(behind):
        return -WIN
    return ENERGY_WORTH * behind[-animal] + ANIMAL_WORTH - animal


def goes_backward(stomach: bytes, behind: bytes, ahead: bytes) -> bool:
    return backward_worth(stomach[0], behind) > forward_worth(stomach, ahead)


@lru_cache(maxsize=1 << 15)
def best_pick(stomach: bytes, ahead: bytes) -> tuple[str, bytes]:
    return max(choices(stomach).items(), key=lambda pick: forward_worth(pick[1], ahead))


class GreedyLion:
    def __init__(self, start: GameStart) -> None:
        self._seat = start.seat

    def choose(self, turn: HouseTurn) -> str:
        view = turn.view.tricky_trek
        row, spot, stomach = bytes(view.row[:]), view.lions[self._seat], bytes(view.stomach[:])
        ahead = row[spot:].replace(b"\0", b"")[:SIGHT]
        if len(stomach) > 1:
            return best_pick(stomach, ahead)[0]
        behind = row[:spot].replace(b"\0", b"")
        return BACKWARD if goes_backward(stomach, behind, ahead) else FORWARD
