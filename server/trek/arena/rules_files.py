"""Which rules an arena plays by, and their source for those who ask."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trek.errors import InputError
from trek.games.game import GameSpec
from trek.games.outside.spec import OutsideGame
from trek.games.registry import game_at_hand
from trek.log import tournaments
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.match.chain import BadLog, unchain
from trek.match.replay import opening
from trek.v1.arena_pb2 import GetRulesRequest, ListedRules
from trek.v1.game_pb2 import Options
from trek.v1.log_pb2 import LogEvent


def listed(db: Database, own: Sequence[GameSpec[Any]]) -> list[ListedRules]:
    """`own` are the games that the arena was started with."""
    distinct = {(name, each.outside.rules_digest): each.outside for name, each in _played(db, own)}
    return [
        ListedRules(game=name, rules_digest=digest, library=outside.library)
        for (name, digest), outside in distinct.items()
    ]


def source(db: Database, own: Sequence[GameSpec[Any]], request: GetRulesRequest) -> str:
    """Only of games on this arena's record. Its operator's other rules stay private."""
    played = _played(db, own)
    if request.game_id:
        with suppress(BadLog):
            started = opening(unchain(LocalArchive(db).links(request.game_id)[:1], LogEvent))
            played.append((started.game, started.options))
    for name, options in played:
        if options.outside.rules_digest == request.rules_digest:
            game = game_at_hand(name, options)
            if isinstance(game, OutsideGame) and game.source:
                return game.source
    raise InputError("this arena has no such rules file")


def _played(db: Database, own: Sequence[GameSpec[Any]]) -> list[tuple[str, Options]]:
    played = [(game.name, game.options()) for game in own]
    for row in reversed(tournaments.all_rows(db)):
        with suppress(BadLog):
            settings = tournaments.opening(db, row.name).settings
            played.append((settings.game, settings.options))
    return played
