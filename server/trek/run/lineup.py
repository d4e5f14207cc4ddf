"""The local bots of one run: starts their processes, seats them game after game, and ends them."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from typing import NamedTuple, Self

from trek.bots.spec import BotSpec
from trek.match.record import GameRecord
from trek.match.setup import Seeds, new_game_id, seating
from trek.process.cores import usable_cores
from trek.seats.local import open_bot
from trek.table.play import play_game
from trek.table.seat import Bot, BrokenBot
from trek.v1.game_pb2 import Clock, Options
from trek.v1.log_pb2 import Fixture, Started

MAX_GAMES = 10_000_000
# Beyond this many, the bot that has been idle longest is stopped until it plays again.
MAX_RUNNING_BOTS = 16
# Finished games wait behind a long one, up to this many times the games played at once.
_WINDOW = 4


class Job(NamedTuple):
    """One game to play. `bots` are indexes into the lineup, by seat."""

    setup: Started
    dice_seed: bytes
    bots: Sequence[int]


def make_job(template: Started, seeds: Seeds, fixture: Fixture, table: Sequence[int]) -> Job:
    """`template` has what all of a run's games share: game, options, clock, origin, tournament."""
    setup = Started(deal_seed=seeds.deal, fixture=fixture)
    setup.MergeFrom(template)
    return Job(setup, seeds.dice, seating(table, seeds.deal, fixture.rotation))


class Lineup:
    """Use it in an `async with` block. The bots must have been built."""

    def __init__(
        self,
        specs: Sequence[BotSpec],
        clock: Clock,
        *,
        sandbox: bool = False,
        fresh_process: bool = False,
        open_other: Callable[[BotSpec], Bot | None] = lambda spec: None,
    ) -> None:
        """`open_other` may supply a bot that trekctl does not start, such as a person."""
        self._specs = specs
        self._clock = clock
        self._sandbox = sandbox
        self._fresh_process = fresh_process
        self._open_other = open_other
        self._running: OrderedDict[int, Bot] = OrderedDict()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    async def try_out(
        self, options: Options, bots: Sequence[int] | None = None
    ) -> dict[int, BrokenBot]:
        """Starts each bot once, no more at a time than there are cores. Returns those that fail."""
        bots = range(len(self._specs)) if bots is None else bots
        at_once = min(usable_cores(), MAX_RUNNING_BOTS)
        broken = {}

        async def try_one(index: int, bot: Bot) -> None:
            try:
                await bot.ready_for(options)
            except BrokenBot as error:
                broken[index] = error

        for first in range(0, len(bots), at_once):
            some = bots[first : first + at_once]
            await asyncio.gather(*map(try_one, some, await self._seat(some)))
        return dict(sorted(broken.items()))

    async def start(self, options: Options) -> None:
        """Tries every bot out, and raises one error that names all that fail."""
        if broken := await self.try_out(options):
            raise BrokenBot("\n".join(map(str, broken.values())))

    async def play(self, jobs: Iterable[Job]) -> AsyncGenerator[GameRecord, None]:
        """The games, in the order of their jobs. One table's games overlap if all its bots ask."""
        games: deque[asyncio.Task[GameRecord]] = deque()
        playing: set[asyncio.Task[GameRecord]] = set()
        one_ended = asyncio.Event()

        def ended(game: asyncio.Task[GameRecord]) -> None:
            playing.remove(game)
            one_ended.set()

        table: set[int] = set()
        try:
            for job in jobs:
                while games and set(job.bots) != table:
                    yield await games.popleft()
                table = set(job.bots)
                bots = await self._seat(job.bots)
                at_once = self._games_at_once(job.bots, bots)
                if at_once == 1 and not games:
                    yield await self._play(job, list(map(self._alone, job.bots, bots)))
                    await asyncio.sleep(0)  # house bots alone would never let the loop run
                    continue
                while games and (games[0].done() or len(games) >= _WINDOW * at_once):
                    yield await games.popleft()
                while len(playing) >= at_once:
                    one_ended.clear()
                    await one_ended.wait()
                games.append(game := asyncio.create_task(self._play(job, bots)))
                playing.add(game)
                game.add_done_callback(ended)
            while games:
                yield await games.popleft()
        finally:
            for game in games:
                game.cancel()
            await asyncio.gather(*games, return_exceptions=True)

    async def stop(self, bots: Iterable[int] | None = None) -> None:
        """Ends these bots, or all. Each is opened anew when it is next seated."""
        running = list(self._running) if bots is None else self._running.keys() & bots
        await asyncio.gather(*(self._running.pop(index).close() for index in running))

    async def _play(self, job: Job, bots: Sequence[Bot]) -> GameRecord:
        if not job.setup.game_id:  # an arena gives its own
            job.setup.game_id, job.setup.time = new_game_id(), int(time.time())
        record = await play_game(job.setup, job.dice_seed, bots)
        if self._fresh_process:
            await self.stop(job.bots)
        return record

    def _games_at_once(self, indexes: Sequence[int], bots: Sequence[Bot]) -> int:
        capacities = (
            bot.capacity
            for index, bot in zip(indexes, bots, strict=True)
            if self._specs[index].kind != "house"
        )
        return 1 if self._fresh_process else min(capacities, default=1)

    def _alone(self, index: int, bot: Bot) -> Bot:
        """With no other game on the clock, a house bot may think on the event loop.

        `search` may not: a whole game of it would hold up Ctrl-C.
        """
        spec = self._specs[index]
        quick = spec.kind == "house" and spec.argv[0] != "search"
        return open_bot(spec, self._clock, inline=True) if quick else bot

    async def _seat(self, indexes: Sequence[int]) -> list[Bot]:
        for index in indexes:
            if index not in self._running:
                spec = self._specs[index]
                self._running[index] = self._open_other(spec) or open_bot(
                    spec, self._clock, sandbox=self._sandbox
                )
            self._running.move_to_end(index)
        if len(self._running) > MAX_RUNNING_BOTS:
            await self.stop(list(self._running)[:-MAX_RUNNING_BOTS])
        return [self._running[index] for index in indexes]
