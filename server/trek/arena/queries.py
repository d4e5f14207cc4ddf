"""What the arena's calls read from the database. All of it runs on the store's reader thread."""

from collections import OrderedDict
from itertools import islice

from trek.arena import tournament_entry
from trek.errors import InputError
from trek.inputs.text import quoted
from trek.log import tournaments
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.log.feed import PAGE_BYTES
from trek.log.ratings import RatingRow
from trek.log.tournaments import TournamentRow
from trek.match.chain import BadLog, Link
from trek.match.record import Output
from trek.tournament.standings import standings as standings_of
from trek.tournament.state import Tournament, holds_command
from trek.v1.arena_pb2 import GetTournamentResponse

_LINKS_A_PAGE = 2000
_TOURNAMENTS_KEPT = 8


def own_outputs(db: Database, game_id: str, entrant: str) -> list[Output]:
    """A house bot or a local run's bot may bear an entrant's name, and is still not theirs."""
    archive = LocalArchive(db)
    archive.key(game_id)
    game, seats = archive.find(game_id)
    in_arena = game.origin == "ladder" or game.tournament in tournament_entry.owned(db)
    own = [seat.seat for seat in seats if seat.name == entrant and in_arena]
    if not own:
        raise InputError(
            f"{quoted(entrant)} did not play in game {game_id}, so its logs are private; "
            "`trekctl games --bot NAME --server` lists yours"
        )
    return [output for output in archive.outputs(game_id) if output.seat in own]


def readable_tournaments(db: Database, format_: int) -> list[TournamentRow]:
    """A client copies every chain that is listed, and fails on one that is too new for it."""

    def is_readable(row: TournamentRow) -> bool:
        try:
            return tournaments.opening(db, row.name).format <= max(format_, 1)
        except BadLog:  # for the client's `verify` to report
            return True

    return list(filter(is_readable, tournaments.all_rows(db)))


def tournament_links(db: Database, name: str, first: int) -> list[Link]:
    page, size = [], 0
    for link in islice(tournaments.links(db, tournaments.find(db, name).key, first), _LINKS_A_PAGE):
        page.append(link)
        if (size := size + len(link[0])) > PAGE_BYTES:
            break
    return page


class TournamentCache:
    """Keeps the tournaments last asked for, so that following one reads only what is new."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Tournament] = OrderedDict()
        self._standings: dict[str, tuple[bytes, list[RatingRow]]] = {}

    def show(self, db: Database, name: str, standings: bool) -> GetTournamentResponse:
        name = tournaments.find_typed(db, name).name
        tournament = self._kept.pop(name, None) or Tournament(db, name)
        tournament.refresh(db)
        self._kept[name] = tournament
        if len(self._kept) > _TOURNAMENTS_KEPT:
            self._standings.pop(self._kept.popitem(last=False)[0], None)
        played, total = tournament.progress()
        shown = GetTournamentResponse(
            settings=tournament.settings, status=tournament.status, played=played, total=total
        )
        for entry in filter(holds_command, shown.settings.entries):
            entry.run = ""
        if standings:
            if name not in self._standings or self._standings[name][0] != tournament.head:
                self._standings[name] = tournament.head, standings_of(tournament)
            for row in self._standings[name][1]:
                shown.standings.add(**vars(row))
        return shown
