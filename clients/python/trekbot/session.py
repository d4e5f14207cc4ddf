"""A bot's side of the `Play` protocol, with no transport: what to answer to which message.

A session outlives its streams. Open each with `hello()`, pass what arrives to `receive`, and write
whatever `take()` gives after `receive` or `answer`. Use it from one thread at a time.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from trek.errors import TrekError
from trek.games.commitment import SALT_BYTES, digest
from trek.inputs.text import printable
from trek.v1.play_pb2 import (
    Commitments,
    GameEnd,
    GameStart,
    PlayRequest,
    PlayResponse,
    Refusal,
    Reveals,
    Turn,
    Welcome,
)

PROTOCOL = 1


class HostError(TrekError):
    """There is no point in going on with this host."""


class HostCheated(HostError):
    """What the host showed does not match what was committed."""


class SessionListener(Protocol):
    """Hears of each game, step and event once, however often the stream is reopened."""

    def start(self, start: GameStart) -> None: ...

    def turn(self, turn: Turn) -> None:
        """To be answered through `Session.answer`, before returning or later."""

    def end(self, game_id: str, end: GameEnd | None) -> None:
        """With None, the host no longer knows the game."""


@dataclass(slots=True)
class _StepAnswer:
    sealed: bool
    action: str | None = None
    salt: bytes = b""
    digest: bytes = b""
    commitments: dict[int, bytes] | None = None


@dataclass(slots=True)
class _GameProgress:
    seat: int
    events_seen: int = 0
    steps: dict[int, _StepAnswer] = field(default_factory=dict)


class Session:
    def __init__(
        self, player: SessionListener, max_games: int, warn: Callable[[str], object]
    ) -> None:
        self.welcome: Welcome | None = None
        # The host's reason, once it has said goodbye. The stream is then not to be reopened.
        self.goodbye: str | None = None
        self._player = player
        self._max_games = max_games
        self._warn = warn
        self._games: dict[str, _GameProgress] = {}
        self._outbox = PlayRequest()

    def hello(self) -> PlayRequest:
        """Begins a stream. Unsent answers are dropped, since the host asks again for them."""
        self._outbox = PlayRequest()
        request = PlayRequest()
        hello = request.messages.add().hello
        hello.protocol, hello.max_games = PROTOCOL, self._max_games
        hello.outside_games = True
        hello.game_ids.extend(self._games)
        return request

    def receive(self, response: PlayResponse) -> None:
        """Takes in a batch. Raises HostCheated."""
        for message in response.messages:
            match message.WhichOneof("kind"):
                case "turn":
                    self._on_turn(message.turn)
                case "commitments":
                    self._on_commitments(message.commitments)
                case "reveals":
                    self._on_reveals(message.reveals)
                case "start":
                    self._on_start(message.start)
                case "end":
                    self._on_end(message.end)
                case "welcome":
                    self._on_welcome(message.welcome)
                case "refusal":
                    self._on_refusal(message.refusal)
                case "goodbye":
                    self.goodbye = message.goodbye.reason
                    self._warn(f"the host says goodbye: {printable(self.goodbye)}")

    def answer(self, game_id: str, number: int, action: str) -> None:
        """The action for a step. Only the first counts, and none after the game's end."""
        game = self._games.get(game_id)
        if game is None or (step := game.steps.get(number)) is None or step.action is not None:
            return
        step.action = action
        if step.sealed:
            step.salt = os.urandom(SALT_BYTES)
            step.digest = digest(game_id, number, game.seat, action, step.salt)
        self._post(game_id, number, step)

    def take(self) -> PlayRequest | None:
        """All that is waiting to be sent, as one batch."""
        if not self._outbox.messages:
            return None
        request, self._outbox = self._outbox, PlayRequest()
        return request

    def _post(self, game_id: str, number: int, step: _StepAnswer) -> None:
        if step.action is None:
            return
        if step.sealed:
            commit = self._outbox.messages.add().commit
            commit.game_id, commit.step, commit.digest = game_id, number, step.digest
        else:
            act = self._outbox.messages.add().act
            act.game_id, act.step, act.action = game_id, number, step.action

    def _on_welcome(self, welcome: Welcome) -> None:
        self.welcome = welcome
        for game_id in welcome.unknown_game_ids:
            if self._games.pop(game_id, None):
                self._player.end(game_id, None)

    def _on_start(self, start: GameStart) -> None:
        if start.game_id not in self._games:
            self._games[start.game_id] = _GameProgress(start.seat)
            self._player.start(start)

    def _on_turn(self, turn: Turn) -> None:
        game_id, number = turn.game_id, turn.step
        if (game := self._games.get(game_id)) is None:
            return
        if step := game.steps.get(number):
            self._post(game_id, number, step)
        else:
            game.steps[number] = _StepAnswer(turn.sealed)
            _drop_seen_events(game, turn)
            self._player.turn(turn)

    def _on_commitments(self, message: Commitments) -> None:
        game_id, number = message.game_id, message.step
        if (game := self._games.get(game_id)) is None:
            return
        step = game.steps.get(number)
        if step is None or step.action is None:
            self._warn(
                f"{_place(message)}: an earlier process committed, so this one cannot reveal"
            )
            return
        listed = {each.seat: each.digest for each in message.commitments}
        if listed.get(game.seat) != step.digest:
            raise HostCheated(
                f"{_place(message)}: the host changed or dropped this bot's commitment"
            )
        if step.commitments not in (None, listed):
            raise HostCheated(f"{_place(message)}: the host changed the commitments after a reveal")
        step.commitments = listed
        reveal = self._outbox.messages.add().reveal
        reveal.game_id, reveal.step = game_id, number
        reveal.action, reveal.salt = step.action, step.salt

    def _on_reveals(self, message: Reveals) -> None:
        game_id, number = message.game_id, message.step
        game = self._games.get(game_id)
        if game is None or (step := game.steps.get(number)) is None or step.commitments is None:
            return
        if left_out := step.commitments.keys() - {answer.seat for answer in message.answers}:
            raise HostCheated(f"{_place(message)}: the host left out seat {min(left_out)}'s reveal")
        for answer in message.answers:
            seat = answer.seat
            opened = digest(game_id, number, seat, answer.action, answer.salt)
            if not answer.fault and opened != step.commitments.get(seat):
                raise HostCheated(
                    f"{_place(message)}: the host took a reveal from seat {seat} "
                    "that does not match its commitment"
                )

    def _on_end(self, end: GameEnd) -> None:
        if game := self._games.pop(end.game_id, None):
            _drop_seen_events(game, end)
            self._player.end(end.game_id, end)

    def _on_refusal(self, refusal: Refusal) -> None:
        place = f"{_place(refusal)}: " if refusal.game_id else ""
        self._warn(f"{place}the host refused a message: {printable(refusal.reason)}")


def _drop_seen_events(game: _GameProgress, message: Turn | GameEnd) -> None:
    if (repeated := game.events_seen - message.first_event) > 0:
        del message.events[:repeated]
        message.first_event = game.events_seen
    game.events_seen = message.first_event + len(message.events)


def _place(message: Commitments | Reveals | Refusal) -> str:
    return f"game {printable(message.game_id)}, step {message.step}"
