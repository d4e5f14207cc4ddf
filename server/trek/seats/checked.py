"""How a submitted version is run and seated, alike on an arena and on its workers."""

import asyncio

from trek.bots.spec import BotSpec
from trek.seats.host_sealed import HostSealedSeat
from trek.seats.local import open_bot
from trek.table.seat import AnswerSink, Bot, BrokenBot, HostFault, Seat, SlowToStart
from trek.v1.game_pb2 import Clock
from trek.v1.play_pb2 import GameStart


class CheckedBot(Bot):
    """It has passed the arena's check and not changed since, so if it fails now, the host has."""

    def __init__(self, spec: BotSpec, clock: Clock) -> None:
        super().__init__(spec.player)
        # How long its latest `ready` took.
        self.startup_seconds = 0.0
        self._bot = open_bot(spec, clock, sandbox=True)

    async def ready(self) -> None:
        now = asyncio.get_running_loop().time
        began = now()
        try:
            await self._bot.ready()
            self.outside_games = self._bot.outside_games
        except SlowToStart:
            raise
        except BrokenBot as error:
            raise HostFault(str(error), self) from None
        finally:
            self.startup_seconds = now() - began

    def is_reused(self) -> bool:
        return self._bot.is_reused()

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        return HostSealedSeat(self._bot, start, sink)

    async def close(self) -> None:
        await self._bot.close()
