"""Verifies a tournament: its chain, its readable row, and each game that it records.

A game's own log and rows are for `trek.log.audit`, which must pass too. The pairing is not worked
out again, since a later version may pair differently.
"""

from collections.abc import Iterator
from itertools import islice

from google.protobuf.message import DecodeError

from trek.errors import TrekError
from trek.inputs.text import quoted
from trek.log import tournament_games, tournaments
from trek.log.audit import audit_keys, reindex_game
from trek.log.database import Database
from trek.log.index import RUNNING
from trek.log.tournaments import TournamentRow
from trek.match.chain import BadLog, follow, naming_log
from trek.match.setup import fixture_key
from trek.reporting import Progress
from trek.tournament.state import Tournament
from trek.v1.log_pb2 import ORIGIN_TOURNAMENT, LogEvent, Recorded, Started, TournamentEvent

_DIFFERS = "the tournaments table differs from its events; `trekctl reindex` rebuilds it from them"


def audit_tournament(db: Database, key: int) -> Tournament:
    """Raises TrekError, naming the tournament and its first bad event. It may be running."""
    name = _row_of(db, key, 1).name
    subject = f"tournament {quoted(name)}"
    row = tournaments.lookup(db, name)
    if row is None or row.key != key:
        raise TrekError(f"{subject}: {_DIFFERS}")
    tournament = Tournament(db, name)
    with db.snapshot():
        tournament.refresh(db)
        row = tournaments.find(db, name)
        finished = tournament_games.finished_count(db, name)
        stray = _stray(db, tournament, key) if finished > len(tournament.results) else None
    with naming_log(subject):
        _check_games(db, tournament, key)
        if stray:
            raise BadLog(tournament.events, f"it is missing: nothing records the game {stray}")
    settings, opened = tournament.settings, tournament.opened
    facts = settings.game, settings.format, tournament.status, opened.time, tournament.events
    if row != (key, name, *facts, tournament.head.hex()):
        raise TrekError(f"{subject}: {_DIFFERS}")
    return tournament


def reindex(db: Database, progress: Progress) -> tuple[int, int]:
    """Rebuilds every readable row. Gives the numbers of games and of tournaments."""
    keys = audit_keys(db)
    for key in keys:
        reindex_game(db, key)
        progress(key, len(keys))
    return len(keys), reindex_tournaments(db)


def reindex_tournaments(db: Database) -> int:
    """Rebuilds every tournament's row. Raises BadLog, and changes nothing, if a chain is bad."""
    with db.transaction():
        rows = [_row_of(db, key) for key in tournaments.keys(db)]
        tournaments.replace_rows(db, rows)
    return len(rows)


def _row_of(db: Database, key: int, events: int | None = None) -> TournamentRow:
    """The row that a chain, or its first `events`, imply."""
    chain = follow(islice(tournaments.links(db, key), events), TournamentEvent)
    try:
        first, head = next(chain, (TournamentEvent(), b""))
        if not first.HasField("opened"):
            raise BadLog(0, "it is missing: the log does not open a tournament")
        status, count = RUNNING, 1
        for event, link_hash in chain:
            status, count, head = tournaments.status_after(status, event), count + 1, link_hash
    except BadLog as error:
        names = (
            f"tournament {quoted(str(r.name))}" for r in tournaments.all_rows(db) if r.key == key
        )
        error.subject = next(names, f"the tournament of key {key}")
        raise
    settings = first.opened.settings
    facts = settings.name, settings.game, settings.format, status, first.opened.time, count
    return TournamentRow(key, *facts, head.hex())


def _recorded(db: Database, tournament: Tournament, key: int) -> Iterator[tuple[int, Recorded]]:
    """From the links that `tournament` has checked."""
    for seq, (data, _) in enumerate(islice(tournaments.links(db, key), tournament.events)):
        event = TournamentEvent.FromString(data)
        if event.HasField("recorded"):
            yield seq, event.recorded


def _stray(db: Database, tournament: Tournament, key: int) -> str | None:
    known = {recorded.game_id for _, recorded in _recorded(db, tournament, key)}
    finished = tournament_games.finished_ids(db, tournament.name)
    return next((game_id for game_id in finished if game_id not in known), None)


def _check_games(db: Database, tournament: Tournament, key: int) -> None:
    settings = tournament.settings
    entries = {name: entry for entry, name in enumerate(tournament.names)}
    # For each deal with rotations still to come: its seed, and who has sat where.
    deals: dict[tuple[int, int, int], tuple[bytes, set[tuple[int, str]]]] = {}
    for seq, recorded in _recorded(db, tournament, key):
        started = _opening_of(db, seq, recorded, tournament.name)
        fixture, players = recorded.fixture, started.players
        deal = fixture.round, fixture.table, fixture.deal
        seed, taken = deals.setdefault(deal, (started.deal_seed, set()))
        seating = list(enumerate(recorded.players))
        versions = [tournament.version_in(fixture.round, entries[name]) for _, name in seating]
        for sound, problem in (
            (started.game_id == recorded.game_id, "has another id in its log"),
            (
                (started.tournament, started.origin) == (settings.name, ORIGIN_TOURNAMENT),
                "was not played for this tournament",
            ),
            (started.fixture == fixture, f"is not the fixture {fixture_key(fixture)}"),
            ([each.name for each in players] == recorded.players, "had other players"),
            (
                [each.version for each in players] == versions,
                "had a version of a bot that was not entered",
            ),
            (started.game == settings.game, f"is not a game of {settings.game}"),
            (started.options == settings.options, "had other options than the tournament's"),
            (started.clock == settings.clock, "had another clock than the tournament's"),
            (started.deal_seed == seed, "had another deal than the other rotations of its deal"),
            (taken.isdisjoint(seating), "gave a bot the same seat twice in one deal"),
        ):
            if not sound:
                raise BadLog(seq, f"the game {quoted(recorded.game_id)} {problem}")
        taken.update(seating)
        if len(taken) == settings.seats**2:
            del deals[deal]


def _opening_of(db: Database, seq: int, recorded: Recorded, tournament: str) -> Started:
    """The first event of a game that ended as recorded."""
    game = f"the game {quoted(recorded.game_id)}"
    listed_in, first, head, ranks = tournament_games.summary(db, recorded.game_id)
    if not first:
        raise BadLog(seq, f"{game} that it records is missing")
    if head != recorded.head:
        raise BadLog(seq, f"{game} ends in another hash than was recorded")
    if {*(ranks.split(",") if ranks else ())} != {
        f"{at}:{rank}" for at, rank in enumerate(recorded.ranks)
    }:
        raise BadLog(seq, f"{game} had other ranks than were recorded")
    if listed_in != tournament:
        raise BadLog(seq, f"{game} is not listed under this tournament")
    try:
        return LogEvent.FromString(first).started
    except DecodeError:
        raise BadLog(seq, f"{game} does not begin with an event") from None
