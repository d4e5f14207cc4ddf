"""The decisions that go on a tournament's record. Each is one transaction, taken on fresh state."""

import time

from trek.errors import InputError, suggest
from trek.games.chance import derive
from trek.games.registry import game_of
from trek.inputs.text import printable, quoted, spelling
from trek.log import secrets, tournaments
from trek.log.database import Database
from trek.log.index import RUNNING
from trek.match.setup import run_seed
from trek.run.lineup import MAX_GAMES
from trek.tournament.state import Tournament, format_of
from trek.v1.log_pb2 import (
    Closed,
    Entry,
    Extended,
    Joined,
    Opened,
    Paired,
    Tiebreak,
    TournamentEvent,
    TournamentSettings,
    Withdrew,
)

MAX_REASON_LENGTH = 500


def game_count(settings: TournamentSettings) -> int:
    """Raises InputError, at once, for a tournament that cannot be played."""
    game_of(settings.game, settings.options).check_seats(settings.seats)
    games = format_of(settings).table_count() * settings.deals * settings.seats
    if games > MAX_GAMES:
        raise InputError(
            f"this tournament has {games:,} games, and the limit is {MAX_GAMES:,}; "
            "lower deals, set max_tables, or choose swiss"
        )
    return games


def open_tournament(db: Database, settings: TournamentSettings, seed: str | None) -> Tournament:
    """`seed` is the organiser's choice, or None for a secret one."""
    game_count(settings)
    secret = run_seed(seed)
    is_new_kind = settings.tiebreak_deals or settings.options.HasField("outside")
    opened = Opened(
        format=tournaments.LATEST_FORMAT if is_new_kind else 1,
        settings=settings,
        pairing_seed=derive(secret, "pairing"),
        seeded=seed is not None,
        time=int(time.time()),
    )
    with db.transaction():
        if tournaments.lookup(db, settings.name):
            raise InputError(f"a tournament named {quoted(settings.name)} already exists")
        tournaments.create(db, opened)
        secrets.keep_tournament_seed(db, settings.name, secret)
    return Tournament(db, settings.name)


def advance(db: Database, tournament: Tournament) -> bool:
    """Pairs rounds until there is a game to play, or closes it. Says whether there is one."""
    while True:
        with db.transaction():
            tournament.refresh(db)
            if tournament.status != RUNNING or tournament.games_left():
                return tournament.status == RUNNING
            tournaments.append(db, tournament.name, [_next_round(tournament)])


def withdraw(
    db: Database, tournament: Tournament, bot: str, reason: str, excluded: bool = False
) -> None:
    """It plays no more, and is ranked last. One that is `excluded` may join again once repaired."""
    if len(reason) > MAX_REASON_LENGTH:
        raise InputError(f"the reason is longer than {MAX_REASON_LENGTH} characters; shorten it")
    reason = printable(reason)
    name = spelling(bot, tournament.names)
    if name not in tournament.names:
        hint = suggest(name, tournament.names[:50])
        raise InputError(f"{quoted(tournament.name)} has no bot named {quoted(name)}; {hint}")
    entry = tournament.names.index(name)
    with db.transaction():
        tournament.refresh(db)
        if entry not in tournament.withdrawn or (entry in tournament.excluded and not excluded):
            withdrew = Withdrew(
                entry=entry, reason=reason, time=int(time.time()), excluded=excluded
            )
            tournaments.append(db, tournament.name, [TournamentEvent(withdrew=withdrew)])
    tournament.refresh(db)


def join(db: Database, tournament: Tournament, index: int, entry: Entry) -> None:
    """Enters a late bot, or a repaired one in its old place. The rest is not played again."""
    joined = Joined(index=index, entry=entry, time=int(time.time()))
    with db.transaction():
        tournaments.append(db, tournament.name, [TournamentEvent(joined=joined)])
        tournament.refresh(db)


def extend(db: Database, tournament: Tournament, deals: int) -> None:
    """Every table gets more deals, except in a knockout's rounds that are already decided."""
    with db.transaction():
        tournament.refresh(db)
        if deals > tournament.settings.deals:
            knockout = tournament.settings.format == "knockout"
            first = max(len(tournament.rounds) - 1, 0) if knockout else 0
            extended = Extended(deals=deals, from_round=first, time=int(time.time()))
            tournaments.append(db, tournament.name, [TournamentEvent(extended=extended)])
    tournament.refresh(db)


def cancel(db: Database, tournament: Tournament) -> None:
    """Games under way may still finish and count. No more are started."""
    with db.transaction():
        tournament.refresh(db)
        if tournament.status != RUNNING:
            raise InputError(f"{quoted(tournament.name)} is already {tournament.status}")
        tournaments.append(db, tournament.name, [_closing(tournament, cancelled=True)])
    tournament.refresh(db)


def _closing(tournament: Tournament, cancelled: bool) -> TournamentEvent:
    void = bool(tournament.void_entries())
    return TournamentEvent(
        closed=Closed(cancelled=cancelled, time=int(time.time()), withdrawn_games_void=void)
    )


def _next_round(tournament: Tournament) -> TournamentEvent:
    if level := tournament.level_tables():
        return TournamentEvent(tiebreak=Tiebreak(tables=level))
    round_ = tournament.next_round()
    if round_ is None:
        return _closing(tournament, cancelled=False)
    entries = {name: entry for entry, name in enumerate(tournament.names)}
    paired = Paired(
        round=len(tournament.rounds),
        tables=[entries[name] for table in round_.tables for name in table],
        byes=[entries[name] for name in round_.byes],
    )
    return TournamentEvent(paired=paired)
