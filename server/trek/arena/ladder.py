"""Keeps matching whoever is present. New bots play often, and settled ones rest between games."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from random import Random
from typing import Any

from trek.arena.scheduler import Scheduler, house_bot, spare_bots
from trek.arena.submitted_bot import SubmittedBot
from trek.games.game import HOUSE_BOTS, GameSpec
from trek.log.archive import LocalArchive, Query
from trek.log.database import Database
from trek.log.index import FINISHED
from trek.log.rulings import LADDER, Rulings
from trek.log.seasons import Season
from trek.match.chain import unchain
from trek.match.record import GameRecord
from trek.match.replay import opening
from trek.match.setup import deal_seed, dice_seed, run_seed
from trek.rating import classic
from trek.rating.results import pairs_of
from trek.rating.scale import CENTRE
from trek.table.seat import Bot
from trek.v1.game_pb2 import Clock
from trek.v1.log_pb2 import ORIGIN_LADDER, Fixture, LogEvent, Ruling, Started

# A bot's rest grows with the square of its games, and is full after this many.
SETTLED_GAMES = 100
# How long a bot waits for busy entrants before house bots fill its table.
FILL_SECONDS = 2.0
# A bot that connects counts as new again, since its code may be, but no more often than this.
_RENEW_SECONDS = 300
# After each game, so that a bot can leave without walking out on the next.
_PAUSE_SECONDS = 0.25
# Quick bots are never held back over less than this.
_SHARE_SLACK_SECONDS = 1.0
_GAMES_RECALLED = 5000
_SHORTLIST = 24
# In Elo: the spread that varies opponents, the penalty on the last one, and the K-factor.
_NOISE, _REMATCH, _K = 100, 200, 32

_Key = tuple[str, str]


@dataclass(frozen=True)
class LadderRules:
    # With none, the ladder is off.
    games: Sequence[GameSpec[Any]]
    seats: int
    # Seconds between a settled bot's games.
    rest: float
    clock: Clock

    def seats_at(self, game: GameSpec[Any]) -> int:
        return max(self.seats, game.seats[0])


@dataclass(slots=True)
class _LadderBot:
    games: int = 0
    due: float = -math.inf
    free_at: float = -math.inf
    # What it took of its last game, and until when that puts it ahead of its share of the cores.
    seconds: float = 0
    ahead_until: float = -math.inf
    renewed: float = -math.inf
    waiting_since: float | None = None
    last_opponent: str = ""


def rematches(db: Database, rulings: Iterable[Ruling]) -> list[Started]:
    """The openings of the ladder's games that these made void, and that are yet to be replayed."""
    archive = LocalArchive(db)
    found = (archive.lookup(game.game_id) for ruling in rulings for game in ruling.games)
    return [
        opening(unchain(archive.links(game.game_id)[:1], LogEvent))
        for game, _ in filter(None, found)
        if game.origin == "ladder" and not archive.is_dealt_again(game)
    ]


