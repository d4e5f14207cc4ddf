"""What a bot is told. It is unpacked on demand, so that a bot pays only for what it reads."""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from time import monotonic
from typing import Any

from trek.games.plain import plain, unwrapped
from trek.v1 import play_pb2
from trek.v1.game_pb2 import Event, Result
from trekbot.messages import GameOptions, GameView
from trekbot.model import Model, Position


class SeatContext:
    """What lasts from a game's start to its end."""

    def __init__(self, start: play_pb2.GameStart) -> None:
        self.start = start
        self.memory: dict[Any, Any] = {}
        self.unread: list[Sequence[Event]] = []
        self._history: list[Any] = []

    @cached_property
    def random(self) -> Random:
        return Random(self.start.bot_seed)

    @cached_property
    def model(self) -> Model:
        start = self.start
        return Model(
            start.game, start.options, len(start.players), start.rules_version, self.random
        )

    def turn(self, turn: play_pb2.Turn, received: float) -> "Turn":
        self.unread.append(turn.events)
        return Turn(self, turn, received)

    def readable(self, events: Sequence[Event]) -> Sequence[Any]:
        """An outside game's events are dicts, its faults and forfeits too."""
        return list(map(plain, events)) if self.start.options.HasField("outside") else events

    def history(self) -> Sequence[Any]:
        for events in self.unread:
            self._history.extend(self.readable(events))
        self.unread.clear()
        return self._history


class Start:
    """A seat in a game. `Turn` and `End` have all of this too."""

    def __init__(self, context: SeatContext) -> None:
        self._context = context

    @property
    def game_id(self) -> str:
        return self._context.start.game_id

    @property
    def game(self) -> str:
        """Its name, such as `tricky-trek`."""
        return self._context.start.game

    @property
    def seat(self) -> int:
        """Yours, from 0."""
        return self._context.start.seat

    @property
    def players(self) -> list[str]:
        """Names, by seat."""
        return self._context.start.players[:]

    @cached_property
    def options(self) -> GameOptions:
        options: GameOptions = unwrapped(self._context.start.options)
        return options

    @property
    def random(self) -> Random:
        """Seeded for this seat and game, so that the same run gives the same moves."""
        return self._context.random

    @property
    def memory(self) -> dict[Any, Any]:
        """Yours to fill. It starts empty in each game."""
        return self._context.memory

    @property
    def history(self) -> Sequence[Any]:
        """Every public event so far: `Event` messages, or in an outside game dicts."""
        return self._context.history()


class Turn(Start):
    """A decision to make. Answer with one of `legal`, or any other action that the rules allow."""

    def __init__(self, context: SeatContext, turn: play_pb2.Turn, received: float) -> None:
        self._context = context
        self._turn = turn
        self._received = received
        # The first is what would be played for you after a fault.
        self.legal: list[str] = turn.legal[:]

    @property
    def step(self) -> int:
        return self._turn.step

    @cached_property
    def view(self) -> GameView:
        view: GameView = unwrapped(self._turn.view)
        return view

    @cached_property
    def events(self) -> Sequence[Any]:
        """What happened in public since your last turn."""
        return self._context.readable(self._turn.events)

    @property
    def time_left_ms(self) -> float:
        """What is left of this move's time, counting down. Below zero, the bank is paying."""
        return self._turn.time_ms - (monotonic() - self._received) * 1000

    @property
    def bank_ms(self) -> int:
        """What was left of the game's bank when the turn began."""
        return self._turn.bank_ms

    def position(self) -> Position:
        """The game as it stands, to search from. Each call guesses what is unseen anew."""
        return self._context.model.position(self.history, self._turn.view, self.seat)


class End(Start):
    """A game that is over."""

    def __init__(self, context: SeatContext, end: play_pb2.GameEnd) -> None:
        self._context = context
        self._end = end

    @property
    def result(self) -> Result:
        """`ranks`, `scores` and `faults` by seat, and over gRPC the `ending`."""
        return self._end.result

    @cached_property
    def events(self) -> Sequence[Any]:
        """What happened in public since your last turn."""
        return self._context.readable(self._end.events)

    @property
    def receipt(self) -> str:
        """The final hash of the game's log, for `trekctl verify ID --head RECEIPT`."""
        return self._end.head.hex()
