"""The games that can be played, by name."""

from trek.errors import InputError, suggest
from trek.games import echo_tango, tricky_trek
from trek.games.game import Game
from trek.inputs.text import keyword, quoted

GAMES: dict[str, Game] = {game.name: game for game in (tricky_trek.GAME, echo_tango.GAME)}
DEFAULT_GAME = tricky_trek.GAME.name


def find_game(name: str) -> Game:
    if game := GAMES.get(keyword(name)):
        return game
    raise InputError(f"unknown game {quoted(name)}; {suggest(keyword(name), GAMES)}")
