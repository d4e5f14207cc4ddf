"""The formats whose whole schedule is known at the start. Only late bots add a round."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import partial
from math import comb

from trek.errors import InputError
from trek.games.chance import Chance, derive
from trek.tournament.formats.base import Computed, Format, History, Round, Table
from trek.tournament.formats.even import even_tables

MAX_CHOSEN_TABLES = 100_000


class RoundRobin(Format):
    """Every set of bots that fills a table plays, or `max_tables` of them chosen evenly."""

    fixed_schedule = True

    def __init__(
        self, bots: Sequence[str], seats: int, seed: bytes, max_tables: int | None
    ) -> None:
        super().__init__(bots, seats, seed)
        _check_max_tables(max_tables, comb(len(bots), seats), -(-(len(bots) - 1) // (seats - 1)))
        self._max_tables = max_tables

    def table_count(self) -> int:
        return _count(len(self.bots), self.seats, self._max_tables)

    def next_round(self, history: History, withdrawn: Collection[str] = ()) -> Round | None:
        bots = [bot for bot in self.bots if bot not in withdrawn]
        if history or len(bots) < self.seats:
            return None
        return Round(_tables(bots, self.seats, self._max_tables, self._seed))

    def late_round(
        self, history: History, newcomers: Sequence[str], withdrawn: Collection[str] = ()
    ) -> Round | None:
        bots = [bot for bot in self.bots if bot not in withdrawn]
        tables = _late_tables(bots, newcomers, self.seats, self._max_tables, self._seed)
        return Round(tables) if tables else None


class Gauntlet(Format):
    """Each challenger plays the same tables, filled from the rest. Challengers never meet."""

    fixed_schedule = True

    def __init__(
        self, bots: Sequence[str], seats: int, seed: bytes, max_tables: int | None, challengers: int
    ) -> None:
        super().__init__(bots, seats, seed)
        most = len(bots) - seats + 1
        if not 1 <= challengers <= most:
            raise InputError(
                f"challengers must be from 1 to {most}, not {challengers}, "
                f"so that the other bots can fill a table of {seats} seats"
            )
        self._challengers, self._field = self.bots[:challengers], self.bots[challengers:]
        _check_max_tables(
            max_tables,
            challengers * comb(len(self._field), seats - 1),
            challengers * -(-len(self._field) // (seats - 1)),
        )
        self._max_each = max_tables and max_tables // challengers

    def table_count(self) -> int:
        return len(self._challengers) * _count(len(self._field), self.seats - 1, self._max_each)

    def next_round(self, history: History, withdrawn: Collection[str] = ()) -> Round | None:
        challengers = [bot for bot in self._challengers if bot not in withdrawn]
        field = [bot for bot in self._field if bot not in withdrawn]
        if history or not challengers or len(field) < self.seats - 1:
            return None
        rests = _tables(field, self.seats - 1, self._max_each, self._seed)

        def table(index: int) -> Table:
            rest, challenger = divmod(index, len(challengers))
            return challengers[challenger], *rests[rest]

        return Round(Computed(len(challengers) * len(rests), table))

    def late_round(
        self, history: History, newcomers: Sequence[str], withdrawn: Collection[str] = ()
    ) -> Round | None:
        field = [bot for bot in self._field if bot not in withdrawn]
        new_rests = _late_tables(field, newcomers, self.seats - 1, self._max_each, self._seed)
        veterans = {*field} - {*newcomers}
        paired = (table[1:] for played in history for table in played.round.tables)
        old_rests = list({frozenset(r): r for r in paired if veterans.issuperset(r)}.values())
        tables = [
            (challenger, *rest)
            for challenger in self._challengers
            if challenger not in withdrawn
            for rest in new_rests + (old_rests if challenger in newcomers else [])
        ]
        return Round(tables) if tables else None


def _late_tables(
    bots: Sequence[str], newcomers: Sequence[str], seats: int, most: int | None, seed: bytes
) -> list[Table]:
    """Each newcomer meets all who came before it, or with `most` as many as a bot's share is."""
    before = [bot for bot in bots if bot not in newcomers]
    sampled = most is not None and most < comb(len(bots), seats)
    share = -(-most * seats // len(bots)) if most and sampled else None
    tables: list[Table] = []
    for bot in (bot for bot in newcomers if bot in bots):
        rests = _tables(tuple(before), seats - 1, share, derive(seed, f"late/{bot}"))
        tables += [(*rest, bot) for rest in rests]
        before.append(bot)
    return tables


def _check_max_tables(max_tables: int | None, full: int, least: int) -> None:
    if max_tables is None or max_tables >= full:
        return
    if max_tables < least:
        raise InputError(
            f"max_tables = {max_tables} is too few to compare all the bots; it takes {least:,}"
        )
    if max_tables > MAX_CHOSEN_TABLES:
        raise InputError(f"max_tables is over the limit of {MAX_CHOSEN_TABLES:,}; lower it")


def _count(bots: int, seats: int, most: int | None) -> int:
    return comb(bots, seats) if most is None else min(most, comb(bots, seats))


def _tables(bots: Sequence[str], seats: int, most: int | None, seed: bytes) -> Sequence[Table]:
    count = _count(len(bots), seats, most)
    if count == comb(len(bots), seats):
        return Computed(count, lambda index: _combination(bots, seats, index))
    chosen = even_tables(len(bots), seats, count, Chance(derive(seed, "schedule")))
    return [tuple(bots[bot] for bot in table) for table in chosen]


def _combination(bots: Sequence[str], seats: int, index: int) -> Table:
    """The table with this index in the order of `itertools.combinations`."""
    rest = comb(len(bots), seats) - 1 - index
    table = []
    for left in range(seats, 0, -1):
        after = bisect_right(range(len(bots)), rest, key=partial(_choose, left)) - 1
        table.append(bots[-1 - after])
        rest -= comb(after, left)
    return tuple(table)


def _choose(seats: int, bots: int) -> int:
    return comb(bots, seats)
