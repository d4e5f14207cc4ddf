"""A submitted version in a seat. It runs in the sandbox, and only while it has games."""

import asyncio

from trek.arena.builder import Builder
from trek.errors import InputError
from trek.seats.host_sealed import HostSealedSeat
from trek.seats.local import open_bot
from trek.table.seat import AnswerSink, Bot, BrokenBot, Seat
from trek.v1.game_pb2 import Clock, Player
from trek.v1.play_pb2 import GameStart


class SubmittedBot(Bot):
    """Takes one game at a time, as it has one core."""

    def __init__(self, player: Player, builder: Builder) -> None:
        super().__init__(player)
        # That of the game which it is about to play.
        self.clock = Clock()
        self._builder = builder
        self._bot: Bot | None = None
        self._changing = asyncio.Lock()

    @property
    def is_open(self) -> bool:
        return self._bot is not None

    async def ready(self) -> None:
        async with self._changing:
            if self._bot is None:
                try:
                    spec = await self._builder.built(self.player.name, self.player.version)
                except InputError as error:
                    raise BrokenBot(str(error)) from None
                self._bot = open_bot(spec, self.clock, sandbox=True)
            await self._bot.ready()

    def is_reused(self) -> bool:
        return self._bot is not None and self._bot.is_reused()

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        assert self._bot is not None
        return HostSealedSeat(self._bot, start, sink)

    async def close(self) -> None:
        async with self._changing:
            bot, self._bot = self._bot, None
            if bot is not None:
                await bot.close()
