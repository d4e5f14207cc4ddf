"""The arena without its network: keeps games going, and takes them up again after a restart."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from grpc import StatusCode

from trek.arena import entrants, tournament_entry
from trek.arena.access import Denied
from trek.arena.builder import Builder
from trek.arena.challenge_queue import ChallengeQueue
from trek.arena.challenges import Challenge, unplayed
from trek.arena.cluster import Cluster
from trek.arena.cluster_scheduler import ClusterScheduler
from trek.arena.contest import Contest
from trek.arena.journal import Journal
from trek.arena.ladder import Ladder, LadderRules, rematches
from trek.arena.remote_bot import RemoteBot
from trek.arena.scheduler import Scheduler
from trek.arena.store import Store
from trek.arena.timetable import Timetable
from trek.arena.tournaments import HostedTournament
from trek.errors import TrekError
from trek.games.game import GameSpec
from trek.games.registry import GAMES, game_of
from trek.inputs import times
from trek.inputs.text import plural
from trek.log import rulings, seasons, secrets, tournaments
from trek.log.archive import LocalArchive, Query
from trek.log.database import Database
from trek.log.index import CHALLENGE, FINISHED, RUNNING
from trek.log.tournament_games import has_running
from trek.log.writer import not_yet_stored, write_games
from trek.match.chain import unchain
from trek.match.record import GameRecord
from trek.match.replay import opening
from trek.process.system import TIMER_TICK
from trek.table.seat import Bot
from trek.tournament.rulings import Request, rule
from trek.tournament.state import Tournament
from trek.v1.game_pb2 import Player
from trek.v1.log_pb2 import LogEvent, Ruling

# The shortest and the longest time between two looks for games to start.
_TICK_SECONDS, _IDLE_SECONDS = 0.005, 0.2
# The ladder only fills spare time, since an event loop that it kept full would take in hardly any
# new call or bot. A look starts so many of its games, or one if the loop has just run so late.
_LADDER_STARTS, _LATE_SECONDS = 16, 0.01 + TIMER_TICK
# How often it looks for what a command has written straight to the file.
_REFRESH_SECONDS = 1.0

logger = logging.getLogger("trek")


@dataclass(frozen=True)
class Policy:
    ladder: LadderRules
    # Seconds for which an absent entrant is waited for.
    wait: float
    # Submitted bots that may play at once.
    cores: int
    submissions: bool
    # Those that submissions are checked on. The ladder's are among them.
    games: Sequence[GameSpec[Any]] = tuple(GAMES.values())
    contest: Contest = field(default_factory=Contest)
    # The address of a Dask scheduler, whose workers play the games that have no remote bot.
    cluster: str = ""


class Arena:
    def __init__(self, store: Store, policy: Policy) -> None:
        self.store, self.games, self.contest = store, policy.games, policy.contest
        self.started_ms = times.now_ms()
        self.journal = Journal(self._commit)
        self.builder = Builder(store, policy.ladder.clock, policy.games, policy.submissions)
        parts = store, self.journal, self.builder
        self.cluster: Cluster | None = None
        if policy.cluster:
            scheduler = ClusterScheduler(*parts, policy.wait, policy.cores, policy.cluster)
            self.scheduler: Scheduler = scheduler
            self.cluster = scheduler.cluster
        else:
            self.scheduler = Scheduler(*parts, wait=policy.wait, cores=policy.cores)
        self.hosted_tournaments: dict[str, HostedTournament] = {}
        self.timetable = Timetable(store, self.builder, self.contest, self._entered)
        self.challenges = ChallengeQueue(self.scheduler, self.games, policy.ladder.clock)
        self.draining = False
        # The token hash of each entrant that is not revoked, as of a moment ago.
        self.admitted = entrants.valid_hashes(store.on_loop)
        self._ladder = Ladder(self.scheduler, policy.ladder)
        self.scheduler.on_arrival = self._welcome
        self._is_busy = False
        self._rulings_heeded = 0
        self._season = seasons.at(store.on_loop)
        self._tasks: set[asyncio.Task[None]] = set()

    def open(self) -> None:
        """Call it before any bot can connect, so that each finds its games waiting."""
        db = self.store.on_loop
        self._ladder.recall(db, self._season)
        for challenge, place in unplayed(db, times.now_ms()):
            self.challenges.add(challenge, place)
        ruled = rulings.read(db)
        self._ladder.heed(ruled, rematches(db, ruled.all))
        self._rulings_heeded = len(ruled.all)
        archive, owned = LocalArchive(db), tournament_entry.owned(db)
        running = [game for game, _ in archive.games(Query(status=RUNNING))]
        for name in owned:
            self._take_up(name)
        exposed = set(secrets.exposed_games(db))
        for game in (game for game in running if game.game_id not in exposed):
            try:
                started = opening(unchain(archive.links(game.game_id)[:1], LogEvent))
                game_of(started.game, started.options)
            except TrekError as error:
                logger.error("cannot resume game %s: %s", game.game_id, error)
                continue
            if game.origin == CHALLENGE:
                self.challenges.resume(started)
            elif not game.tournament:
                self._ladder.resume(started)
            elif game.tournament in self.hosted_tournaments:
                self.hosted_tournaments[game.tournament].resume(started)
        if running or self.hosted_tournaments:
            counts = (
                plural(len(self.scheduler.games), "game"),
                plural(len(self.hosted_tournaments), "tournament"),
            )
            logger.info("resuming %s and %s", *counts)
        self._keep(self._repeat(self._match))
        self._keep(self._repeat(self._refresh_tokens))
        self._keep(self._repeat(self._heed_rulings))
        self._keep(self._repeat(self._keep_timetable))
        self._keep(self.builder.run(self._versions_in_use))
        if self.cluster:
            self._keep(self._repeat(self.cluster.run))

    async def drain(self, seconds: float) -> None:
        """Starts no more games, and waits so long for those under way."""
        self.draining = True
        if self.scheduler.games:
            logger.info(
                "waiting up to %g s for %s", seconds, plural(len(self.scheduler.games), "game")
            )
            await asyncio.wait(self.scheduler.games, timeout=seconds)

    async def close(self) -> None:
        self.draining = True
        if left := len(self.scheduler.games):
            logger.info("%s will go on at the next start", plural(left, "game"))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self.scheduler.close(), *self._tasks, return_exceptions=True)
        self.journal.close()

    @property
    def trouble(self) -> str:
        """Why it starts no game and stores nothing just now, or else empty."""
        return "the arena is stopping" if self.draining else self.journal.trouble or ""

    def check_writable(self) -> None:
        if self.trouble:
            raise Denied(StatusCode.UNAVAILABLE, self.trouble)

    async def challenge(self, add: Callable[[Database], Challenge]) -> Challenge:
        """Stores one and queues its games, even if its caller goes away meanwhile."""

        async def queue() -> Challenge:
            challenge = await self.store.write(add)
            for place in range(len(challenge.game_ids)):
                self.challenges.add(challenge, place)
            return challenge

        return await asyncio.shield(queue())

    async def heed_season(self) -> None:
        if (season := await self.store.read(seasons.at)) != self._season:
            self._season = season
            self._ladder.forget()
            await self.builder.refresh()

    async def direct(self, name: str, decide: Callable[[Database, Tournament], None]) -> None:
        """Puts one of the director's decisions on a tournament's record."""

        def work(db: Database) -> str:
            tournament = tournament_entry.own_tournament(db, name)
            decide(db, tournament)
            return tournament.name

        self._take_up(await self.store.write(work))

    async def rule(self, request: Request) -> Ruling:
        def work(db: Database) -> Ruling:
            if request.tournament:
                tournament_entry.own_name(db, request.tournament)
            return rule(db, request)

        ruling = await self.store.write(work)
        if ruling.tournament:
            self._take_up(ruling.tournament)
        return ruling

    def _take_up(self, name: str) -> None:
        """One of its own tournaments, whose chain may have changed, if anything is left to do."""
        if hosted := self.hosted_tournaments.get(name):
            hosted.look_again()
            return
        db = self.store.on_loop
        try:
            row = tournaments.lookup(db, name)
            if row is None or (row.status == FINISHED and not has_running(db, name)):
                return
            tournament = Tournament(db, name)
            owes_seed = tournament.draw.is_committed and tournament.draw.is_open
            if tournament.status == RUNNING or owes_seed or has_running(db, name):
                game_of(tournament.settings.game, tournament.settings.options)
                self._hold(tournament).restart_wait()
        except TrekError as error:
            logger.error("cannot resume tournament %r: %s", name, error)

    def _entered(self, tournament: Tournament) -> None:
        if hosted := self.hosted_tournaments.get(tournament.name):
            hosted.look_again()
        elif tournament.status == RUNNING:
            self._hold(tournament).restart_wait()

    async def _keep_timetable(self) -> None:
        await (asyncio.sleep(_REFRESH_SECONDS) if self.trouble else self.timetable.look())

    def _welcome(self, bot: RemoteBot) -> None:
        self._ladder.welcome(bot)
        hosts_outside = any(hosted.is_outside for hosted in self.hosted_tournaments.values())
        if hosts_outside or any(game.name not in GAMES for game in self.games):
            bot.warn_if_too_old()

    async def _commit(self, records: Sequence[GameRecord]) -> None:
        again = self.journal.trouble is not None
        await self.store.write(
            lambda db: write_games(db, not_yet_stored(db, records) if again else records)
        )

    def _hold(self, tournament: Tournament) -> HostedTournament:
        hosted = self.hosted_tournaments[tournament.name] = HostedTournament(
            self.store, self.scheduler, tournament
        )

        async def run() -> None:
            try:
                await hosted.run()
            finally:
                del self.hosted_tournaments[hosted.name]

        self._keep(run())
        return hosted

    async def _match(self) -> None:
        scheduler = self.scheduler
        scheduler.changed.clear()
        now = asyncio.get_running_loop().time
        began = now()
        if not self.trouble:
            self._start_games()
        # With a large field, looking must not take the event loop from the games.
        rest = min(max(_TICK_SECONDS, 10 * (now() - began)), _IDLE_SECONDS)
        due = now() + rest
        await asyncio.sleep(rest)
        self._is_busy = now() > due + _LATE_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_SECONDS):
                await scheduler.changed.wait()

    def _start_games(self) -> None:
        """Tournaments have first call on their bots and on the cores, and challenges the next."""
        hosted, challenges = self.hosted_tournaments.values(), self.challenges
        for each in hosted:
            each.match()
        wanted = set[Bot]().union(*(each.wanted for each in hosted))
        has_cores = not any(each.short_of_cores for each in hosted)
        challenges.match(self.admitted, wanted, has_cores)
        has_cores = has_cores and not challenges.short_of_cores
        present = self._ladder_field(wanted | challenges.wanted, has_cores)
        self._ladder.match(present, 1 if self._is_busy else _LADDER_STARTS)

    def _ladder_field(self, wanted: set[Bot], has_cores: bool) -> list[Bot]:
        bots: list[Bot] = [bot for bot in self.scheduler.remotes.values() if bot.connected.is_set()]
        if has_cores:
            latest = self.builder.latest.items()
            bots += [
                self.scheduler.entrant(Player(name=name, version=version))
                for name, version in latest
                if name in self.admitted
            ]
        return [bot for bot in bots if bot not in wanted]

    async def _refresh_tokens(self) -> None:
        self.admitted = await self.store.read(entrants.valid_hashes)
        for name, bot in self.scheduler.remotes.items():
            bot.revoked = name not in self.admitted
        await self.heed_season()
        await asyncio.sleep(_REFRESH_SECONDS)

    async def _heed_rulings(self) -> None:
        await asyncio.sleep(_REFRESH_SECONDS)
        ruled = await self.store.read(rulings.read)
        if new := ruled.all[self._rulings_heeded :]:
            owned = await self.store.read(tournament_entry.owned)
            self._ladder.heed(ruled, await self.store.read(lambda db: rematches(db, new)))
            self._rulings_heeded = len(ruled.all)
            for name in owned.keys() & {ruling.tournament for ruling in new}:
                self._take_up(name)

    def _versions_in_use(self) -> list[tuple[str, str]]:
        entries = (each for hosted in self.hosted_tournaments.values() for each in hosted.entries)
        return [
            (e.player.name, e.player.version) for e in entries
        ] + self.scheduler.versions_in_use()

    async def _repeat(self, duty: Callable[[], Coroutine[None, None, None]]) -> None:
        while True:
            try:
                await duty()
            except Exception:
                logger.exception("the arena's %s failed", duty.__name__)
                await asyncio.sleep(5)

    def _keep(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
