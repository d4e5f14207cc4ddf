import re
from pathlib import Path

import pytest

import trek
import trekctl
from trek.games.registry import GAMES

SOURCES = (".py", ".js", ".css", ".html", ".toml")


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_only_the_registry_names_a_game_outside_its_folder(game):
    name = re.compile(game.name.replace("-", ".?"), re.IGNORECASE)
    naming = [
        path.name
        for package in (trek, trekctl)
        for path in Path(package.__file__).parent.rglob("*")
        if path.suffix in SOURCES and path.parent.name != "v1"
        if not path.is_relative_to(game.static.parent) and name.search(path.read_text())
    ]
    assert naming == ["registry.py"]
