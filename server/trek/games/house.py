"""The house bots by name. Each plays every game."""

from collections.abc import Callable
from random import Random
from typing import Protocol

from trek.errors import InputError, suggest
from trek.games.echo_tango.greedy import GreedyShip
from trek.games.echo_tango.search import SearchingShip
from trek.games.house_turn import HouseTurn
from trek.games.tricky_trek.greedy import GreedyLion
from trek.games.tricky_trek.search import SearchingLion
from trek.inputs.text import quoted
from trek.v1.play_pb2 import GameStart


class HousePlayer(Protocol):
    """One seat in one game. It must be given every turn of that seat, in order."""

    def choose(self, turn: HouseTurn) -> str: ...


class RandomPlayer:
    def __init__(self, start: GameStart) -> None:
        # Of Random's methods, only `random` is promised to repeat across Python versions.
        self._random = Random(start.bot_seed).random

    def choose(self, turn: HouseTurn) -> str:
        legal = turn.legal
        return legal[int(self._random() * len(legal))]


_PLAYERS: dict[str, dict[str, Callable[[GameStart], HousePlayer]]] = {
    "greedy": {"tricky-trek": GreedyLion, "echo-tango": GreedyShip},
    "search": {"tricky-trek": SearchingLion, "echo-tango": SearchingShip},
}

HOUSE_BOTS = ("random", *_PLAYERS)


def house_player(name: str, start: GameStart) -> HousePlayer:
    if name not in HOUSE_BOTS:
        raise InputError(f"unknown house bot {quoted(name)}; {suggest(name, HOUSE_BOTS)}")
    return RandomPlayer(start) if name == "random" else _PLAYERS[name][start.game](start)
