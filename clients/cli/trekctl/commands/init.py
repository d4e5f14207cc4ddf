import json
import os
from importlib.resources import files
from pathlib import Path

import click

from trek.errors import InputError
from trek.games.registry import DEFAULT_GAME, GAMES, find_game
from trek.inputs.text import MAX_NAME_LENGTH, checked_name
from trekctl.output import command_hint, say


@click.command()
@click.argument(
    "path", type=click.Path(path_type=Path), default="tournament.toml", metavar="[FILE]"
)
@click.option("--game", default=DEFAULT_GAME, show_default=True, help=" or ".join(GAMES))
def init(path: Path, game: str) -> None:
    """Write a tournament file to start from.

    It runs as it is, and explains its keys. FILE defaults to tournament.toml, and must not exist.

    \b
    Example:
      trekctl init spring-cup.toml
    """
    name = checked_name(path.stem[:MAX_NAME_LENGTH], "the file's name")
    text = files("trekctl").joinpath("tournament.toml").read_text()
    # A JSON string is a TOML string.
    text = text.replace("GAME", json.dumps(find_game(game).name))
    examples = (f"# {each.example_option:32}# {each.name}" for each in GAMES.values())
    text = text.replace("OPTIONS", "\n".join(examples))
    text = text.replace("NAME", json.dumps(name, ensure_ascii=False), 1)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path}: already exists; name a new file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    say(f"Wrote {path}. Add your bots to it, then:")
    say(command_hint(Path(os.environ.get("TREK_DB", "trek.db")), "tournament", "run", str(path)))
