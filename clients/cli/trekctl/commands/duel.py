import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from trek.bots.spec import parse_spec
from trek.errors import InputError
from trek.inputs.text import plural
from trek.run.duel import DEFAULT_MAX_GAMES, Duel
from trek.run.lineup import MAX_GAMES
from trek.run.settings import RunSettings
from trek.run.workers.sizing import MAX_WORKERS
from trekctl.options import json_option
from trekctl.output import command_hint, say, say_json
from trekctl.run_options import run_options


@click.command(context_settings={"show_default": True})
@click.argument("new")
@click.argument("old")
@click.argument("more", nargs=-1, metavar="")
@click.option("--elo0", type=float, default=0, help="H0: NEW leads by at most this much.")
@click.option("--elo1", type=float, default=10, help="H1: NEW leads by at least this much.")
@click.option("--alpha", type=float, default=0.05, help="The chance of H1 when H0 is true.")
@click.option("--beta", type=float, default=0.05, help="The chance of H0 when H1 is true.")
@click.option("--seats", type=int, help="A table. Default: 2, or as many as the field fills.")
@click.option(
    "--field",
    multiple=True,
    metavar="BOT...",
    help="Bots for the other seats, repeated as needed. Default: builtin:greedy, if there is one.",
)
@click.option(
    "--max-games",
    type=click.IntRange(1, MAX_GAMES),
    default=DEFAULT_MAX_GAMES,
    metavar="N",
    help="Give up undecided after this many.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Processes that play. Default: as many as the cores bear.",
)
@run_options
@json_option
def duel(
    new: str,
    old: str,
    more: Sequence[str],
    field: Sequence[str],
    workers: int | None,
    settings: RunSettings,
    as_json: bool,
    **limits: Any,
) -> None:
    """Test whether one bot is stronger than another.

    Plays each deal from every seat, and stops as soon as the results tell H0 from H1. With three
    or more seats the two do not meet: each plays the same deals, seats and field.

    \b
    Examples:
      trekctl duel mybot mybot-old
      trekctl duel mybot mybot-old --elo0 -10 --elo1 0
      trekctl duel mybot mybot-old --seats 4 --field builtin:greedy builtin:random
    """
    if more and not field:
        raise InputError("a duel has two bots, NEW and OLD; name any others after --field")
    match = Duel([parse_spec(bot, Path()) for bot in (new, old, *field, *more)], settings, **limits)
    with _progress(match) as show:
        result = match.play(workers, show)
    if as_json:
        say_json(result)
        return
    say(result.text)
    decided = f"{result.verdict} accepted" if result.verdict else "No verdict"
    why = ", early because the scores were so lopsided" if match.test.ended_early else ""
    say(f"{decided} after {plural(result.games, 'game')} in {plural(result.deals, 'deal')}{why}.")
    for name, faults in result.faults.items():
        if faults:
            say(f"{name} had {plural(faults, 'fault')}.")
    say(f"Watch a game: {command_hint(settings.db, 'replay', match.totals.game_to_watch)}")


@contextmanager
def _progress(match: Duel) -> Iterator[Callable[[], None]]:
    """One line that rewrites itself on a terminal, and elsewhere a line now and then."""
    terminal = sys.stderr.isatty()
    pause = 0.1 if terminal else 5.0
    due = 0.0

    def show() -> None:
        nonlocal due
        test = match.test
        if time.monotonic() < due and not test.verdict:
            return
        due = time.monotonic() + pause
        line = (
            f"{plural(match.games, 'game')}  lead {round(test.estimate().elo):+} Elo  "
            f"LLR {test.llr:.2f} (H0 at {test.bounds[0]:.2f}, H1 at {test.bounds[1]:.2f})"
        )
        click.echo(f"{line}\x1b[K\r" if terminal else line, err=True, nl=not terminal)

    try:
        yield show
    finally:
        if terminal:
            click.echo("\x1b[K", err=True, nl=False)
