import asyncio
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from trek.bots.build import prepared
from trek.bots.runnable import require_command
from trek.bots.spec import check_house_bots, parse_spec
from trek.check.trials import Finding, check_bot
from trek.games.registry import GAMES, find_game
from trek.inputs.text import plural
from trek.match.setup import clock_with
from trek.reporting import ignore
from trekctl.options import GAME_HELP, clock_option, json_option
from trekctl.output import note, say, say_json


@click.command()
@click.argument("bot")
@click.option("--game", "games", multiple=True, help=f"{GAME_HELP} Default: each built-in one.")
@clock_option("move_ms", "Time for each answer.")
@clock_option("bank_ms", "Time a game for answers that overrun.")
@clock_option("startup_ms", "Time for the bot to start.")
@click.option("--sandbox", is_flag=True, help="Pack, build and run it as a submission.")
@click.option(
    "--vendor",
    is_flag=True,
    help="With --sandbox: the folder is your own, so run its vendor command outside, as submit "
    "does. A folder that you made with new-bot, or have submitted, needs no such flag.",
)
@json_option
def check(
    bot: str, games: Sequence[str], sandbox: bool, vendor: bool, as_json: bool, **times: int
) -> None:
    """Try a bot on each game and say what is wrong with it.

    It plays short games that lead into the odd corners of the rules and the protocol. Nothing is
    stored. The exit code is 1 if there are problems.

    \b
    Examples:
      trekctl check mybot
      trekctl check "python3 bot.py" --move-ms 100
      trekctl check mybot --sandbox --game high_card.py
    """
    if vendor and not sandbox:
        raise click.UsageError("--vendor goes with --sandbox")
    played = [find_game(game) for game in games or GAMES]
    spec = parse_spec(bot, Path())
    for game in played:
        check_house_bots(game, [spec])
    if sandbox and spec.folder:
        from trek.bots.submission import as_submitted

        spec = as_submitted(spec, note, vendor)
    spec = prepared(spec, sandbox, notify=note)
    if spec.kind in ("stdio", "grpc"):
        require_command(spec, sandbox)
    on_trial = ignore if as_json else _say_trial
    findings = asyncio.run(
        check_bot(spec, clock_with(**times), games=played, sandbox=sandbox, on_trial=on_trial)
    )
    problems = [finding for finding in findings if finding.is_problem]
    if as_json:
        listed = [asdict(finding) | {"problem": finding.is_problem} for finding in findings]
        about = {"name": spec.name, "version": spec.version or None}
        say_json(about | {"ok": not problems, "findings": listed})
    else:
        say()
        found = f"has {plural(len(problems), 'problem')}" if problems else "is ready to play"
        say(f"{spec.name} {found}.")
    if problems:
        sys.exit(1)


def _say_trial(trial: str, findings: list[Finding]) -> None:
    failed = any(finding.is_problem for finding in findings)
    say(f"{'FAIL' if failed else 'warn' if findings else 'ok':4}  {trial}")
    for finding in findings:
        for line in f"{finding.kind.replace('_', ' ')}: {finding.message}".split("\n"):
            say(f"      {line}")
