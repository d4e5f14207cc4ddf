"""A bot at the far end of a Play stream. It outlives its streams, and knows nothing of gRPC."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from typing import Protocol

from trek.match.messages import Question
from trek.table.seat import PROTOCOL, AnswerSink, Bot, Refused, Seat
from trek.v1.game_pb2 import Event, Player
from trek.v1.play_pb2 import (
    REFUSAL_KIND_MALFORMED,
    REFUSAL_KIND_UNKNOWN_GAME,
    BotMessage,
    Commitments,
    GameEnd,
    GameStart,
    Goodbye,
    Hello,
    HostMessage,
    Refusal,
    Reveals,
    Turn,
    Welcome,
)

MAX_GAMES = 256
TAKEN_OVER = "a newer connection with the same token has taken over"
_MAX_ID_LENGTH = 64

# A message, or a function that builds it in its place in a batch, which spares a copy.
Outgoing = HostMessage | Callable[[HostMessage], object]


def filled(empty: HostMessage, outgoing: Outgoing) -> HostMessage:
    if callable(outgoing):
        outgoing(empty)
    else:
        empty.CopyFrom(outgoing)
    return empty


class Stream(Protocol):
    """One open stream, from the host's side. Neither method blocks."""

    def send(self, outgoing: Outgoing) -> None: ...

    def close(self) -> None:
        """Ends the stream once what was sent has gone out."""


class StreamBot(Bot):
    """Subclasses say what `ready` waits for: a child process, or an entrant to turn up."""

    def __init__(self, player: Player, max_games: int = MAX_GAMES) -> None:
        super().__init__(player)
        # Set while a stream is open and past its hello.
        self.connected = asyncio.Event()
        # The games that it sits in.
        self.seats: dict[str, StreamSeat] = {}
        self.outside_games = False
        self._max_games = max_games
        self._stream: Stream | None = None
        self._last_sink: AnswerSink | None = None
        # Recent ends and the events before each, for a bot whose stream dropped as they went out.
        self._ends: OrderedDict[str, tuple[list[Event], GameEnd]] = OrderedDict()

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        seat = self.seats[start.game_id] = StreamSeat(self, start, sink)
        self._last_sink = sink
        seat.send(HostMessage(start=start))
        return seat

    def send(self, outgoing: Outgoing) -> None:
        """With no stream open the message is dropped: a reconnect repeats what still matters."""
        if self._stream is not None:
            self._stream.send(outgoing)

    def output(self, text: str) -> None:
        """Its process's output goes to the game that it is answering, or last answered."""
        if self._last_sink is not None:
            self._last_sink.output(text)

    def say_goodbye(self, reason: str) -> None:
        if stream := self._stream:
            stream.send(HostMessage(goodbye=Goodbye(reason=reason)))
            stream.close()
            self.detach(stream)

    # Hooks for subclasses.

    def asked(self, game_id: str, step: int) -> None:
        """It has been sent a turn, or commitments."""

    def answered(self, game_id: str, step: int) -> None:
        """It has sent an answer, whether or not that is taken."""

    def new_batch(self) -> None:
        """The messages that follow came in together."""

    def before_answer(self) -> None:
        """Called before an answer is handed in, so that output can be filed under its step."""

    def missed_end(self, game_id: str) -> GameEnd | None:
        """With every event, since the bot may have missed turns too."""
        if game_id not in self._ends:
            return None
        told, end = self._ends[game_id]
        events = [*told[: end.first_event], *end.events]
        return GameEnd(game_id=game_id, result=end.result, events=events, head=end.head)

    def expects(self, game_id: str) -> bool:
        """Whether the bot has a seat in a running game, though the table may not be set yet."""
        return game_id in self.seats

    # What a stream calls.

    def attach(self, stream: Stream, hello: Hello) -> None:
        self.say_goodbye(TAKEN_OVER)
        self._stream = stream
        self.capacity = min(max(hello.max_games, 1), self._max_games)
        self.outside_games = hello.outside_games
        over = [game_id for game_id in hello.game_ids[:MAX_GAMES] if not self.expects(game_id)]
        ends = {game_id: self.missed_end(game_id) for game_id in over}
        welcome = Welcome(
            name=self.player.name,
            max_games=self.capacity,
            unknown_game_ids=[game_id for game_id, end in ends.items() if end is None],
        )
        stream.send(HostMessage(welcome=welcome))
        for end in ends.values():
            if end is not None:
                stream.send(HostMessage(end=end))
        for seat in self.seats.values():
            seat.send(HostMessage(start=seat.start))
            seat.sink.repeat()
        self.connected.set()

    def detach(self, stream: Stream) -> None:
        if stream is self._stream:
            self._stream = None
            self.connected.clear()

    def receive(self, stream: Stream, message: BotMessage) -> None:
        """Takes one message from a stream. A wrong one is refused inside the stream."""
        kind = message.WhichOneof("kind")
        if kind == "hello" and message.hello.protocol == PROTOCOL:
            if stream is not self._stream:
                self.attach(stream, message.hello)
            return
        if kind is None or kind == "hello" or stream is not self._stream:
            reason = f"begin with a hello for protocol {PROTOCOL}, then act, commit or reveal"
            stream.send(HostMessage(refusal=Refusal(kind=REFUSAL_KIND_MALFORMED, reason=reason)))
            return
        answer = getattr(message, kind)
        game_id, step = answer.game_id, answer.step
        self.answered(game_id, step)
        try:
            seat = self.seats.get(game_id)
            if seat is None:
                raise Refused(REFUSAL_KIND_UNKNOWN_GAME, "you have no seat in such a running game")
            self._last_sink = seat.sink
            if kind == "reveal":
                seat.sink.reveal(step, answer.action, answer.salt)
                return
            self.before_answer()
            if kind == "commit":
                seat.sink.commit(step, answer.digest)
            else:
                seat.sink.act(step, answer.action)
        except Refused as refused:
            refusal = Refusal(
                game_id=game_id[:_MAX_ID_LENGTH],
                step=step,
                kind=refused.kind,
                reason=str(refused),
            )
            stream.send(HostMessage(refusal=refusal))

    def leave(self, game_id: str, end: GameEnd | None) -> None:
        seat = self.seats.pop(game_id)
        if seat.sink is self._last_sink:
            self._last_sink = None
        if end is not None:
            self._ends[game_id] = seat.events_told, end
            if len(self._ends) > 2 * self.capacity:
                self._ends.popitem(last=False)
            seat.send(HostMessage(end=end))


