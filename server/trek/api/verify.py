"""Checks logs against their hashes and the rules, and the readable tables against the logs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from trek.api.arguments import check_type, checked
from trek.api.backend import Db, open_backend
from trek.api.game_log import finished_log, is_file
from trek.api.games import GameResult
from trek.client.login import Login
from trek.errors import InputError, TrekError
from trek.games.registry import MissingRules, trust_file
from trek.inputs.text import plural, quoted
from trek.log import tournament_games, tournaments
from trek.log.audit import RowsDiffer, audit_game, audit_keys, verified
from trek.log.database import Database, StorageError, is_database
from trek.log.index import RUNNING
from trek.match.chain import BadLog, head
from trek.match.record import GameRecord
from trek.reporting import Progress, ignore


@dataclass(frozen=True)
class Verification:
    """`games` and `tournaments` count the finished logs that are sound, and `running` the rest."""

    ok: bool
    games: int
    tournaments: int
    running: int
    problems: list[str]
    # Those of `games` whose rules are said to have failed. That is not checked.
    stopped: int = 0

    def __bool__(self) -> bool:
        return self.ok


class LogCheck(NamedTuple):
    """One log. A sound one that is still being written has neither a head nor a problem."""

    kind: str
    name: str | None = None
    head: str | None = None
    problem: str | None = None
    # Why it could not be checked, which is no fault of the log's.
    missing: MissingRules | None = None
    stopped: bool = False


@checked
def verify(
    db_or_export: Db,
    *,
    games: Iterable[str | GameResult] = (),
    tournament: str | None = None,
    head: str | None = None,
    rules: str | PathLike[str] | None = None,
) -> Verification:
    """Checks an exported game, or all of a database, or just its `games` or one `tournament`.

    `head` is a receipt that one of the logs must end in. A bad log is reported, not raised.
    `rules` is a rules file to trust, from now on. Raises InputError if a game's rules are lacking.
    """
    if rules is not None:
        trust_file(Path(rules))
    source = db_or_export
    ids = [game.game_id if isinstance(game, GameResult) else game for game in games]
    for game in ids:
        check_type("a game", game, str)
    if ids and tournament is not None:
        raise InputError("name the games or a tournament to verify, not both")
    if not (ids or tournament or isinstance(source, Login)):
        path = Path(source)
        if path.suffix != ".db" and not (path.is_file() and is_database(path)):
            return summed_up([_game(source, path)], head)
    return summed_up(check_logs(source, ids, tournament), head)


def check_logs(
    db: Db, games: Sequence[str], tournament: str | None, progress: Progress = ignore
) -> Iterator[LogCheck]:
    """These games, or with none the tournament, or else everything."""
    return (_game(db, game) for game in games) if games else _all(db, tournament, progress)


def summed_up(
    checks: Iterable[LogCheck], receipt: str | None, on_sound: Callable[[LogCheck], None] = ignore
) -> Verification:
    """One of the logs must end in `receipt`, if there is one."""
    if receipt is not None:
        receipt = receipt.strip().lower()
        if not re.fullmatch("[0-9a-f]{16,64}", receipt):
            raise InputError("--head takes a receipt: 64 hex digits, or at least its first 16")
    counts = {"game": 0, "tournament": 0, RUNNING: 0}
    problems, matched = [], receipt is None
    missing, stopped = None, 0
    for check in checks:
        stopped += check.stopped
        if check.missing:
            missing = missing or check.missing
        elif check.problem:
            problems.append(check.problem)
        else:
            counts[check.kind if check.head else RUNNING] += 1
            matched = matched or (check.head or "").startswith(receipt or "")
            on_sound(check)
    if missing and not problems:
        others = f". {plural(counts['game'], 'other game')} verified" if counts["game"] else ""
        raise MissingRules(f"{missing}{others}")
    if missing:
        problems.append(f"some games were not checked: {missing}")
    if not matched and not problems:
        problems.append(f"no log checked ends in the receipt {receipt}: it is not what was played")
    return Verification(
        not problems, counts["game"], counts["tournament"], counts[RUNNING], problems, stopped
    )


def _game(db: Db, game: str | Path) -> LogCheck:
    try:
        if isinstance(game, str) and not is_file(game):
            record = open_backend(db).audited(game)
            if record and record.result:
                return _sound(record)
        with finished_log(game, db) as links:
            return _sound(verified(links))
    except MissingRules as error:
        return LogCheck("game", missing=error)
    except (BadLog, RowsDiffer, StorageError) as error:
        return LogCheck("game", problem=str(error))


def _all(source: Db, tournament: str | None, progress: Progress = ignore) -> Iterator[LogCheck]:
    from trek.tournament import audit

    with open_backend(source).database(tournament, progress=progress) as db:
        keys: Sequence[int]
        if tournament is None:
            keys, chains = audit_keys(db), tournaments.keys(db)
            for name in tournament_games.lost_tournaments(db):
                problem = f"tournament {quoted(name)}: its games are here, but it is missing"
                yield LogCheck("tournament", problem=problem)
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
                yield LogCheck("tournament", sound.name, final)
            except TrekError as error:
                yield LogCheck("tournament", problem=str(error))


def _stored(db: Database, key: int) -> LogCheck:
    try:
        return _sound(audit_game(db, key))
    except MissingRules as error:
        return LogCheck("game", missing=error)
    except TrekError as error:
        return LogCheck("game", problem=str(error))


def _sound(record: GameRecord) -> LogCheck:
    final = None if record.result is None else head(record.links).hex()
    return LogCheck("game", record.started.game_id, final, stopped=record.stopped)
