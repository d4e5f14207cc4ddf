import sys
from itertools import groupby
from pathlib import Path

import click

from trek.errors import InputError
from trek.games.registry import find_game
from trek.inputs.csv_files import write_sheet
from trek.inputs.text import keyword, quoted
from trek.log.archive import Query
from trek.log.ratings import RatingRow, rating_row, results_by_game
from trek.rating.csv_results import read_results
from trek.rating.elo import DEFAULT_PRIOR, METHODS, rate
from trek.rating.results import Results
from trekctl.listings import say_ratings
from trekctl.options import json_or_csv
from trekctl.output import note, say, say_json
from trekctl.source import Source, source_options


@click.command()
@click.option("--game", help="Only this game. Default: each, rated apart.")
@click.option("--tournament", metavar="NAME", help="Only this tournament's games.")
@click.option(
    "--from",
    "sheet",
    type=click.Path(path_type=Path),
    metavar="FILE.csv",
    help="Rate a file with the columns game_id, bot and rank, instead of the database.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="ml",
    help="ml (the default) is a fit that ignores the order of games; classic updates game by game.",
)
@click.option(
    "--prior",
    type=float,
    default=DEFAULT_PRIOR,
    show_default=True,
    help="For ml: drawn games added to each bot. 0 is plain maximum likelihood.",
)
@click.option("--k", type=float, default=32, show_default=True, help="For classic: the K-factor.")
@source_options
@json_or_csv
def ratings(
    game: str | None,
    tournament: str | None,
    sheet: Path | None,
    method: str,
    prior: float,
    k: float,
    source: Source,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Compute Elo ratings.

    Centred on 1500, with 95% intervals. A table counts as its pairs, and equal ranks as draws.
    Each version of a bot folder is rated apart.

    \b
    Examples:
      trekctl ratings --tournament spring-cup
      trekctl ratings --from results.csv --prior 0 --json
    """
    if sheet is None:
        kind = None if game is None else find_game(game).name
        with source.archive() as archive:
            winner_only = tournament is not None and archive.scoring(tournament) == "winner"
            results = results_by_game(archive.games(Query(kind, tournament)), winner_only)
    elif tournament is None:
        results = _from_sheet(sheet, game)
    else:
        raise InputError("choose one of --from and --tournament")
    rows = [
        rating_row(rank, name or None, rating)
        for name in sorted(results)
        for rank, rating in enumerate(rate(results[name], method, prior, k), 1)
    ]
    if as_json:
        say_json([row._asdict() for row in sorted(rows, key=lambda row: -row.elo)])
    elif as_csv:
        write_sheet(sys.stdout, RatingRow._fields, rows)
    elif not rows:
        note("No finished games to rate.")
    else:
        for number, (name, table) in enumerate(groupby(rows, lambda row: row.game)):
            if number:
                say()
            if name:
                say(name)
            say_ratings(list(table))


def _from_sheet(sheet: Path, game: str | None) -> dict[str, Results]:
    results = read_results(sheet)
    if game is None:
        return results
    name = keyword(game)
    chosen = results.get(name, results.get(""))
    if chosen is None:
        raise InputError(f"{sheet}: has no results for the game {quoted(game)}")
    return {name: chosen}
