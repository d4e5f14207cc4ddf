import asyncio
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import click

from trek.errors import InputError
from trek.inputs.text import plural
from trek.rating.sprt import Estimate, Sprt
from trek.run.duel import Duel
from trek.run.executor import Parallelism
from trek.run.lineup import MAX_GAMES
from trek.run.plan import Plan
from trek.run.workers.sizing import MAX_WORKERS
from trek.v1.log_pb2 import ORIGIN_DUEL
from trekctl.local_run import Setting, setting_options
from trekctl.options import db_option, json_option
from trekctl.output import command_hint, note, say, say_json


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
    help="Bots for the other seats, repeated as needed. Default: builtin:greedy.",
)
@click.option(
    "--max-games",
    type=click.IntRange(1, MAX_GAMES),
    default=100_000,
    metavar="N",
    help="Give up undecided after this many.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Processes that play. Default: as many as the cores bear.",
)
@setting_options
@db_option
@json_option
def duel(
    new: str,
    old: str,
    more: Sequence[str],
    elo0: float,
    elo1: float,
    alpha: float,
    beta: float,
    seats: int | None,
    field: Sequence[str],
    max_games: int,
    workers: int | None,
    setting: Setting,
    db: Path,
    as_json: bool,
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
    Sprt(elo0, elo1, alpha, beta)  # refuses bad limits before anything is built
    specs = setting.built([new, old, *_field(setting, seats, [*field, *more])])
    plan = Plan(specs, setting.template(ORIGIN_DUEL), setting.seed, setting.sandbox)
    match = Duel(plan, elo0, elo1, alpha, beta, max_games)
    with _progress(match) as show:
        asyncio.run(match.play(db, Parallelism(workers), note, show))

    test, estimate = match.test, match.test.estimate()
    names = specs[0].name, specs[1].name
    stronger, words = conclusion(test.verdict, estimate, names, elo0, elo1)
    if as_json:
        lead = {key: end and round(end, 1) for key, end in estimate._asdict().items()}
        say_json(
            {"new": names[0], "old": names[1], "verdict": test.verdict, "stronger": stronger}
            | lead
            | {"games": match.games, "deals": test.deals, "llr": round(test.llr, 3)}
            | {"elo0": elo0, "elo1": elo1, "faults": match.faults, "text": words}
        )
        return
    say(words)
    decided = f"{test.verdict} accepted" if test.verdict else "No verdict"
    early = test.verdict and test.bounds[0] < test.llr < test.bounds[1]
    why = ", early because the scores were so lopsided" if early else ""
    say(f"{decided} after {plural(match.games, 'game')} in {plural(test.deals, 'deal')}{why}.")
    for name, faults in match.faults.items():
        if faults:
            say(f"{name} had {plural(faults, 'fault')}.")
    say(f"Watch a game: {command_hint(db, 'replay', match.last_faulted or match.last_game)}")


def _field(setting: Setting, seats: int | None, bots: Sequence[str]) -> list[str]:
    if seats is None:
        seats = max(len(bots), 1) + 1
    setting.game.check_seats(seats)
    if len(bots) >= seats:
        raise InputError(f"--field names {len(bots)} bots, too many for --seats {seats}")
    if seats == 2 and not bots:
        return []
    return list(islice(cycle(bots or ["builtin:greedy"]), seats - 1))


def conclusion(
    verdict: str | None, estimate: Estimate, names: tuple[str, str], elo0: float, elo1: float
) -> tuple[str | None, str]:
    """The stronger bot, if the duel showed that one is, and a sentence."""
    new, old = names
    elo, low, high = estimate
    if verdict == "H1" and (elo0 >= 0 or (low is not None and low > 0)):
        return new, f"{new} is stronger than {old}, by {_margin(estimate)}."
    if verdict == "H0" and (elo1 <= 0 or (high is not None and high < 0)):
        reverse = Estimate(-elo, high and -high, low and -low)
        return old, f"{old} is stronger than {new}, by {_margin(reverse)}."
    lead = f"its lead is {_margin(estimate)}."
    if verdict == "H1":
        return None, f"{new} is not weaker than {old} by as much as {-elo0:g} Elo: {lead}"
    if verdict == "H0":
        return None, f"{new} is not stronger than {old} by as much as {elo1:g} Elo: {lead}"
    return None, f"--max-games ran out before the test reached a verdict on {new}. So far {lead}"


def _margin(estimate: Estimate) -> str:
    elo, low, high = (None if end is None else round(end) for end in estimate)
    if low is not None and high is not None:
        return f"about {elo} Elo (95% interval {low} to {high})"
    if low is not None:
        return f"at least {low} Elo (95% sure; the scores set no upper bound)"
    return f"at most {high} Elo (95% sure; the scores set no lower bound)"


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