class StreamSeat(Seat):
    def __init__(self, bot: StreamBot, start: GameStart, sink: AnswerSink) -> None:
        self.start = start
        self.sink = sink
        self.events_told: list[Event] = []
        self._bot = bot
        self._game_id, self._options = start.game_id, start.options

    def send(self, outgoing: Outgoing) -> None:
        """An older client that has taken the stream over is told nothing of an outside game."""
        if self._bot.can_play(self._options):
            self._bot.send(outgoing)

    def ask(self, question: Question) -> None:
        self._send_turn(question, lambda message: question.message(message.turn))

    def turn(self, turn: Turn) -> None:
        self._send_turn(turn, HostMessage(turn=turn))

    def commitments(self, commitments: Commitments) -> None:
        self._bot.asked(self._game_id, commitments.step)
        self.send(lambda message: message.commitments.CopyFrom(commitments))

    def reveals(self, reveals: Reveals) -> None:
        self.send(lambda message: message.reveals.CopyFrom(reveals))

    def end(self, end: GameEnd | None) -> None:
        self._bot.leave(self._game_id, end)

    def _send_turn(self, turn: Turn | Question, outgoing: Outgoing) -> None:
        if not self._bot.remote:  # an arena reads what an entrant missed from the log
            self.events_told[turn.first_event :] = turn.events
        self._bot.asked(self._game_id, turn.step)
        self.send(outgoing)
