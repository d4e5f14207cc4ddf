"""Feeds a bot one seat's turns of a recorded game, with no clock. The game goes on as recorded."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import NamedTuple

from trek.errors import TrekError
from trek.games.plain import enum_name
from trek.inputs.text import quoted
from trek.match import messages
from trek.match.chain import Link, head
from trek.match.referee import Referee
from trek.match.replay import Replayer
from trek.table.seat import Bot, Refused, Seat
from trek.v1.game_pb2 import Answer, FaultKind
from trek.v1.log_pb2 import Resolved
from trek.v1.play_pb2 import REFUSAL_KIND_NOT_ASKED, Commitments, Reveals


class Choice(NamedTuple):
    step: int
    # What the seat gave in the game, or None, and the name of its fault if it had one.
    recorded: str | None
    fault: str | None
    # What the bot gives now.
    action: str
    legal: Sequence[str]

    @property
    def differs(self) -> bool:
        return self.action != self.recorded


async def debug_seat(
    replay: Replayer, links: Sequence[Link], seat: int, bot: Bot, on_output: Callable[[str], None]
) -> AsyncGenerator[Choice, None]:
    """Each choice comes while `replay.referee` still stands before its step."""
    referee = replay.referee
    await bot.ready()
    sink = _UntimedSink(referee, seat, on_output)
    sink.seat = bot.sit(messages.game_start(referee, seat), sink)
    told, end = 0, None
    try:
        for resolved in replay.steps():
            if seat not in referee.asked:
                continue
            sink.ask(told)
            told = len(referee.events)
            answer = await sink.answer
            if answer is None:
                name = quoted(bot.player.name)
                raise TrekError(f"bot {name} stopped at step {resolved.step}: {sink.crash}")
            sink.show_reveals(resolved, answer)
            recorded = next(given for given in resolved.answers if given.seat == seat)
            fault = enum_name(FaultKind, recorded.fault)
            legal = list(referee.legal[seat])
            yield Choice(resolved.step, recorded.action or None, fault, answer.action, legal)
        end = messages.game_end(referee, told, head(links))
    finally:
        sink.seat.end(end)


class _UntimedSink:
    seat: Seat
    # None if the bot has crashed.
    answer: asyncio.Future[Answer | None]

    def __init__(self, referee: Referee, number: int, on_output: Callable[[str], None]) -> None:
        self._referee, self._number, self._on_output = referee, number, on_output
        self._step: int | None = None
        self._digest: bytes | None = None
        self.crash = ""

    def ask(self, told: int) -> None:
        self.answer = asyncio.get_running_loop().create_future()
        self._step, self._digest = self._referee.step, None
        if self.crash:
            self._settle(None)
        else:
            self.seat.turn(messages.turn(self._referee, self._number, told))

    def show_reveals(self, resolved: Resolved, answer: Answer) -> None:
        """A bot that seals its own moves checks these, so its own must be the one it just gave."""
        if self._digest is not None:
            answers = [
                answer if given.seat == self._number else given for given in resolved.answers
            ]
            game_id = self._referee.game_id
            self.seat.reveals(Reveals(game_id=game_id, step=resolved.step, answers=answers))

    def choose(self, step: int, action: str) -> None:
        if step == self._step:
            self._settle(Answer(seat=self._number, action=action))

    def act(self, step: int, action: str) -> None:
        self.choose(step, action)

    def commit(self, step: int, digest: bytes) -> None:
        if step != self._step or not self._referee.sealed:
            raise Refused(REFUSAL_KIND_NOT_ASKED, "you have not been asked to commit at this step")
        self._digest = digest
        commitments = Commitments(game_id=self._referee.game_id, step=step)
        digests = {**(self._referee.commitments or {}), self._number: digest}
        for seat in sorted(digests):
            commitments.commitments.add(seat=seat, digest=digests[seat])
        self.seat.commitments(commitments)

    def reveal(self, step: int, action: str, salt: bytes) -> None:
        if step == self._step:
            self._settle(Answer(seat=self._number, action=action, salt=salt))

    def repeat(self) -> None:
        if self._step is not None:
            self.seat.turn(messages.turn(self._referee, self._number, 0))

    def output(self, text: str) -> None:
        self._on_output(text)

    def crashed(self, reason: str) -> None:
        self.crash = reason
        if self._step is not None:
            self._settle(None)

    def _settle(self, answer: Answer | None) -> None:
        self._step = None
        if not self.answer.done():
            self.answer.set_result(answer)
