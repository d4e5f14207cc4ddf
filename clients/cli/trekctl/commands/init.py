import os
from pathlib import Path

import click

from trek.games.registry import DEFAULT_GAME
from trek.tournament.template import write_template
from trekctl.options import GAME_HELP
from trekctl.output import command_hint, say


@click.command()
@click.argument(
    "path", type=click.Path(path_type=Path), default="tournament.toml", metavar="[FILE]"
)
@click.option("--game", default=DEFAULT_GAME, show_default=True, help=GAME_HELP)
def init(path: Path, game: str) -> None:
    """Write a tournament file to start from.

    It runs as it is, and explains its keys. FILE defaults to tournament.toml, and must not exist.

    \b
    Example:
      trekctl init spring-cup.toml
    """
    write_template(path, game)
    say(f"Wrote {path}. Add your bots to it, then:")
    say(command_hint(Path(os.environ.get("TREK_DB", "trek.db")), "tournament", "run", str(path)))
