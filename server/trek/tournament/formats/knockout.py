"""A two-seat bracket, seeded in the order of entry."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from trek.tournament.formats.base import Format, History, PointTotals, Round, Table, level

Slots = list[str | None]


class Lot(NamedTuple):
    round: int
    table: int
    winner: str
    loser: str


class Knockout(Format):
    def table_count(self) -> int:
        return len(self.bots) - 1

    def next_round(self, history: History, withdrawn: Collection[str] = ()) -> Round | None:
        """A round may have byes and no tables, if enough bots have withdrawn."""
        slots = self._bracket()
        for played, winners in zip(history, self.winners(history, withdrawn), strict=True):
            through = {*winners, *played.round.byes}
            slots = [next((bot for bot in pair if bot in through), None) for pair in _pairs(slots)]
        ties = [tuple(bot for bot in pair if bot not in withdrawn) for pair in _pairs(slots)]
        if sum(map(len, ties)) < 2:
            return None
        return Round(
            [tie for tie in ties if len(tie) == 2], [tie[0] for tie in ties if len(tie) == 1]
        )

    def winners(self, history: History, withdrawn: Collection[str] = ()) -> list[Slots]:
        """For each round, who went through from each table; None if both bots withdrew."""
        rounds: list[Slots] = []
        for played, following in pairwise(history):
            # Once the next round is paired, a later withdrawal changes nothing here.
            through = set(following.round.byes).union(*following.round.tables)
            rounds.append([min(through & {*table}, default=None) for table in played.round.tables])
        for last in history[-1:]:
            tables = zip(last.round.tables, last.points, strict=True)
            rounds.append([self._winner(table, points, withdrawn) for table, points in tables])
        return rounds

    def lots(
        self, history: History, withdrawn: Collection[str] = (), unplayed: bool = False
    ) -> Iterator[Lot]:
        """Each table that stands level: with `unplayed`, even one where no game has counted."""
        for number, winners in enumerate(self.winners(history, withdrawn)):
            played = history[number]
            for table, winner in enumerate(winners):
                bots, points = played.round.tables[table], played.points[table]
                if (unplayed or played.games[table][0]) and level(points[0]) == level(points[1]):
                    loser = bots[bots[0] == winner]
                    if winner and loser not in withdrawn:
                        yield Lot(number, table, winner, loser)

    def _winner(
        self, table: Table, points: Sequence[float], withdrawn: Collection[str]
    ) -> str | None:
        claims = [
            (level(earned), self._lot(bot), bot)
            for bot, earned in zip(table, points, strict=True)
            if bot not in withdrawn
        ]
        return max(claims)[2] if claims else None

    def _merits(
        self, history: History, withdrawn: Collection[str], totals: PointTotals
    ) -> Mapping[str, tuple[float, ...]]:
        survived: Counter[str | None] = Counter()
        for played, winners in zip(history, self.winners(history, withdrawn), strict=True):
            survived.update([*winners, *played.round.byes])
        return {bot: (survived[bot], totals.shares.get(bot, -1)) for bot in self.bots}

    def _bracket(self) -> Slots:
        """The top seeds meet as late as they can, and face the empty slots first."""
        seeds = [0]
        while len(seeds) < len(self.bots):
            seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
        return [self.bots[seed] if seed < len(self.bots) else None for seed in seeds]


def _pairs(slots: Slots) -> list[list[str]]:
    return [
        [bot for bot in slots[start : start + 2] if bot is not None]
        for start in range(0, len(slots), 2)
    ]
