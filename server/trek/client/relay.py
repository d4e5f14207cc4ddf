"""Seats a local bot in an arena: keeps the Play stream open, and seals the bot's moves for it."""

import asyncio
from collections import deque
from collections.abc import Callable

import grpc

from trek.client.login import Login
from trek.errors import TrekError
from trek.reporting import Notify
from trek.seats.host_sealed import HostSealedSeat
from trek.seats.house import HouseBot
from trek.table.seat import Bot, BrokenBot, Seat, bounded_action
from trek.v1.play_pb2 import GameEnd, GameStart, PlayResponse, Turn
from trek.v1.play_pb2_grpc import PlayServiceStub
from trekbot.callbacks import keep_receipt
from trekbot.channel import Backoff, bearer, open_aio_channel
from trekbot.session import Session

# Deaths in one game after which the bot is not started again until the next.
_MOST_CRASHES = 3


class Relay:
    """The `SessionListener` of a session. The bot must be `ready`."""

    def __init__(
        self,
        bot: Bot,
        login: Login,
        games: int | None,
        on_end: Callable[[GameStart, GameEnd], None],
        on_output: Callable[[str], None],
        notify: Notify,
    ) -> None:
        """It leaves after so many `games`, or with None when it is told to."""
        self.bot, self.on_output, self.notify = bot, on_output, notify
        self.played = 0
        self._login, self._most_games, self._on_end = login, games, on_end
        self._session = Session(self, 1 if isinstance(bot, HouseBot) else bot.capacity, notify)
        self._games: dict[str, _RelayedGame] = {}
        # Games that wait for a seat, because the bot is starting or is full.
        self._unseated: deque[_RelayedGame] = deque()
        self._to_seat, self._to_send = asyncio.Event(), asyncio.Event()
        self._leaving = False
        self._gone = asyncio.Event()

    async def run(self) -> None:
        """Returns when it is told to stop. Raises TrekError."""
        duties = self._stay_connected(), self._seat_games(), self._gone.wait()
        tasks = [asyncio.create_task(duty) for duty in duties]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def leave(self) -> None:
        """At the first moment when it has no game."""
        self._leaving = True
        if not self._games:
            self._gone.set()

    def start(self, start: GameStart) -> None:
        if not self._gone.is_set():
            game = self._games[start.game_id] = _RelayedGame(self, start)
            self.find_seat(game)

    def turn(self, turn: Turn) -> None:
        if game := self._games.get(turn.game_id):
            game.turn(turn)

    def end(self, game_id: str, end: GameEnd | None) -> None:
        if game := self._games.pop(game_id, None):
            game.stand_up(end)
            self._to_seat.set()
            if end is not None:
                self.played += 1
                keep_receipt(end)
                self._on_end(game.start, end)
            if self.played == self._most_games or self._leaving:
                self.leave()

    def answer(self, game_id: str, step: int, action: str) -> None:
        self._session.answer(game_id, step, action)
        self._to_send.set()

    def find_seat(self, game: "_RelayedGame") -> None:
        self._unseated.append(game)
        self._to_seat.set()

    async def _seat_games(self) -> None:
        while True:
            await self._to_seat.wait()
            self._to_seat.clear()
            while self._unseated and self._has_room():
                game = self._unseated.popleft()
                try:
                    await self.bot.ready()
                except BrokenBot as error:
                    raise TrekError(str(error)) from None
                if game.start.game_id in self._games:
                    game.sit_down()

    def _has_room(self) -> bool:
        return sum(game.seat is not None for game in self._games.values()) < self.bot.capacity

    async def _stay_connected(self) -> None:
        backoff = Backoff(self._login.server, self.notify)
        while True:
            async with open_aio_channel(self._login.server, self._login.ca) as channel:
                failure = await self._converse(channel, backoff)
            if failure is not None:
                await asyncio.sleep(backoff.failed(*failure))

    async def _converse(
        self, channel: grpc.aio.Channel, backoff: Backoff
    ) -> tuple[grpc.StatusCode, str | None] | None:
        """Returns how the stream broke, or None if it is to be opened again at once."""
        session = self._session
        call = PlayServiceStub(channel).Play(metadata=bearer(self._login.token or ""))

        hello = session.hello()
        hello.messages[0].hello.outside_games = self.bot.outside_games
        if self._leaving:
            hello.messages[0].hello.max_games = 1
        several = hello.messages[0].hello.max_games > 1

        async def write() -> None:
            request = hello
            try:
                while True:
                    await call.write(request)
                    while (taken := session.take()) is None:
                        self._to_send.clear()
                        await self._to_send.wait()
                    request = taken
            except (grpc.RpcError, asyncio.InvalidStateError):
                pass  # the reader hears of it too

        writer = asyncio.create_task(write())
        try:
            while isinstance(response := await call.read(), PlayResponse):
                backoff.connected()
                session.receive(response)
                self._to_send.set()
                if session.goodbye is not None:
                    raise TrekError("the arena ended this connection")
                if self._leaving and several and self._games:
                    return None  # to ask for one game at a time, so that they run out
            return await call.code(), await call.details()
        except grpc.aio.AioRpcError as error:
            return error.code(), error.details()
        finally:
            writer.cancel()


class _RelayedGame:
    """The bot's sink in one game. If its process dies, a new one is given the game so far."""

    def __init__(self, relay: Relay, start: GameStart) -> None:
        self.start = start
        self.seat: Seat | None = None
        self._relay = relay
        # The turn that it owes, with every event since the start.
        self._whole = Turn()
        self._owes = False
        # Whether the seat has been given all the events in `_whole`.
        self._told = False
        self._crashes = 0

    def sit_down(self) -> None:
        self.seat = HostSealedSeat(self._relay.bot, self.start, self)
        self.repeat()

    def stand_up(self, end: GameEnd | None) -> None:
        seat, self.seat = self.seat, None
        if seat is not None:
            seat.end(end)

    def turn(self, turn: Turn) -> None:
        whole = Turn(events=self._whole.events)
        whole.MergeFrom(turn)
        whole.first_event = 0
        self._whole, self._owes = whole, True
        if self.seat is not None:
            told, self._told = self._told, True
            self.seat.turn(turn if told else whole)

    def choose(self, step: int, action: str) -> None:
        self._owes &= step != self._whole.step
        action = bounded_action(action, self.start.options.HasField("outside"))
        self._relay.answer(self.start.game_id, step, action)

    def repeat(self) -> None:
        self._told = self._owes
        if self.seat is not None and self._owes:
            self.seat.turn(self._whole)

    def output(self, text: str) -> None:
        self._relay.on_output(text)

    def crashed(self, reason: str) -> None:
        if self.seat is not None:
            self._relay.notify(
                f"{self._relay.bot.player.name}, in game {self.start.game_id}: {reason}"
            )
            self.stand_up(None)
            self._crashes += 1
            if self._crashes < _MOST_CRASHES:
                self._relay.find_seat(self)
