"""Plays paired deals between a new bot and an old one until the test has its verdict."""

from collections.abc import Callable, Iterator
from contextlib import aclosing
from pathlib import Path

from trek.errors import InputError
from trek.log.database import open_to_write
from trek.log.recorder import Recorder
from trek.match.record import GameRecord
from trek.rating.results import points
from trek.rating.sprt import Sprt
from trek.run.executor import Executor, Parallelism
from trek.run.plan import Booking, Plan
from trek.table.seat import BrokenBot
from trek.v1.log_pb2 import Fixture


class Duel:
    """The plan's bots are NEW, OLD and then any field, which has a bot for each other seat."""

    def __init__(
        self, plan: Plan, elo0: float, elo1: float, alpha: float, beta: float, max_games: int
    ) -> None:
        field = tuple(range(2, len(plan.specs)))
        self.test = Sprt(elo0, elo1, alpha, beta, against_field=bool(field))
        self.games = 0
        self.faults = {spec.name: 0 for spec in plan.specs}
        self.last_game = self.last_faulted = ""
        self._plan = plan
        self._tables = [(0, *field), (1, *field)] if field else [(0, 1)]
        self.seats = len(self._tables[0])
        self._games_a_deal = self.seats * len(self._tables)
        self._most_deals = max_games // self._games_a_deal
        if not self._most_deals:
            raise InputError(f"--max-games must be at least {self._games_a_deal}, for one deal")
        self._lead = 0.0

    async def play(
        self,
        path: Path,
        parallelism: Parallelism,
        tell: Callable[[str], None],
        after_deal: Callable[[], None],
    ) -> None:
        """Games that workers played beyond the verdict are neither counted nor stored."""
        async with Executor(self._plan, self.seats, parallelism, tell) as executor:
            if broken := await executor.try_out():
                raise BrokenBot("\n".join(broken.values()))
            with open_to_write(path) as db, Recorder(db) as recorder:
                async with aclosing(executor.play(self._bookings())) as records:
                    async for record in records:
                        recorder.add(record)
                        self._count(record)
                        if self.games % self._games_a_deal == 0:
                            after_deal()
                        if self.test.verdict:
                            return

    def _bookings(self) -> Iterator[Booking]:
        """OLD's games are further rotations: the same deal and seats as NEW's, but other dice."""
        for deal in range(self._most_deals):
            for rotation in range(self._games_a_deal):
                yield Fixture(deal=deal, rotation=rotation), self._tables[rotation // self.seats]

    def _count(self, record: GameRecord) -> None:
        assert record.result
        self.games += 1
        self.last_game = record.started.game_id
        signs = {self._plan.specs[0].name: 1, self._plan.specs[1].name: -1}
        won = points(record.result.ranks[:])
        for seat, player in enumerate(record.started.players):
            self._lead += signs.get(player.name, 0) * won[seat]
            if faults := record.result.faults[seat]:
                self.faults[player.name] += faults
                self.last_faulted = self.last_game
        if self.games % self._games_a_deal == 0:
            # When the two meet, this is simply NEW's mean points.
            self.test.add(0.5 + self._lead / self.seats / 2)
            self._lead = 0.0
