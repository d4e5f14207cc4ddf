import sys
from pathlib import Path

import click

from trek.api.backend import Db
from trek.api.game_log import exported, write_export
from trekctl.options import db_or_arena
from trekctl.output import note


@click.command()
@click.argument("game", metavar="ID")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Default: stdout.")
@db_or_arena
def export(game: str, output: Path | None, db: Db) -> None:
    """Write a game to a file.

    The file holds an event a line as JSON, and verifies and replays with no database. A name
    that ends in .html gives a viewer that plays offline.

    \b
    Examples:
      trekctl export last -o game.jsonl
      trekctl export k3f9 -o game.html
    """
    if output is None or str(output) == "-":
        sys.stdout.write(exported(game, db))
    else:
        write_export(game, db, output)
        note(f"Wrote {output}")
