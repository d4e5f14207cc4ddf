import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import click

from trek.games.registry import find_game
from trek.inputs.csv_files import write_sheet
from trek.log.archive import Query
from trek.log.index import Listing
from trekctl.listings import game_json, outcome
from trekctl.options import json_or_csv
from trekctl.output import note, say, say_json
from trekctl.source import Source, source_options

_GAME_COLUMNS = ["game_id", "game", "tournament", "deal_id"]
_COLUMNS = [*_GAME_COLUMNS, "seat", "bot", "version", "rank", "score", "faults"]


@click.command()
@click.option("--tournament", metavar="NAME", help="Only this tournament's games.")
@click.option("--bot", metavar="NAME", help="Only this bot's games.")
@click.option("--game", help="Only games of this kind.")
@click.option("--last", type=click.IntRange(1, 10**6), metavar="N", help="Only the newest N.")
@source_options
@json_or_csv
def games(
    tournament: str | None,
    bot: str | None,
    game: str | None,
    last: int | None,
    source: Source,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List games.

    Oldest first, with times in UTC. --json prints a line a game, and --csv a row a seat.

    \b
    Examples:
      trekctl games --bot alice --last 10
      trekctl games --tournament spring-cup --csv > results.csv
    """
    kind = None if game is None else find_game(game).name
    query = Query(kind, tournament, bot, newest_first=last is not None, limit=last)
    with source.archive() as archive:
        found: Iterable[Listing] = archive.games(query)
        if last is not None:
            found = reversed(list(found))
        if as_csv:
            write_sheet(sys.stdout, _COLUMNS, _rows(found))
            return
        listed = False
        for listing in found:
            listed = True
            if as_json:
                say_json(game_json(listing))
            else:
                row = listing.game
                when = datetime.fromtimestamp(row.time, UTC)
                say(f"{row.game_id}  {when:%Y-%m-%d %H:%M}  {row.game:11}  {outcome(listing)}")
        if not listed and not as_json:
            note("No games match.")


def _rows(listings: Iterable[Listing]) -> Iterator[list[object]]:
    for game, seats in listings:
        shared = game.game_id, game.game, game.tournament, game.deal_id
        for seat in seats:
            yield [*shared, seat.seat, seat.name, seat.version, seat.rank, seat.score, seat.faults]
