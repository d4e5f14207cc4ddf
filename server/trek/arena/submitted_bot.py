"""A submitted version in a seat. It runs in the sandbox, and only while it has games."""

import asyncio

from trek.arena.builder import Builder
from trek.errors import TrekError
from trek.games.registry import loaded_games
from trek.seats.checked import CheckedBot
from trek.table.seat import AnswerSink, Bot, HostFault, Seat, SlowToStart
from trek.v1.game_pb2 import Clock, Player
from trek.v1.play_pb2 import GameStart


class SubmittedBot(Bot):
    """Takes one game at a time, as it has one core."""

    def __init__(self, player: Player, builder: Builder) -> None:
        super().__init__(player)
        # That of the game which it is about to play.
        self.clock = Clock()
        # How long it took to be ready for its latest game.
        self.startup_seconds = 0.0
        self._builder = builder
        self._bot: CheckedBot | None = None
        self._changing = asyncio.Lock()
        # How many rules files its sandbox was given.
        self._rules_files = 0

    @property
    def is_open(self) -> bool:
        return self._bot is not None

    def has_passed(self, game: str) -> bool:
        return self._builder.has_passed(self.player.name, self.player.version, game)

    async def ready(self) -> None:
        """A build that fails is the host's fault too, since the same one passed the check."""
        async with self._changing:
            try:
                if self._bot is not None and self._rules_files != len(loaded_games()):
                    await self._bot.close()
                self._rules_files = len(loaded_games())
                if self._bot is None:
                    spec = await self._builder.built(self.player.name, self.player.version)
                    self._bot = CheckedBot(spec, self.clock)
                try:
                    await self._bot.ready()
                    self.outside_games = self._bot.outside_games
                finally:
                    self.startup_seconds = self._bot.startup_seconds
            except SlowToStart:
                raise
            except (TrekError, OSError) as error:
                raise HostFault(str(error), self) from None

    def is_reused(self) -> bool:
        return self._bot is not None and self._bot.is_reused()

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        assert self._bot is not None
        return self._bot.sit(start, sink)

    async def close(self) -> None:
        async with self._changing:
            bot, self._bot = self._bot, None
            if bot is not None:
                await bot.close()
