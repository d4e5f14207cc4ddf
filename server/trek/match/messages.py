"""Everything that a seat is told of a game is built here, so that secrets have one way out."""

from typing import Any

from trek.match.referee import Referee
from trek.match.setup import bot_seed
from trek.v1.game_pb2 import Event, View
from trek.v1.play_pb2 import GameEnd, GameStart, Turn


def game_start(referee: Referee, seat: int) -> GameStart:
    started = referee.started
    return GameStart(
        game_id=started.game_id,
        game=started.game,
        seat=seat,
        players=[player.name for player in started.players],
        options=started.options,
        bot_seed=bot_seed(referee.dice_seed, seat),
        clock=started.clock,
        rules_version=started.rules_version,
    )


def turn(referee: Referee, seat: int, first_event: int, into: Turn | None = None) -> Turn:
    """Building it `into` its place in another message saves a copy."""
    # Field by field and event by event, which takes less time than the constructor and `extend`.
    turn = Turn() if into is None else into
    turn.game_id = referee.game_id
    turn.seat = seat
    turn.step = referee.step
    turn.sealed = referee.sealed
    turn.time_ms = referee.move_us // 1000
    turn.bank_ms = referee.tallies[seat].bank_us // 1000
    turn.legal.extend(referee.legal[seat])
    referee.rules.write_view(referee.state, seat, turn.view)
    add_event = turn.events.add
    for event in referee.events[first_event:]:
        add_event().CopyFrom(event)
    turn.first_event = first_event
    return turn


class Question:
    """A turn whose parts are built only when they are read, which must be before the step ends."""

    __slots__ = ("_referee", "first_event", "legal", "seat", "step")

    def __init__(self, referee: Referee, seat: int, first_event: int) -> None:
        self.step = referee.step
        self.legal = referee.legal[seat]
        self.first_event = first_event
        self._referee, self.seat = referee, seat

    @property
    def game_id(self) -> str:
        return self._referee.game_id

    @property
    def time_ms(self) -> int:
        return self._referee.move_us // 1000

    @property
    def bank_ms(self) -> int:
        return self._referee.tallies[self.seat].bank_us // 1000

    @property
    def view(self) -> View:
        return self._referee.rules.view(self._referee.state, self.seat)

    def plain_view(self) -> dict[str, Any]:
        return self._referee.rules.plain_view(self._referee.state, self.seat)

    @property
    def events(self) -> list[Event]:
        return self._referee.events[self.first_event :]

    def allows(self, action: str) -> bool:
        """Whether the rules would take an action that is not listed. Raises RulesFailed."""
        return self._referee.rules.allows(self._referee.state, self.seat, action)

    def message(self, into: Turn | None = None) -> Turn:
        return turn(self._referee, self.seat, self.first_event, into)


def game_end(referee: Referee, first_event: int, head: bytes) -> GameEnd:
    return GameEnd(
        game_id=referee.game_id,
        result=referee.result,
        events=referee.events[first_event:],
        first_event=first_event,
        head=head,
    )
