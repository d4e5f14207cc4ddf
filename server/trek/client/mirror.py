"""Copies an arena's public record to a passing database, for commands that need more than games."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.message import DecodeError

from trek.client.calls import Client
from trek.log import tournaments
from trek.log.archive import Query
from trek.log.database import Database, open_to_write
from trek.log.index import RUNNING, Listing
from trek.log.tournaments import TournamentRow
from trek.log.writer import copy_game
from trek.reporting import Progress
from trek.v1.log_pb2 import TournamentEvent


@contextmanager
def mirror(
    client: Client, tournament: str | None, games: bool, progress: Progress
) -> Iterator[Database]:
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
            listed = client.games(Query(tournament=name)) if games else ()
            wanted = [each for each in listed if _belongs(each, recorded)]
            for done, listing in enumerate(wanted, 1):
                copy_game(db, listing, client.links(listing.game.game_id))
                progress(done, len(wanted))
        yield db


def _belongs(listing: Listing, recorded: set[str]) -> bool:
    game = listing.game
    return game.status != RUNNING and (game.tournament is None or game.game_id in recorded)


def _copy_chain(client: Client, db: Database, row: TournamentRow) -> list[str]:
    """As far as the row goes. Returns the ids of the games that it records."""
    chain = list(islice(client.tournament_links(row.name), row.events))
    tournaments.copy_chain(db, row, chain)
    game_ids = []
    for data, _ in chain:
        with suppress(DecodeError):
            game_ids.append(TournamentEvent.FromString(data).recorded.game_id)
    return game_ids
