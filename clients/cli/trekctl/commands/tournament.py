import sys
from pathlib import Path

import click

from trek.errors import InputError
from trek.log.archive import LocalArchive, Query
from trek.log.database import open_to_read
from trek.log.index import FINISHED
from trek.log.ratings import RatingRow
from trek.sheets import write_sheet
from trek.text import plural
from trek.tournament.crew.cores import MAX_WORKERS
from trek.tournament.state import Tournament
from trekctl.listings import say_ratings
from trekctl.options import csv_option, db_option, json_option
from trekctl.output import command_hint, note, progress_bar, say, say_json


@click.group()
def tournament() -> None:
    """Run, resume and report on tournaments.

    \b
    Examples:
      trekctl init cup.toml
      trekctl tournament run cup.toml
      trekctl tournament report cup
    """


@tournament.command()
@click.argument("path", type=click.Path(path_type=Path), metavar="FILE")
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Processes that play. Default: as many as the cores bear.",
)
@click.option("--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
@db_option
@json_option
@csv_option
def run(
    path: Path, workers: int | None, cluster: str | None, db: Path, as_json: bool, as_csv: bool
) -> None:
    """Run or resume a tournament, then print its standings.

    Stop it at any moment: the same command goes on from the last stored game. Raising `deals` in
    the file extends it.

    \b
    Examples:
      trekctl tournament run cup.toml --dry-run
      trekctl tournament run cup.toml --workers 4 --json
      trekctl tournament run cup.toml --cluster tcp://10.0.0.1:8786
    """
    from trek.tournament.crew.crew import Staffing
    from trek.tournament.file import read_tournament
    from trek.tournament.runner import run_tournament

    _one_shape(as_json, as_csv)
    staffing = Staffing(workers, cluster)
    file = read_tournament(path)
    with progress_bar(file.settings.name) as progress:
        played = run_tournament(file, db, staffing, note, progress)
    rows = played.standings()
    if as_json:
        say_json([row._asdict() for row in rows])
    elif as_csv:
        write_sheet(sys.stdout, RatingRow._fields, rows)
    else:
        say(f"{played.name}: {plural(len(played.results), 'game')}, {played.status}")
        say_ratings(rows)
        _say_next(db, played)


def _one_shape(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InputError("choose one of --json and --csv")


def _say_next(db: Path, played: Tournament) -> None:
    with open_to_read(db) as database:
        query = Query(tournament=played.name, status=FINISHED, newest_first=True, limit=1)
        last = [game.game_id for game, _ in LocalArchive(database).games(query)]
    say()
    for game_id in last:
        say(f"Watch a game: {command_hint(db, 'replay', game_id)}")
