import click

from trek.api.backend import Db
from trek.api.logs import finished_log
from trek.api.replay import replay_lines, replay_of
from trekctl.options import db_or_arena, json_option
from trekctl.output import say, say_json


@click.command()
@click.argument("game", metavar="ID|FILE")
@click.option("--seat", type=click.IntRange(0), metavar="N", help="Show only this seat's secrets.")
@click.option("--step", type=click.IntRange(0), metavar="N", help="Show only this step, in full.")
@db_or_arena
@json_option
def replay(game: str, seat: int | None, step: int | None, db: Db, as_json: bool) -> None:
    """Re-run a game from its log and show it.

    ID may be a unique prefix, or `last`. A log that does not verify is not shown.

    \b
    Examples:
      trekctl replay last
      trekctl replay k3f9 --seat 1 --step 12
      trekctl replay game.jsonl --json
    """
    with finished_log(game, db) as links:
        replayed = replay_of(links, seat, step)
    if as_json:
        say_json(replayed)
    else:
        for line in replay_lines(links, replayed, seat, step):
            say(line)
