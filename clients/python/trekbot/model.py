"""The forward model: the referee's own rules, from a position that a seat can work out."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from trek.games.game import Rules
from trek.games.plain import unwrapped
from trek.v1.game_pb2 import Event
from trek.v1.play_pb2 import GameStart
from trekbot.messages import GameView

T = TypeVar("T")


class _RandomDice:
    """Made-up luck. The game's real dice are secret."""

    def __init__(self, random: Random) -> None:
        self._random = random

    def roll(self) -> int:
        return int(self._random.random() * 6) + 1

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self._random.sample(items, len(items))


class Position:
    """A point in a game at which someone must decide, or its end. It never changes."""

    __slots__ = ("_dice", "_rules", "_state")

    def __init__(self, rules: Rules[Any], state: object, dice: _RandomDice) -> None:
        self._rules = rules
        self._state = state
        self._dice = dice

    @property
    def legal(self) -> Mapping[int, Sequence[str]]:
        """The seats that must decide, each with its actions. Empty when the game is over."""
        return self._rules.legal(self._state)

    @property
    def over(self) -> bool:
        return not self.legal

    @property
    def ranks(self) -> Sequence[int]:
        """By seat, from 1, if the game stopped here."""
        return self._rules.standing(self._state).ranks

    @property
    def scores(self) -> Sequence[int]:
        """By seat, if the game stopped here. Empty in a game without points."""
        return self._rules.standing(self._state).scores

    def view(self, seat: int) -> GameView:
        """What any seat would see, its secrets included."""
        view: GameView = unwrapped(self._rules.view(self._state, seat))
        return view

    def after(self, actions: Mapping[int, str]) -> "Position":
        """Plays an action for each seat in `legal`, with fresh dice, up to the next decision.

        Raises ValueError if an action is missing or not legal.
        """
        state, _ = self._rules.apply(self._state, actions, self._dice)
        return Position(self._rules, state, self._dice)


class Model:
    """Follows one game's public events, only as far as it is asked to."""

    def __init__(self, start: GameStart, random: Random) -> None:
        from trek.games.registry import GAMES

        game = GAMES[start.game]
        self._rules = game.rules(start.options, len(start.players), start.rules_version or None)
        self._spectator = self._rules.spectator()
        self._dice = _RandomDice(random)
        self._seen = 0

    def position(self, history: Sequence[Event]) -> Position:
        for event in history[self._seen :]:
            self._spectator.see(event)
        self._seen = len(history)
        return Position(self._rules, self._spectator.state(self._dice), self._dice)
