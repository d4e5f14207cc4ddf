import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import click

import trek
from trek.api.rules import DEFAULT_GAMES, MAX_GAMES
from trek.inputs.text import plural
from trekctl.options import json_option, option_pairs, read_pairs
from trekctl.output import say, say_json


@click.command()
@click.argument("game")
@option_pairs
@click.option(
    "--games",
    type=click.IntRange(1, MAX_GAMES),
    default=DEFAULT_GAMES,
    show_default=True,
    help="At each table size; fewer if they are long.",
)
@json_option
def check_game(game: str, pairs: Sequence[str], games: int, as_json: bool) -> None:
    """Try a game's rules and say what is wrong with them.

    It finds rules that fail, never end, cannot be repeated, change a state in place, return what
    is not JSON, or deal secrets in public. The exit code is 1 if there are problems.

    \b
    Examples:
      trekctl check-game high_card.py
      trekctl check-game high_card.py --option cards=12 --games 1000
    """
    with redirect_stdout(sys.stderr):  # for rules that print
        found = trek.check_game(game, options=read_pairs(pairs), games=games)
    if as_json:
        say_json(found)
    elif found.ok:
        say(f"{found.game} is ready to play: {plural(found.games, 'game')} showed no problem.")
    else:
        for problem in found.problems:
            say(f"FAIL  {problem.kind.replace('_', ' ')}")
            for line in problem.message.split("\n"):
                say(f"      {line}")
        say(f"{found.game} has {plural(len(found.problems), 'problem')}.")
    if not found.ok:
        sys.exit(1)