class Ladder:
    def __init__(
        self, scheduler: Scheduler, rules: LadderRules, random: Random | None = None
    ) -> None:
        self._scheduler, self._rules = scheduler, rules
        self._random = random or Random()
        self._now = asyncio.get_running_loop().time
        self._options = {game.name: game.options() for game in rules.games}
        self._house = {name: house_bot(f"builtin:{name}") for name in HOUSE_BOTS}
        self._spares = spare_bots()
        self._house |= {bot.player.name: bot for bot in self._spares}
        self._most_seats = max(map(rules.seats_at, rules.games), default=0)
        self._bots: defaultdict[_Key, _LadderBot] = defaultdict(_LadderBot)
        # How many submitted bots share the cores.
        self._submitted = 0
        # A running Elo by game, used only to choose opponents.
        self._elo: defaultdict[tuple[str, _Key], float] = defaultdict(lambda: CENTRE)
        self._rulings = Rulings()
        self._rematches: list[Started] = []
        # Those of them that are under way, by their deals.
        self._replaying: dict[bytes, Started] = {}

    def heed(self, rulings: Rulings, rematches: Iterable[Started]) -> None:
        self._rulings = rulings
        self._rematches += rematches

    def recall(self, db: Database, season: Season) -> None:
        """Picks up from the season's latest games."""
        query = Query(
            origin="ladder",
            status=FINISHED,
            newest_first=True,
            limit=_GAMES_RECALLED,
            rulings=False,
        )
        latest = LocalArchive(db).games(query)
        in_season = takewhile(lambda each: each.game.time >= season.time_ms // 1000, latest)
        for game, seats in reversed(list(in_season)):
            keys = [(seat.name, seat.version or "") for seat in seats]
            self._rate(game.game, keys, [seat.rank or 0 for seat in seats])
            for key in keys:
                self._bots[key].games += 1

    def forget(self) -> None:
        """In a new season every bot is new."""
        self._bots.clear()
        self._elo.clear()
        self._rematches.clear()
        self._replaying.clear()

    def welcome(self, bot: Bot) -> None:
        state, now = self._bots[_key(bot)], self._now()
        state.due = now
        if now >= state.renewed + _RENEW_SECONDS:
            state.games, state.renewed = 0, now

    def resume(self, started: Started) -> None:
        bots = [self._house.get(p.name) or self._scheduler.entrant(p) for p in started.players]
        self._scheduler.resume(started, bots, self)

    def match(self, present: Collection[Bot], most: int) -> None:
        """Starts up to `most` games, for those that are free and have rested, the newest first."""
        if not self._rules.games:
            return
        scheduler, now = self._scheduler, self._now()
        present = [bot for bot in present if not self._is_disqualified(bot)]
        kept = self._start_rematches(present) if self._rematches else ()
        free = [bot for bot in present if scheduler.is_free(bot) and bot not in kept]
        free = [bot for bot in free if self._bots[_key(bot)].free_at <= now]
        free = self._within_share(free, [bot for bot in present if not scheduler.is_paused(bot)])
        due = [bot for bot in free if self._bots[_key(bot)].due <= now]
        self._random.shuffle(due)
        due.sort(key=lambda bot: min(self._bots[_key(bot)].games, SETTLED_GAMES))
        taken, left_waiting = set[Bot](), 0
        able = cache(lambda game: sum(self._can_play(other, game) for other in present))
        for bot in due:
            if scheduler.is_full or not most:
                return
            if bot in taken or not (scheduler.has_cores_for([bot]) and scheduler.is_free(bot)):
                continue
            if bot.player.version and left_waiting >= _SHORTLIST:
                continue  # the cores that were too few for those are too few for this one
            playable = [each for each in self._rules.games if self._can_play(bot, each.name)]
            if not playable:
                continue
            game = self._random.choice(playable)
            seats = self._rules.seats_at(game)
            table = self._fill([bot], self._shortlist(free), game)
            state = self._bots[_key(bot)]
            if len(table) < seats:
                if state.waiting_since is None:
                    state.waiting_since = now
                if able(game.name) > len(table) and now < state.waiting_since + FILL_SECONDS:
                    left_waiting += bool(bot.player.version)
                    continue
                house = [self._house[name] for name in game.house_bots]
                table = self._fill(
                    table, house + self._spares[: max(seats - 1 - len(house), 0)], game
                )
            if len(table) == seats:
                taken.update(table)
                for seated in table:
                    if seated in free:
                        free.remove(seated)
                self._start(table, game.name)
                most -= 1

    def finished(self, record: GameRecord) -> None:
        assert record.result is not None
        self._replaying.pop(record.started.deal_seed, None)
        keys = [(player.name, player.version) for player in record.started.players]
        if not record.stopped:
            self._rate(record.started.game, keys, record.result.ranks)
        for key in keys:
            self._bots[key].free_at = self._now() + min(_PAUSE_SECONDS, self._rules.rest)
        self._charge(record)

    def dropped(self, setup: Started) -> None:
        if void := self._replaying.pop(setup.deal_seed, None):
            self._rematches.append(void)

    def has_withdrawn(self, bot: Bot) -> bool:
        return False

    def _is_disqualified(self, bot: Bot) -> bool:
        return self._rulings.has_disqualified(LADDER, bot.player.name)

    def _can_play(self, bot: Bot, game: str) -> bool:
        is_checked = not isinstance(bot, SubmittedBot) or bot.has_passed(game)
        return is_checked and bot.can_play(self._options[game]) and not self._is_disqualified(bot)

    def _start_rematches(self, present: Iterable[Bot]) -> set[Bot]:
        """The same seats and deal, once all its bots are here. Gives those kept back for one."""
        scheduler, kept = self._scheduler, set[Bot]()
        here = {_key(bot): bot for bot in (*present, *self._house.values())}
        for void in list(self._rematches):
            if self._options.get(void.game) != void.options:
                continue
            table = [here[key] for p in void.players if (key := (p.name, p.version)) in here]
            able = sum(self._can_play(b, void.game) and not scheduler.is_paused(b) for b in table)
            if able < len(void.players):
                continue
            has_room = scheduler.has_cores_for(table) and not scheduler.is_full
            if has_room and all(map(scheduler.is_free, table)):
                self._rematches.remove(void)
                self._replaying[void.deal_seed] = void
                self._deal(table, void.game, void.deal_seed)
            else:
                kept.update(table)
        return kept

    def _charge(self, record: GameRecord) -> None:
        """While a bot starts or thinks, it holds the cores of its whole table."""
        players = record.started.players
        cores = sum(bool(player.version) for player in players)
        for player, tally in zip(players, record.tallies, strict=False) if cores else ():
            state = self._bots[player.name, player.version]
            state.seconds = tally.think_us / 1e6
            if player.version and isinstance(bot := self._scheduler.entrant(player), SubmittedBot):
                state.seconds += bot.startup_seconds
            shares = self._submitted * min(cores / self._scheduler.cores, 1)
            state.ahead_until = self._now() + state.seconds * (shares - 1)

    def _within_share(self, free: list[Bot], present: Collection[Bot]) -> list[Bot]:
        """A bot that has had more than its share of the cores plays only on those to spare."""
        now, scheduler = self._now(), self._scheduler
        submitted = [self._bots[_key(bot)] for bot in present if bot.player.version]
        self._submitted = len(submitted)
        if scheduler.free_cores >= 2 * self._most_seats:
            return free
        patient = (state for state in submitted if state.ahead_until <= now + _SHARE_SLACK_SECONDS)
        next_due = min((state.due for state in patient), default=math.inf)
        return [
            bot
            for bot in free
            if (state := self._bots[_key(bot)]).ahead_until <= now + _SHARE_SLACK_SECONDS
            or next_due > now + state.seconds
        ]

    def _shortlist(self, free: Sequence[Bot]) -> Sequence[Bot]:
        return free if len(free) <= _SHORTLIST else self._random.sample(free, _SHORTLIST)

    def _fill(self, table: list[Bot], others: Iterable[Bot], game: GameSpec[Any]) -> list[Bot]:
        first = _key(table[0])

        def distance(other: Bot) -> float:
            gap = abs(self._elo[game.name, _key(other)] - self._elo[game.name, first])
            again = other.player.name == self._bots[first].last_opponent
            return gap + _REMATCH * again + self._random.gauss(0, _NOISE)

        for other in sorted(others, key=distance):
            if (
                len(table) < self._rules.seats_at(game)
                and self._can_play(other, game.name)
                and all(other.player.name != bot.player.name for bot in table)
                and self._scheduler.is_free(other)
                and self._scheduler.has_cores_for([*table, other])
            ):
                table = [*table, other]
        return table

    def _start(self, table: list[Bot], game: str) -> None:
        for bot, other in zip(table, [*table[1:], table[0]], strict=True):
            state = self._bots[_key(bot)]
            state.games += 1
            state.due = self._now() + self._rules.rest * min(state.games / SETTLED_GAMES, 1) ** 2
            state.waiting_since, state.last_opponent = None, other.player.name
        self._random.shuffle(table)
        self._deal(table, game)

    def _deal(self, table: Sequence[Bot], game: str, deal: bytes = b"") -> None:
        seed = run_seed(None)
        setup = Started(
            game=game,
            options=self._options[game],
            clock=self._rules.clock,
            origin=ORIGIN_LADDER,
            deal_seed=deal or deal_seed(seed, Fixture()),
        )
        self._scheduler.start(setup, dice_seed(seed, Fixture()), table, self)

    def _rate(self, game: str, keys: Sequence[_Key], ranks: Sequence[int]) -> None:
        pairs = pairs_of([(game, key) for key in keys], ranks)
        classic.update(self._elo, pairs, _K / (len(keys) - 1))


def _key(bot: Bot) -> _Key:
    return bot.player.name, bot.player.version
