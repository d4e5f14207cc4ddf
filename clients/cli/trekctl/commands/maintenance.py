from pathlib import Path

import click

from trek.inputs.text import plural
from trek.log.database import copy_database, open_to_amend, open_to_read
from trekctl.options import db_option
from trekctl.output import progress_bar, say


@click.command()
@click.argument("copy", type=click.Path(path_type=Path), metavar="FILE")
@db_option
def backup(copy: Path, db: Path) -> None:
    """Copy the database, even while it is in use.

    The copy is one whole file, readable only by you, since it holds the seeds of running games.
    FILE must not exist yet.

    \b
    Example:
      trekctl backup trek-$(date +%F).db
    """
    with open_to_read(db) as source:
        copy_database(source, copy)
    say(f"Copied {db} to {copy}")


@click.command()
@db_option
def reindex(db: Path) -> None:
    """Rebuild the readable tables from the events.

    Mends the games, seats, faults and tournaments tables after someone has edited them. It stops
    at a log that does not verify, and never changes an event.
    """
    from trek.tournament import audit

    with open_to_amend(db) as database, progress_bar("Rebuilding") as progress:
        games, chains = audit.reindex(database, progress)
    also = f" and {plural(chains, 'tournament')}" if chains else ""
    say(f"Rebuilt the rows of {plural(games, 'game')}{also}")
