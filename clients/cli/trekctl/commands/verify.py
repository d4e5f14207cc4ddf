import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from trek.errors import InputError, TrekError
from trek.inputs.text import plural, quoted
from trek.log import tournament_games, tournaments
from trek.log.archive import LocalArchive
from trek.log.audit import audit_game, audit_keys, verified
from trek.log.database import Database
from trek.log.index import RUNNING
from trek.match.chain import BadLog, head
from trek.match.record import GameRecord
from trekctl.options import json_option
from trekctl.output import note, progress_bar, say, say_json
from trekctl.source import Source, is_file, source_options


class _Checked(NamedTuple):
    """One log. A sound one that is still being written has neither a head nor a problem."""

    kind: str
    name: str | None = None
    head: str | None = None
    problem: str | None = None


@click.command()
@click.argument("games", nargs=-1, metavar="[ID|FILE]...")
@click.option("--all", "everything", is_flag=True, help="Every game and tournament.")
@click.option("--tournament", metavar="NAME", help="One tournament and all its games.")
@click.option(
    "--head", "receipt", metavar="HEX", help="A receipt that one of the logs must end in."
)
@source_options
@json_option
def verify(
    games: Sequence[str],
    everything: bool,
    tournament: str | None,
    receipt: str | None,
    source: Source,
    as_json: bool,
) -> None:
    """Check logs against their hashes and the rules.

    Checks the chain, each commitment against its reveal, the dice seed against its commitment,
    each outcome against the rules, that nothing is missing, and the database's readable tables
    against the events. Exits 1 naming the first bad event of each bad log.

    \b
    Examples:
      trekctl verify --all
      trekctl verify --tournament spring-cup
      trekctl verify game.jsonl --head 9f2c41d07be3a655
    """
    if everything + bool(games) + (tournament is not None) != 1:
        raise InputError("name the games or files to verify, or use one of --all and --tournament")
    if receipt is not None:
        receipt = receipt.strip().lower()
        if not re.fullmatch("[0-9a-f]{16,64}", receipt):
            raise InputError("--head takes a receipt: 64 hex digits, or at least its first 16")
    sound = {"game": 0, "tournament": 0}
    running = dict.fromkeys(sound, 0)
    problems = []
    matched = receipt is None
    for checked in (_one(source, game) for game in games) if games else _all(source, tournament):
        if checked.problem:
            problems.append(checked.problem)
        elif checked.head is None:
            running[checked.kind] += 1
        else:
            sound[checked.kind] += 1
            matched = matched or checked.head.startswith(receipt or "")
            if not as_json and (games or (tournament and checked.kind == "tournament")):
                say(f"ok {checked.name} {checked.head}")
    if not matched and not problems:
        problems.append(f"no log checked ends in the receipt {receipt}: it is not what was played")
    if as_json:
        counts = {f"{kind}s": count for kind, count in sound.items()}
        say_json(
            {"ok": not problems, **counts, "running": sum(running.values()), "problems": problems}
        )
    elif not games:
        passed = " and ".join(plural(count, kind) for kind, count in sound.items())
        say(
            f"FAILED: {plural(len(problems), 'problem')}; {passed} sound"
            if problems
            else f"ok: {passed}"
        )
        if count := running["game"]:
            note(f"{plural(count, 'game')} still running; only their chains could be checked")
        if count := running["tournament"]:
            note(f"{plural(count, 'tournament')} not finished, and sound so far")
    if problems:
        more = [f"and {len(problems) - 20} more"] if len(problems) > 20 else []
        raise TrekError("\n".join(problems[:20] + more))


def _one(source: Source, game: str) -> _Checked:
    try:
        if not is_file(game):
            with source.archive() as archive:
                game_id = archive.find(game).game.game_id
                if isinstance(archive, LocalArchive):
                    checked = _stored(archive.db, archive.key(game_id))
                    if checked.head or checked.problem:
                        return checked
        with source.log(game) as links:
            return _sound(verified(links))
    except BadLog as error:
        return _Checked("game", problem=str(error))


def _all(source: Source, tournament: str | None) -> Iterator[_Checked]:
    from trek.tournament import audit

    with source.database(tournament) as db, progress_bar("Verifying") as progress:
        keys: Sequence[int]
        if tournament is None:
            keys, chains = audit_keys(db), tournaments.keys(db)
            for name in tournament_games.lost_tournaments(db):
                problem = f"tournament {quoted(name)}: its games are here, but it is missing"
                yield _Checked("tournament", problem=problem)
        else:
            row = tournaments.find_typed(db, tournament)
            keys, chains = tournament_games.keys(db, row.name), [row.key]
        for done, key in enumerate(keys, 1):
            yield _stored(db, key)
            progress(done, len(keys))
        for chain in chains:
            try:
                sound = audit.audit_tournament(db, chain)
                final = None if sound.status == RUNNING else sound.head.hex()
                yield _Checked("tournament", sound.name, final)
            except TrekError as error:
                yield _Checked("tournament", problem=str(error))


def _stored(db: Database, key: int) -> _Checked:
    try:
        return _sound(audit_game(db, key))
    except TrekError as error:
        return _Checked("game", problem=str(error))


def _sound(record: GameRecord) -> _Checked:
    final = None if record.result is None else head(record.links).hex()
    return _Checked("game", record.started.game_id, final)
