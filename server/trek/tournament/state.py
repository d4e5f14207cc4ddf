"""A tournament as its chain tells it. The local runner, the arena and the viewer all read this."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from trek.errors import InputError
from trek.inputs.text import quoted
from trek.log import tournaments
from trek.log.database import Database
from trek.log.index import RUNNING
from trek.log.ratings import RatingRow, rating_row
from trek.match.chain import FORMAT, GENESIS, BadLog, follow, naming_log
from trek.rating.results import Results
from trek.tournament.formats import make_format
from trek.tournament.formats.base import Format, PlayedRound
from trek.tournament.rounds import RoundState
from trek.v1.log_pb2 import (
    ORIGIN_TOURNAMENT,
    Fixture,
    Opened,
    Paired,
    Recorded,
    Started,
    TournamentEvent,
    TournamentSettings,
)


def format_of(settings: TournamentSettings, pairing_seed: bytes = b"") -> Format:
    """Raises InputError if no such tournament can be played."""
    return make_format(
        settings.format,
        [entry.player.name for entry in settings.entries],
        settings.seats,
        pairing_seed,
        rounds=settings.rounds or None,
        max_tables=settings.max_tables or None,
        challengers=settings.challengers or 1,
    )


def template_of(settings: TournamentSettings) -> Started:
    return Started(
        game=settings.game,
        options=settings.options,
        clock=settings.clock,
        origin=ORIGIN_TOURNAMENT,
        tournament=settings.name,
    )


class Tournament:
    """Changes only by `refresh`, which reads what anyone has appended since. Raises BadLog."""

    def __init__(self, db: Database, name: str) -> None:
        self.opened: Opened = tournaments.opening(db, name)
        # `deals` follows extensions.
        self.settings = TournamentSettings()
        self.settings.CopyFrom(self.opened.settings)
        self.name = self.settings.name
        self.names = [entry.player.name for entry in self.settings.entries]
        self.status = RUNNING
        self.rounds: list[RoundState] = []
        # Entry -> the reason.
        self.withdrawn: dict[int, str] = {}
        self.results = Results(winner_only=self.settings.scoring == "winner")
        self.events = 0
        self.head = GENESIS
        self._key = tournaments.find(db, name).key
        self._bots = {
            entry.player.name: (entry.player.name, entry.player.version or None)
            for entry in self.settings.entries
        }
        for bot in self._bots.values():
            self.results.enter(bot)
        self.refresh(db)

    def refresh(self, db: Database) -> None:
        links = tournaments.links(db, self._key, self.events)
        with naming_log(f"tournament {quoted(self.name)}"):
            for event, head in follow(links, TournamentEvent, self.events, self.head):
                try:
                    self._take(event)
                except (ValueError, InputError) as error:
                    raise BadLog(self.events, str(error)) from None
                self.events, self.head = self.events + 1, head

    def template(self) -> Started:
        """What all its games share, for `make_job`."""
        return template_of(self.settings)

    def pending(self) -> Iterator[tuple[Fixture, tuple[int, ...]]]:
        """The unplayed fixtures of the rounds paired so far, each with its table's entries."""
        for round_ in self.rounds:
            for fixture in round_.pending(self.withdrawn):
                if self.status != RUNNING:
                    return
                yield fixture

    def games_left(self) -> int:
        """In the rounds paired so far."""
        return sum(round_.games_left(self.withdrawn) for round_ in self.rounds)

    def progress(self) -> tuple[int, int]:
        """Games played, and games in all as far as can be told."""
        played = len(self.results)
        if self.status != RUNNING:
            return played, played
        unpaired = self.format.table_count() - sum(len(round_.tables) for round_ in self.rounds)
        later = max(unpaired, 0) * self.settings.deals * self.settings.seats
        return played, played + self.games_left() + later

    def history(self) -> list[PlayedRound]:
        return [round_.as_played() for round_ in self.rounds]

    def withdrawn_names(self) -> set[str]:
        return {self.names[entry] for entry in self.withdrawn}

    def standings(self) -> list[RatingRow]:
        """Best first, by the format's own rule."""
        from trek.rating.elo import rate

        ratings = {rating.bot[0]: rating for rating in rate(self.results)}
        notes = {self.names[entry]: f"withdrawn: {why}" for entry, why in self.withdrawn.items()}
        rows = []
        for standing in self.format.standings(self.history(), notes):
            row = rating_row(standing.rank, self.settings.game, ratings[standing.bot])
            rows.append(replace(row, note=notes.get(row.name, row.note)))
        return rows

    def _take(self, event: TournamentEvent) -> None:
        kind = event.WhichOneof("kind")
        if (kind == "opened") != (self.events == 0) or kind is None:
            raise ValueError("it is out of place: a tournament is opened once, at its start")
        if self.status != RUNNING and kind in ("paired", "closed"):
            raise ValueError("it comes after the tournament was closed")
        if kind == "opened":
            if event.opened.format > FORMAT:
                raise ValueError(f"log format {event.opened.format} needs a newer trekctl")
            self.format = format_of(self.settings, event.opened.pairing_seed)
        elif kind == "recorded":
            self._record(event.recorded)
        elif kind == "paired":
            self._pair(event.paired)
        elif kind == "withdrew":
            if event.withdrew.entry >= len(self.names):
                raise ValueError("it withdraws a bot that was never entered")
            self.withdrawn[event.withdrew.entry] = event.withdrew.reason
        elif kind == "extended":
            if event.extended.deals <= self.settings.deals:
                raise ValueError("it does not raise the number of deals")
            self.settings.deals = event.extended.deals
            for round_ in self.rounds[event.extended.from_round :]:
                round_.deals = event.extended.deals
        elif not event.closed.cancelled and self.games_left():
            raise ValueError("it closes the tournament with games unplayed")
        self.status = tournaments.status_after(self.status, event)

    def _pair(self, paired: Paired) -> None:
        seats = self.settings.seats
        if (
            paired.round != len(self.rounds)
            or len(paired.tables) % seats
            or max(chain(paired.tables, paired.byes), default=0) >= len(self.names)
        ):
            raise ValueError("it is not a possible next round")
        self.rounds.append(RoundState(paired, self.names, seats, self.settings.deals))

    def _record(self, game: Recorded) -> None:
        fixture = game.fixture
        if fixture.round >= len(self.rounds):
            raise ValueError("its round has not been paired")
        self.rounds[fixture.round].record(game, self.results.winner_only)
        bots = [self._bots[name] for name in game.players]
        self.results.add(bots, game.ranks, (fixture.round, fixture.table, fixture.deal))


def find_tournament(db: Database, typed: str) -> Tournament:
    return Tournament(db, tournaments.find_typed(db, typed).name)
