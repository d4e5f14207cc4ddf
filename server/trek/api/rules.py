"""Tries a game's rules."""

from collections.abc import Mapping

from trek.api.arguments import checked
from trek.check.conformance import GameCheck, Problem, check_rules
from trek.games.registry import AnyGame, BrokenRules, find_game
from trek.inputs.limits import check_range

DEFAULT_GAMES, MAX_GAMES = 30, 100_000


@checked
def check_game(
    game: AnyGame, *, options: Mapping[str, object] | None = None, games: int = DEFAULT_GAMES
) -> GameCheck:
    """Tries rules as `trekctl check-game` does, in up to so many `games` at each table size.

    What is wrong with them is reported, not raised.
    """
    check_range("games", games, 1, MAX_GAMES)
    try:
        found = find_game(game)
    except BrokenRules as error:
        return GameCheck(
            getattr(game, "__name__", str(game)), False, 0, 0, [Problem("load", str(error))]
        )
    return check_rules(found, found.options(options), games)
