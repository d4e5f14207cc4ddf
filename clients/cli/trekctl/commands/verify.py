from collections import Counter
from collections.abc import Sequence

import click

from trek.api.backend import Db
from trek.api.verify import LogCheck, check_logs, summed_up
from trek.errors import InputError, TrekError
from trek.inputs.text import plural
from trekctl.options import db_or_arena, json_option, rules_option
from trekctl.output import note, progress_bar, say, say_json


@click.command()
@click.argument("games", nargs=-1, metavar="[ID|FILE]...")
@click.option("--all", "everything", is_flag=True, help="Every game and tournament.")
@click.option("--tournament", metavar="NAME", help="One tournament and all its games.")
@click.option(
    "--head", "receipt", metavar="HEX", help="A receipt that one of the logs must end in."
)
@rules_option
@db_or_arena
@json_option
def verify(
    games: Sequence[str],
    everything: bool,
    tournament: str | None,
    receipt: str | None,
    db: Db,
    as_json: bool,
) -> None:
    """Check logs against their hashes and the rules.

    Checks the chain, each commitment against its reveal, the dice seed against its commitment,
    each outcome against the rules, that nothing is missing, and the database's readable tables
    against the events. Exits 1 naming the first bad event of each bad log, and 2 if it lacks a
    game's rules.

    \b
    Examples:
      trekctl verify --all
      trekctl verify --tournament spring-cup
      trekctl verify game.jsonl --head 9f2c41d07be3a655
    """
    if everything + bool(games) + (tournament is not None) != 1:
        raise InputError("name the games or files to verify, or use one of --all and --tournament")
    running = Counter[str]()

    def on_sound(log: LogCheck) -> None:
        if log.head is None:
            running[log.kind] += 1
        elif not as_json and (games or (tournament and log.kind == "tournament")):
            say(f"ok {log.name} {log.head}")

    with progress_bar("Verifying") as progress:
        found = summed_up(check_logs(db, games, tournament, progress), receipt, on_sound)
    problems = found.problems
    if as_json:
        say_json(found)
    elif not games:
        passed = f"{plural(found.games, 'game')} and {plural(found.tournaments, 'tournament')}"
        failed = f"FAILED: {plural(len(problems), 'problem')}; {passed} sound"
        say(f"ok: {passed}" if found.ok else failed)
        if count := running["game"]:
            note(f"{plural(count, 'game')} still running; only their chains could be checked")
        if count := running["tournament"]:
            note(f"{plural(count, 'tournament')} not finished, and sound so far")
    if found.stopped and not as_json:
        note(f"{plural(found.stopped, 'game')} stopped unrated, on the host's word")
    if problems:
        more = [f"and {len(problems) - 20} more"] if len(problems) > 20 else []
        raise TrekError("\n".join(problems[:20] + more))
