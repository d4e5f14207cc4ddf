"""Has a local gRPC bot open each commitment at once, so that its host can seal the move instead.

The host then holds the opening, and can reveal it even if the bot's process is gone by then.
"""

from typing import Protocol

from trek.games.commitment import digest
from trek.table.seat import Bot, Refused, Seat
from trek.v1.game_pb2 import Answer, Commitment
from trek.v1.play_pb2 import (
    REFUSAL_KIND_NOT_ASKED,
    Commitments,
    GameEnd,
    GameStart,
    Reveals,
    Turn,
)


class ChoiceSink(Protocol):
    """The part of an `AnswerSink` that takes no commitments."""

    def choose(self, step: int, action: str) -> None: ...

    def repeat(self) -> None: ...

    def output(self, text: str) -> None: ...

    def crashed(self, reason: str) -> None: ...


class HostSealedSeat(Seat):
    """Sits between any local bot and a sink, which is handed nothing but plain choices."""

    def __init__(self, bot: Bot, start: GameStart, sink: ChoiceSink) -> None:
        self._game_id, self._number, self._sink = start.game_id, start.seat, sink
        # By the steps that it was asked, its digest. A repeat from one step must not undo the next.
        self._sealed: dict[int, bytes] = {}
        self._seat = bot.sit(start, self)

    def turn(self, turn: Turn) -> None:
        self._sealed.setdefault(turn.step, b"")
        self._seat.turn(turn)

    def end(self, end: GameEnd | None) -> None:
        self._seat.end(end)

    def choose(self, step: int, action: str) -> None:
        self._sink.choose(step, action)

    def act(self, step: int, action: str) -> None:
        self.choose(step, action)

    def commit(self, step: int, digest: bytes) -> None:
        if step not in self._sealed:
            raise Refused(REFUSAL_KIND_NOT_ASKED, "you have not been asked at this step")
        self._sealed[step] = digest
        own = Commitment(seat=self._number, digest=digest)
        self._seat.commitments(Commitments(game_id=self._game_id, step=step, commitments=[own]))

    def reveal(self, step: int, action: str, salt: bytes) -> None:
        if self._sealed.get(step) != digest(self._game_id, step, self._number, action, salt):
            self.output(f"[trekctl: the reveal for step {step} matches no commitment]\n")
            raise Refused(REFUSAL_KIND_NOT_ASKED, "this reveal matches no commitment of yours")
        own = Answer(seat=self._number, action=action, salt=salt)
        self._seat.reveals(Reveals(game_id=self._game_id, step=step, answers=[own]))
        self.choose(step, action)

    def repeat(self) -> None:
        self._sink.repeat()

    def output(self, text: str) -> None:
        self._sink.output(text)

    def crashed(self, reason: str) -> None:
        self._sink.crashed(reason)
