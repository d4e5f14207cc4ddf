"""Writes a tournament file to start from."""

import json
from pathlib import Path

from trek.errors import InputError
from trek.games.registry import GAMES, find_game
from trek.inputs.text import MAX_NAME_LENGTH, checked_name


def write_template(path: Path, game: str) -> None:
    name = checked_name(path.stem[:MAX_NAME_LENGTH], "the file's name")
    text = Path(__file__).with_suffix(".toml").read_text()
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
