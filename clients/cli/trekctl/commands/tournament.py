import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from trek.client.login import Login, arena_options, optional_arena
from trek.errors import InputError
from trek.inputs.csv_files import write_sheet
from trek.inputs.text import plural, spelling
from trek.log import tournaments
from trek.log.archive import LocalArchive, Query
from trek.log.database import open_to_amend, open_to_read
from trek.log.index import FINISHED, RUNNING
from trek.log.ratings import RatingRow
from trek.run.workers.sizing import MAX_WORKERS
from trek.tournament import director
from trek.tournament.report import SECTIONS, make_report
from trek.tournament.state import Tournament, find_tournament
from trekctl.listings import say_ratings
from trekctl.options import db_option, json_or_csv
from trekctl.output import command_hint, note, progress_bar, say, say_json, say_table
from trekctl.reports import say_forecast, say_report, say_report_csv, say_report_json
from trekctl.source import Source, source_options

if TYPE_CHECKING:
    from trek.tournament.file import TournamentFile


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
@click.option("--dry-run", is_flag=True, help="Only say how large it is and how long it may take.")
@click.option("--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
@click.option(
    "--cutoff",
    metavar="TIME",
    help="On an arena: play what was submitted by then, as 2031-05-01T17:00. Default: now.",
)
@db_option
@optional_arena
@json_or_csv
def run(
    path: Path,
    workers: int | None,
    dry_run: bool,
    cluster: str | None,
    cutoff: str | None,
    db: Path,
    login: Login | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Run or resume a tournament, then print its standings.

    Stop it at any moment: the same command goes on from the last stored game. Raising `deals` in
    the file extends it. With --server the arena plays it, and goes on if this command is stopped.

    \b
    Examples:
      trekctl tournament run cup.toml --dry-run
      trekctl tournament run cup.toml --workers 4 --json
      trekctl tournament run cup.toml --cluster tcp://10.0.0.1:8786
      trekctl tournament run cup.toml --server 127.0.0.1:7711 --token TOKEN
    """
    from trek.run.executor import Parallelism
    from trek.tournament.file import read_tournament
    from trek.tournament.runner import run_tournament

    parallelism = Parallelism(workers, cluster)
    file = read_tournament(path)
    if login is not None:
        from trek.client import tournaments as remote

        if workers or dry_run or cluster:
            raise InputError("--workers, --dry-run and --cluster are not for use with --server")
        _say_standings(*remote.follow(login, remote.start(login, file, cutoff)), as_json, as_csv)
        return
    if cutoff is not None:
        raise InputError("--cutoff is for an arena's submissions; add --server")
    if dry_run:
        _dry_run(file, db, workers, as_json, as_csv)
        return
    with progress_bar(file.settings.name) as progress:
        played = run_tournament(file, db, parallelism, note, progress)
    _say_standings(_headline(played), played.standings(), as_json, as_csv)
    if not as_json and not as_csv:
        _say_next(db, played)


@tournament.command()
@click.argument("name")
@arena_options
@json_or_csv
def follow(name: str, login: Login, as_json: bool, as_csv: bool) -> None:
    """Wait for an arena's tournament to end, then print its standings."""
    from trek.client import tournaments as remote

    _say_standings(*remote.follow(login, name), as_json, as_csv)


@tournament.command()
@click.argument("name")
@db_option
@optional_arena
def cancel(name: str, db: Path, login: Login | None) -> None:
    """Stop a tournament for good. Its games so far stand."""
    if login is not None:
        from trek.client import tournaments as remote

        remote.cancel(login, name)
    else:
        with open_to_amend(db) as database:
            director.cancel(database, find_tournament(database, name))
    say(f"{name} is cancelled")


@tournament.command("list")
@source_options
@json_or_csv
def list_(source: Source, as_json: bool, as_csv: bool) -> None:
    """List the tournaments in the database."""
    with source.database(games=False) as database:
        rows = [_about(Tournament(database, row.name)) for row in tournaments.all_rows(database)]
    if as_json:
        say_json([row._asdict() for row in rows])
    elif as_csv:
        write_sheet(sys.stdout, _About._fields, rows)
    elif rows:
        say_table(
            ["Name", "Game", "Format", "Status", ">Bots", ">Games"],
            ([*row[:5], f"{row.played:,} of {row.games:,}"] for row in rows),
        )
    else:
        note("No tournaments yet; `trekctl init` writes a file to start from.")


@tournament.command()
@click.argument("name")
@click.option(
    "--section",
    "sections",
    type=click.Choice(list(SECTIONS), case_sensitive=False),
    multiple=True,
    help="Only this part. Default: all.",
)
@source_options
@json_or_csv
def report(name: str, sections: Sequence[str], source: Source, as_json: bool, as_csv: bool) -> None:
    """Show a tournament's standings and statistics.

    The standings, a crosstable, win share by starting place, faults by kind and thinking time.
    It may still be running.

    \b
    Examples:
      trekctl tournament report cup
      trekctl tournament report cup --section crosstable --csv
    """
    with source.database(name) as database:
        found = find_tournament(database, name)
        figures = make_report(database, found)
    shown = [section for section in SECTIONS if section in sections or not sections]
    if as_json:
        say_report_json(figures, shown, _about(found)._asdict())
    elif as_csv:
        say_report_csv(figures, shown)
    else:
        say(_headline(found))
        if found.status != RUNNING:
            say(f"Final hash: {found.head.hex()}")
        say_report(figures, shown)


@tournament.command()
@click.argument("name")
@click.argument("bot")
@click.option("--reason", default="by the organiser", help="For the record.")
@db_option
@optional_arena
def withdraw(name: str, bot: str, reason: str, db: Path, login: Login | None) -> None:
    """Take a bot out of a tournament, for good.

    Its games so far stand; it plays no more and is ranked last. A run under way takes notice.

    \b
    Example:
      trekctl tournament withdraw cup alice --reason "left the course"
    """
    if login is not None:
        from trek.client import tournaments as remote

        remote.withdraw(login, name, bot, reason)
        say(f"{bot} is withdrawn from {name}")
        return
    with open_to_amend(db) as database:
        found = find_tournament(database, name)
        bot = spelling(bot, found.names)
        again = bot in found.withdrawn_names()
        director.withdraw(database, found, bot, reason)
    say(f"{bot} {'was already' if again else 'is'} withdrawn from {found.name}")


class _About(NamedTuple):
    name: str
    game: str
    format: str
    status: str
    bots: int
    played: int
    games: int
    head: str


def _about(found: Tournament) -> _About:
    kind = found.settings.game, found.settings.format, found.status
    return _About(found.name, *kind, len(found.names), *found.progress(), found.head.hex())


def _headline(found: Tournament) -> str:
    about = _about(found)
    games = f"{about.played:,} of " * (about.status == RUNNING) + plural(about.games, "game")
    return f"{about.name}: {about.format} of {about.game}, {games}, {about.status}"


def _say_standings(headline: str, rows: Sequence[RatingRow], as_json: bool, as_csv: bool) -> None:
    if as_json:
        say_json([row._asdict() for row in rows])
    elif as_csv:
        write_sheet(sys.stdout, RatingRow._fields, rows)
    else:
        say(headline)
        say_ratings(rows)


def _dry_run(
    file: "TournamentFile", db: Path, workers: int | None, as_json: bool, as_csv: bool
) -> None:
    from trek.tournament.forecast import forecast

    expected = forecast(file, db, workers)
    for problem in expected.problems:
        note(problem)
    if as_json:
        say_json(expected._asdict())
    elif as_csv:
        write_sheet(sys.stdout, expected._fields[:-1], [expected[:-1]])
    else:
        say_forecast(expected)


def _say_next(db: Path, played: Tournament) -> None:
    with open_to_read(db) as database:
        query = Query(tournament=played.name, status=FINISHED, newest_first=True, limit=1)
        last = [game.game_id for game, _ in LocalArchive(database).games(query)]
    say()
    for game_id in last:
        say(f"Watch a game: {command_hint(db, 'replay', game_id)}")
    say(f"See more: {command_hint(db, 'tournament', 'report', played.name)}")
