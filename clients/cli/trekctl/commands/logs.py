import click

import trek
from trek.api.backend import Db, open_backend
from trek.api.bot_logs import THE_RULES
from trek.match.answer_time import answer_time
from trekctl.listings import given, say_output
from trekctl.options import db_or_arena, json_option
from trekctl.output import note, say, say_json


@click.command()
@click.argument("game", metavar="ID")
@click.option("--seat", type=click.IntRange(0), metavar="N", help="Show only this seat.")
@click.option("--step", type=click.IntRange(0), metavar="N", help="Show only this step.")
@db_or_arena
@json_option
def logs(game: str, seat: int | None, step: int | None, db: Db, as_json: bool) -> None:
    """Show what the bots printed during a game.

    Output stands beside the step that the bot was answering, with what it answered. Faults are
    shown too. ID may be a unique prefix, or `last`.

    \b
    Examples:
      trekctl logs last
      trekctl logs k3f9 --seat 0 --step 12
    """
    rows = trek.logs(game, db=db, seat=seat, step=step)
    if as_json:
        say_json(rows)
        return
    if notice := open_backend(db).output_notice:
        note(notice)
    if not rows:
        note(f"No output to show{'' if seat is step is None else ' there'} in that game.")
    for row in rows:
        when = "Before its first turn" if row.step is None else f"Step {row.step}"
        said = f": {given(row.action, row.fault)}" if row.action or row.fault else ""
        time = answer_time(row.think_us)
        took = f", {time}" if row.think_us else f", time {time}" if row.action else ""
        who = row.name if row.name == THE_RULES else f"[{row.seat}] {row.name}"
        say(f"{when}, {who}{said}{took}")
        say_output(row.output)
