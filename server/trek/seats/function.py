"""A Python function in a seat. It is the one that `trekbot.run` takes, called in this process."""

from collections.abc import Callable
from time import monotonic

import trekbot
from trek.table.seat import AnswerSink, Bot, Seat
from trek.v1.game_pb2 import Player
from trek.v1.play_pb2 import GameStart, Turn
from trekbot.turn import SeatContext

Choose = Callable[[trekbot.Turn], str]


class FunctionBot(Bot):
    """Nothing can stop a function, so it has no clock. What it raises breaks the game off."""

    timed = False

    def __init__(self, player: Player, choose: Choose) -> None:
        super().__init__(player)
        self._choose = choose

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        return _FunctionSeat(self._choose, SeatContext(start), sink)


class _FunctionSeat(Seat):
    def __init__(self, choose: Choose, context: SeatContext, sink: AnswerSink) -> None:
        self._choose, self._context, self._sink = choose, context, sink

    def turn(self, turn: Turn) -> None:
        self._sink.choose(turn.step, self._choose(self._context.turn(turn, monotonic())))
