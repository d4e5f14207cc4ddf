"""Games as they are listed."""

from collections.abc import Iterator
from dataclasses import dataclass

from trek.api.backend import Db, open_backend
from trek.games.registry import find_game
from trek.inputs.limits import check_range
from trek.log.archive import Query
from trek.log.index import Listing

MAX_LAST = 1_000_000


@dataclass(frozen=True)
class GameResult:
    """One game. Lists are by seat; `ranks` and `scores` are empty while it is running."""

    game_id: str
    game: str
    status: str
    players: list[str]
    ranks: list[int]
    scores: list[int]
    faults: list[int]
    decisions: int
    versions: list[str | None]
    forfeits: list[str | None]
    ending: str | None
    origin: str | None
    tournament: str | None
    deal_id: str
    time: int
    head: str | None


def result_of(listing: Listing) -> GameResult:
    game, seats = listing
    return GameResult(
        *game[:3],
        players=[seat.name for seat in seats],
        ranks=[seat.rank for seat in seats if seat.rank is not None],
        scores=[seat.score for seat in seats if seat.score is not None],
        faults=[seat.faults for seat in seats],
        decisions=game.decisions or 0,
        versions=[seat.version for seat in seats],
        forfeits=[seat.forfeit for seat in seats],
        ending=game.ending,
        origin=game.origin,
        tournament=game.tournament,
        deal_id=game.deal_id,
        time=game.time,
        head=game.head,
    )


def find_games(
    db: Db, game: str | None, tournament: str | None, bot: str | None, last: int | None
) -> Iterator[GameResult]:
    """Oldest first, read as they are asked for."""
    if last is not None:
        check_range("last", last, 1, MAX_LAST)
    kind = None if game is None else find_game(game).name
    with open_backend(db).archive() as archive:
        found = archive.games(Query(kind, tournament, bot, newest_first=bool(last), limit=last))
        yield from map(result_of, reversed(list(found)) if last else found)
