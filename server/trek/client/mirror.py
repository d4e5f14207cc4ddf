"""Copies an arena's public record to a passing database, for commands that need more than games."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.message import DecodeError

from trek.client.calls import Client
from trek.games.plain import enum_name
from trek.log.archive import Query
from trek.log.database import Database, open_to_write
from trek.log.index import FINISHED, FaultRow, Listing
from trek.match.chain import Link
from trek.match.referee import BEFORE_PLAY
from trek.match.replay import public_events
from trek.v1.arena_pb2 import ListedTournament
from trek.v1.game_pb2 import FaultKind
from trek.v1.log_pb2 import LogEvent, TournamentEvent
from trekctl.output import progress_bar


@contextmanager
def mirror(client: Client, tournament: str | None, games: bool) -> Iterator[Database]:
    """One tournament or all, as the arena tells it. Nothing is checked here."""
    name = None if tournament is None else client.tournament(tournament).settings.name
    with (
        TemporaryDirectory(prefix="trekctl-") as folder,
        open_to_write(Path(folder, "arena.db")) as db,
    ):
        with db.transaction():
            recorded: set[str] = set()
            for row in client.tournaments():
                if name in (None, row.name):
                    recorded.update(_copy_chain(client, db, row))
            # A tournament's games that ended after its chain was copied are left out.
            listed = client.games(Query(tournament=name, status=FINISHED)) if games else ()
            wanted = [each for each in listed if _belongs(each, recorded)]
            with progress_bar("Fetching") as progress:
                for done, listing in enumerate(wanted, 1):
                    _copy_game(db, listing, client.links(listing.game.game_id))
                    progress(done, len(wanted))
        yield db


def _belongs(listing: Listing, recorded: set[str]) -> bool:
    return listing.game.tournament is None or listing.game.game_id in recorded


def _copy_chain(client: Client, db: Database, row: ListedTournament) -> list[str]:
    """As far as the row goes. Returns the ids of the games that it records."""
    fields = row.name, row.game, row.format, row.status, row.time, row.events, row.head
    key = _insert(db, "tournaments", None, fields)
    game_ids = []
    for seq, link in zip(range(row.events), client.tournament_links(row.name), strict=False):
        _insert(db, "tournament_events", None, (key, seq, *link))
        with suppress(DecodeError):
            game_ids.append(TournamentEvent.FromString(link[0]).recorded.game_id)
    return game_ids


def _copy_game(db: Database, listing: Listing, links: Sequence[Link]) -> None:
    key = _insert(db, "games", None, listing.game)
    for seat in listing.seats:
        _insert(db, "seats", key, seat)
    faults = []
    for seq, link in enumerate(links):
        _insert(db, "events", None, (key, seq, *link))
        with suppress(DecodeError):
            logged = LogEvent.FromString(link[0])
            step = logged.resolved.step if seq else BEFORE_PLAY
            found = (event.fault for event in public_events(logged) if event.HasField("fault"))
            faults += [
                FaultRow(fault.seat, step, enum_name(FaultKind, fault.kind)) for fault in found
            ]
    for fault_row in faults:
        _insert(db, "faults", key, fault_row)


def _insert(db: Database, table: str, key: int | None, row: Sequence[object]) -> int | None:
    insert = f"INSERT INTO {table} VALUES (?{', ?' * len(row)})"
    return db.sql.execute(insert, [key, *row]).lastrowid
