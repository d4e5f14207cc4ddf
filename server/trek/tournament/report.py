"""A tournament's figures, as rows for commands, calls and pages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from trek.games.registry import GAMES
from trek.log.database import Database
from trek.log.index import FINISHED
from trek.log.ratings import RatingRow
from trek.rating.results import points
from trek.tournament.state import Tournament
from trek.v1.log_pb2 import LogEvent, Started

_PAGE = 1000


class CrossRow(NamedTuple):
    """A point for finishing ahead of the opponent, and a half for finishing level."""

    name: str
    opponent: str
    games: int
    points: float


class PlaceRow(NamedTuple):
    """Place 1 moves first. A shared first place is a shared win."""

    place: int
    games: int
    wins: float
    share: float


class FaultCount(NamedTuple):
    name: str
    kind: str
    faults: int


class ThinkingRow(NamedTuple):
    """House bots are not timed."""

    name: str
    answers: int
    mean_ms: float
    longest_ms: float


@dataclass(frozen=True)
class Report:
    """Bots are in the order of the standings."""

    standings: list[RatingRow]
    crosstable: list[CrossRow]
    places: list[PlaceRow]
    faults: list[FaultCount]
    thinking: list[ThinkingRow]


SECTIONS: dict[str, tuple[str, ...]] = {
    "standings": RatingRow._fields,
    "crosstable": CrossRow._fields,
    "places": PlaceRow._fields,
    "faults": FaultCount._fields,
    "thinking": ThinkingRow._fields,
}


def make_report(db: Database, tournament: Tournament) -> Report:
    standings = tournament.standings()
    ranks = {row.name: row.rank for row in standings}
    return Report(
        standings,
        sorted(crosstable(tournament), key=lambda row: (ranks[row.name], ranks[row.opponent])),
        places(db, tournament),
        sorted(faults(db, tournament), key=lambda row: ranks.get(row.name, 0)),
        sorted(thinking(db, tournament), key=lambda row: ranks.get(row.name, 0)),
    )


def crosstable(tournament: Tournament) -> list[CrossRow]:
    """Each pair that met, both ways round."""
    return [
        CrossRow(bot[0], opponent[0], score.games, score.points)
        for (bot, opponent), score in tournament.results.crosstable().items()
    ]


def places(db: Database, tournament: Tournament) -> list[PlaceRow]:
    """Win share by starting place, over the games in which every seat was filled."""
    games = 0
    game = GAMES.get(tournament.settings.game)  # a newer arena may have others
    wins = [0.0] * tournament.settings.seats
    for started, ranks in _finished(db, tournament.name):
        if game and not started.absent:
            games += 1
            won = points(ranks, winner_only=True)
            for place, seat in enumerate(game.starting_order(started.events, len(wins))):
                wins[place] += won[seat]
    return [
        PlaceRow(place, games, round(won, 4), round(won / games, 4))
        for place, won in enumerate(wins if games else [], 1)
    ]


def faults(db: Database, tournament: Tournament) -> list[FaultCount]:
    query = (
        "SELECT name, kind FROM games CROSS JOIN faults ON faults.game_key = key"
        " CROSS JOIN seats ON seats.game_key = key AND seats.seat = faults.seat"
        " WHERE tournament = ?"
    )
    counts = Counter(db.sql.execute(query, [tournament.name]))
    return [FaultCount(name, kind, count) for (name, kind), count in sorted(counts.items())]


def thinking(db: Database, tournament: Tournament) -> list[ThinkingRow]:
    query = (
        "SELECT name, sum(answers), sum(think_us), max(longest_us)"
        " FROM games CROSS JOIN seats ON game_key = key"
        " WHERE tournament = ? AND status = ? GROUP BY name"
    )
    return [
        ThinkingRow(name, answers, round(total / max(answers, 1) / 1000, 3), longest / 1000)
        for name, answers, total, longest in db.sql.execute(query, [tournament.name, FINISHED])
    ]


def _finished(db: Database, name: str) -> Iterator[tuple[Started, list[int]]]:
    """Each game's first event and ranks, read in pages."""
    query = """
        SELECT key,
            (SELECT data FROM events WHERE game_key = key AND seq = 0),
            (SELECT data FROM events WHERE game_key = key ORDER BY seq DESC LIMIT 1)
        FROM games WHERE tournament = ? AND status = ? AND key > ? ORDER BY key LIMIT ?
    """
    after = 0
    while page := db.sql.execute(query, [name, FINISHED, after, _PAGE]).fetchall():
        for _, first, last in page:
            if ranks := LogEvent.FromString(last or b"").ended.result.ranks[:]:
                yield LogEvent.FromString(first or b"").started, ranks
        after = page[-1][0]
