"""What all formats share: rounds, seating, and standings with their tie-breaks."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple, TypeVar, overload

from trek.games.chance import derive

T = TypeVar("T")

Table = tuple[str, ...]


class Computed(Sequence[T]):
    """A row a table, worked out when asked for, so that millions take no memory."""

    def __init__(self, count: int, row: Callable[[int], T]) -> None:
        self._indexes = range(count)
        self._row = row

    def __len__(self) -> int:
        return len(self._indexes)

    def __iter__(self) -> Iterator[T]:
        return map(self._row, self._indexes)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...

    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        if isinstance(index, slice):
            return [self._row(each) for each in self._indexes[index]]
        return self._row(self._indexes[index])


@dataclass(frozen=True)
class Round:
    """Tables that can be played in any order, and the bots that sit the round out."""

    tables: Sequence[Table]
    byes: Sequence[str] = ()


@dataclass(frozen=True)
class PlayedRound:
    """`points[t][i]` is what `round.tables[t][i]` earned in its `games[t][i]` games there.

    A table that was cut short or never played has fewer games, or none.
    """

    round: Round
    points: Sequence[Sequence[float]]
    games: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Placing:
    bot: str
    rank: int
    points: float
    # Whether only the lot sets it apart from the bot above or below.
    by_lot: bool = False


History = Sequence[PlayedRound]


class TableScore(NamedTuple):
    """What one bot did at one table."""

    bot: str
    points: float
    games: int


def played_tables(history: History) -> Iterator[list[TableScore]]:
    """Each table at which games were played."""
    for played in history:
        for columns in zip(played.round.tables, played.points, played.games, strict=True):
            scores = [TableScore(*seat) for seat in zip(*columns, strict=True) if seat[2]]
            if scores:
                yield scores


def level(value: float) -> float:
    """Rounded so that sums of thirds which ought to tie do."""
    return round(value, 9)


class PointTotals:
    """Each bot's points, and its `shares`: points a game, for the bots that have played."""

    def __init__(self, history: History) -> None:
        self.points: defaultdict[str, float] = defaultdict(float)
        games: Counter[str] = Counter()
        for table in played_tables(history):
            for score in table:
                self.points[score.bot] += score.points
                games[score.bot] += score.games
        self.shares = {bot: level(self.points[bot] / games[bot]) for bot in games}


class Format(ABC):
    """Holds no results: the same history and withdrawals always give the same answers."""

    # Whether the schedule ignores results. Then a bot can join late, or leave without a trace.
    fixed_schedule = False

    def __init__(self, bots: Sequence[str], seats: int, seed: bytes) -> None:
        self.bots = tuple(bots)
        self.seats = seats
        self._seed = seed

    @abstractmethod
    def table_count(self) -> int:
        """How many tables the whole tournament has if nobody withdraws."""

    @abstractmethod
    def next_round(self, history: History, withdrawn: Collection[str] = ()) -> Round | None:
        """The round that follows the finished ones, or None when the tournament is over."""

    def late_round(
        self, history: History, newcomers: Sequence[str], withdrawn: Collection[str] = ()
    ) -> Round | None:
        """The tables that bots which have just joined are owed, if any."""
        return None

    def standings(self, history: History, withdrawn: Collection[str] = ()) -> list[Placing]:
        """Every bot, best first, with no rank shared. The withdrawn come last."""
        totals = PointTotals(history)
        merits = self._merits(history, withdrawn, totals)
        ties = _tie_breaks(
            history, {bot: (bot in withdrawn, merits[bot]) for bot in self.bots}, totals
        )
        claims = {bot: (bot not in withdrawn, merits[bot], ties[bot]) for bot in self.bots}
        order = sorted(self.bots, key=lambda bot: (claims[bot], self._lot(bot)), reverse=True)
        equals = Counter(claims.values())
        return [
            Placing(bot, rank, level(totals.points[bot]), equals[claims[bot]] > 1)
            for rank, bot in enumerate(order, 1)
        ]

    def _merits(
        self, history: History, withdrawn: Collection[str], totals: PointTotals
    ) -> Mapping[str, tuple[float, ...]]:
        """What the format ranks by before the common tie-breaks; more is better."""
        return {bot: (totals.shares.get(bot, -1),) for bot in self.bots}

    def _lot(self, bot: str) -> bytes:
        return derive(self._seed, f"lot/{bot}")


def _tie_breaks(
    history: History, tied_by: Mapping[str, object], totals: PointTotals
) -> dict[str, tuple[float, float]]:
    """Each bot's lead over those it is tied with, then its Sonneborn-Berger score a game."""
    lead = dict.fromkeys(tied_by, 0.0)
    weighted = dict.fromkeys(tied_by, 0.0)
    games = dict.fromkeys(tied_by, 0)
    for table in played_tables(history):
        for own, other in permutations(table, 2):
            if tied_by[own.bot] == tied_by[other.bot]:
                lead[own.bot] += own.points - other.points
            weighted[own.bot] += own.points * totals.shares[other.bot]
            games[own.bot] += own.games
    return {bot: (level(lead[bot]), level(weighted[bot] / max(games[bot], 1))) for bot in tied_by}
