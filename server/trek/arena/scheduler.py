"""The games under way: who sits where, who has room for more, and resuming after a restart."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Protocol

from trek.arena.builder import Builder
from trek.arena.journal import Journal
from trek.arena.remote_bot import AbsenceWait, RemoteBot
from trek.arena.store import Store
from trek.arena.submitted_bot import SubmittedBot
from trek.bots.spec import BotSpec, parse_spec
from trek.errors import InputError, TrekError
from trek.games.outside.limits import MAX_SEATS
from trek.log import secrets
from trek.log.archive import LocalArchive
from trek.log.database import Database
from trek.match.abandon import abandoned
from trek.match.chain import BadLog, Link, unchain
from trek.match.record import GameRecord, GameSecrets
from trek.match.replay import public_events
from trek.match.setup import new_game_id
from trek.run.stops import StopReporter
from trek.seats.house import HouseBot
from trek.table.play import play_game, resume_game
from trek.table.seat import Absentee, Bot, HostFault
from trek.v1.game_pb2 import Player
from trek.v1.log_pb2 import LogEvent, Started

MAX_GAMES_AT_ONCE = 2000
# House bots share one thread, so more games would only make each slower.
_HOUSE_GAMES = {"search": 4}
_OTHER_HOUSE_GAMES = 32
# A submitted bot that is not seated again within this time is stopped.
_LINGER_SECONDS = 0.25
_QUEUE_SECONDS = 0.05
# Before each new try at a game that broke off through no bot's fault. While the host is short of
# something, such as disk or file descriptors, the last is repeated.
_RETRY_SECONDS = (1, 10, 60)

logger = logging.getLogger("trek")


class GameOwner(Protocol):
    """The ladder, the tournament or the challenges for which a game is played."""

    def finished(self, record: GameRecord) -> None:
        """Its end is stored."""

    def dropped(self, setup: Started) -> None:
        """The host cannot start one of its bots, or its worker is lost. Nothing is stored."""

    def has_withdrawn(self, bot: Bot) -> bool: ...


class ArenaHouseBot(HouseBot):
    def __init__(self, spec: BotSpec) -> None:
        super().__init__(spec)
        self.spec = spec
        self.capacity = _HOUSE_GAMES.get(spec.argv[0], _OTHER_HOUSE_GAMES)


class _Pause(NamedTuple):
    failures: int
    until: float
    reason: str


class Scheduler:
    def __init__(
        self, store: Store, journal: Journal, builder: Builder, *, wait: float, cores: int
    ) -> None:
        # Set whenever a game might now be started that could not be before.
        self.changed = asyncio.Event()
        self.remotes: dict[str, RemoteBot] = {}
        self.games: set[asyncio.Task[None]] = set()
        self.on_arrival: Callable[[RemoteBot], None] = lambda bot: None
        self._store, self._journal, self._builder = store, journal, builder
        self._wait, self.own_cores = AbsenceWait(wait), cores
        self._hosted: dict[tuple[str, str], SubmittedBot] = {}
        self._seated: Counter[Bot] = Counter()
        # Cores booked by tables, and those of them whose table still waits for others to finish.
        self.own_cores_busy = self._cores_queued = 0
        self._paused: dict[Bot, _Pause] = {}
        self._now = asyncio.get_running_loop().time
        self._stops = StopReporter(partial(logger.error, "%s"))
        self._stopping: set[asyncio.Task[None]] = set()

    # The bots.

    def entrant(self, player: Player) -> Bot:
        """A submitted version, or with no version the entrant's own connection."""
        if not player.version:
            return self.remote(player.name)
        key = player.name, player.version
        if key not in self._hosted:
            self._hosted[key] = SubmittedBot(player, self._builder)
        return self._hosted[key]

    def remote(self, name: str) -> RemoteBot:
        if name not in self.remotes:
            self.remotes[name] = RemoteBot(name, self._store.on_loop, self._wait, self._moved)
        return self.remotes[name]

    def is_free(self, bot: Bot) -> bool:
        return (
            self.may_start(bot) and self._seated[bot] < bot.capacity and self._has_a_core_for(bot)
        )

    def may_start(self, bot: Bot) -> bool:
        """Once it has room, and there are cores for it."""
        if isinstance(bot, RemoteBot) and not bot.connected.is_set():
            return False
        if isinstance(bot, SubmittedBot) and self._builder.no_sandbox:
            return False
        return bot not in self._paused or self._now() >= self._paused[bot].until

    def has_cores_for(self, bots: Sequence[Bot]) -> bool:
        return self._has_own_cores_for(bots)

    def _has_a_core_for(self, bot: Bot) -> bool:
        return self._has_own_cores_for([bot])

    def _has_own_cores_for(self, bots: Sequence[Bot]) -> bool:
        """A table with more submitted bots than there are cores is played alone."""
        needed, busy = _cores_needed(bots), self.own_cores_busy
        return not needed or not busy or busy + needed <= self.own_cores

    @property
    def cores(self) -> int:
        """Those that the ladder and challenges share."""
        return self.own_cores

    @property
    def free_cores(self) -> int:
        return self.own_cores - self.own_cores_busy

    def is_paused(self, bot: Bot) -> bool:
        """Whether the host failed to start it, at the latest try."""
        return bot in self._paused

    def paused(self) -> list[Bot]:
        return list(self._paused)

    @property
    def is_full(self) -> bool:
        return len(self.games) >= MAX_GAMES_AT_ONCE

    def versions_in_use(self) -> list[tuple[str, str]]:
        return [key for key, bot in self._hosted.items() if self._seated[bot] or bot.is_open]

    # The games.

    def start(
        self,
        setup: Started,
        dice_seed: bytes,
        bots: Sequence[Bot],
        owner: GameOwner,
        fresh_process: bool = False,
        game_id: str = "",
    ) -> None:
        setup.game_id, setup.time = game_id or new_game_id(), int(time.time())
        self._open(setup, dice_seed, bots, owner, fresh_process)

    def resume(self, started: Started, bots: Sequence[Bot], owner: GameOwner) -> None:
        """No clock starts until each remote seat is back or has been waited for."""
        self._open(started, None, bots, owner, False)

    async def close(self) -> None:
        """Breaks off what is under way. The log has all that anyone was told."""
        tasks = [*self.games, *self._stopping]
        for game in self.games:
            game.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(bot.close() for bot in self._hosted.values()))

    def _open(
        self,
        setup: Started,
        dice_seed: bytes | None,
        bots: Sequence[Bot],
        owner: GameOwner,
        fresh_process: bool,
    ) -> None:
        self._seated.update(bots)
        self.own_cores_busy += _cores_needed(bots)
        for bot in bots:
            if isinstance(bot, RemoteBot):
                bot.booked.add(setup.game_id)
            elif isinstance(bot, SubmittedBot):
                bot.clock = setup.clock

        async def run() -> None:
            try:
                if fresh_process:
                    await asyncio.gather(*(bot.close() for bot in bots))
                if record := await self._play_with_retries(setup, dice_seed, bots, owner):
                    self._finish(record, bots, owner)
            finally:
                self.own_cores_busy -= _cores_needed(bots)
                self._unseat(setup.game_id, bots)

        spawn(self.games, run())

    def _finish(self, record: GameRecord, bots: Sequence[Bot], owner: GameOwner) -> None:
        for bot in bots:
            if bot in self._paused and not owner.has_withdrawn(bot):
                del self._paused[bot]
                logger.info("%r plays again", bot.player.name)
        if record.stopped:
            logger.error("game %s stopped unrated: its rules failed", record.started.game_id)
            self._stops.see(record)
        owner.finished(record)

    async def _play_with_retries(
        self, setup: Started, dice_seed: bytes | None, bots: Sequence[Bot], owner: GameOwner
    ) -> GameRecord | None:
        game_id = setup.game_id
        is_logged = partial(self._store.read, partial(_is_logged, game_id))
        for number in count():
            try:
                try:
                    if dice_seed is None or (number and await is_logged()):
                        return await self._resume(game_id, bots, owner)
                    await self._gather(bots, _cores_needed(bots))
                    return await play_game(setup, dice_seed, bots, self._journal)
                except HostFault as fault:
                    seconds = self._pause(fault)
                    if not await is_logged():
                        owner.dropped(setup)
                        return None
                await self._stand_aside(bots, seconds)
                continue
            except Exception as error:
                if isinstance(error, OSError) or type(error) is TrekError:
                    logger.error("game %s must wait: %s", game_id, error)
                else:
                    logger.exception("game %s broke off", game_id)
                    if number >= len(_RETRY_SECONDS):
                        break
            await asyncio.sleep(_RETRY_SECONDS[min(number, len(_RETRY_SECONDS) - 1)])
        logger.error("game %s is set aside until the arena next starts", game_id)
        return None

    def _pause(self, fault: HostFault) -> float:
        """Tells the operator, and gives the seconds until the bot is tried again."""
        bot, reason = fault.bot, str(fault)
        was = self._paused.get(bot, _Pause(0, 0, ""))
        if reason.partition("\n")[0] != was.reason.partition("\n")[0]:
            logger.error(
                "the games of %r are paused, since this host cannot start a bot that passed its "
                "check. Mend the host, or withdraw the bot if the fault is its own. %s",
                bot.player.name,
                reason,
            )
        seconds = _RETRY_SECONDS[min(was.failures, len(_RETRY_SECONDS) - 1)]
        self._paused[bot] = _Pause(was.failures + 1, self._now() + seconds, reason)
        return seconds

    async def _stand_aside(self, bots: Sequence[Bot], seconds: float) -> None:
        """While a game that has begun is paused, its other bots and its cores serve other games."""
        self._seated.subtract(bots)
        self.own_cores_busy -= _cores_needed(bots)
        self.changed.set()
        try:
            await asyncio.sleep(seconds)
            has_cores_for = self._has_own_cores_for
            while not has_cores_for(bots) or any(self._seated[b] >= b.capacity for b in bots):
                await asyncio.sleep(_QUEUE_SECONDS)
        finally:
            self._seated.update(bots)
            self.own_cores_busy += _cores_needed(bots)

    async def _resume(self, game_id: str, bots: Sequence[Bot], owner: GameOwner) -> GameRecord:
        links, saved = await self._store.read(partial(_saved, game_id))
        log = unchain(links, LogEvent)
        if log[-1].HasField("ended"):  # a write that was reported to have failed had not
            return GameRecord(log[0].started, 0, links, log[-1].ended.result)
        events = (event for logged in log for event in public_events(logged))
        out = {event.forfeit.seat for event in events if event.HasField("forfeit")}
        out |= {
            at for at, bot in enumerate(bots) if self.is_paused(bot) and owner.has_withdrawn(bot)
        }
        booked = _cores_needed(bots)
        bots = [Absentee(bot.player) if seat in out else bot for seat, bot in enumerate(bots)]
        await self._gather(bots, booked)
        try:
            return await resume_game(links, saved, bots, self._journal)
        except BadLog as error:
            if not log[0].started.options.HasField("outside"):
                raise
            await self._journal(record := abandoned(links, saved, str(error)))
            return record

    async def _gather(self, bots: Sequence[Bot], cores: int) -> None:
        """While a table waits for an entrant or a build, its cores serve other games."""
        hosted = [(b.player.name, b.player.version) for b in bots if isinstance(b, SubmittedBot)]
        unbuilt = [version for version in hosted if not self._builder.is_built(*version)]
        away = [bot for bot in bots if isinstance(bot, RemoteBot) and not bot.connected.is_set()]
        if not cores or not (unbuilt or away):
            return
        self.own_cores_busy -= cores
        self.changed.set()
        try:
            # The table meets any failure again, and knows whose fault it is.
            for version in unbuilt:
                with suppress(TrekError, OSError):
                    await self._builder.built(*version)
            for bot in away:
                with suppress(InputError):
                    await bot.ready()
        finally:
            self.own_cores_busy += cores
        self._cores_queued += cores
        try:
            most = max(self.own_cores - cores, 0)
            while self.own_cores_busy - self._cores_queued > most:
                await asyncio.sleep(_QUEUE_SECONDS)
        finally:
            self._cores_queued -= cores

    def _unseat(self, game_id: str, bots: Sequence[Bot]) -> None:
        for bot in bots:
            self._seated[bot] -= 1
            if not self._seated[bot]:
                del self._seated[bot]
            if isinstance(bot, RemoteBot):
                bot.release(game_id)
            elif isinstance(bot, SubmittedBot):
                spawn(self._stopping, self._stop_if_idle(bot))
        self.changed.set()

    async def _stop_if_idle(self, bot: SubmittedBot) -> None:
        await asyncio.sleep(_LINGER_SECONDS)
        if not self._seated[bot]:
            await bot.close()

    def _moved(self, bot: RemoteBot) -> None:
        here = bot.connected.is_set()
        logger.info("%r %s", bot.player.name, "connected" if here else "disconnected")
        if here:
            self.on_arrival(bot)
        self.changed.set()


def house_bot(run: str, name: str | None = None) -> Bot:
    """`run` must be `builtin:` and the name of one."""
    spec = parse_spec(run, Path())
    assert spec.kind == "house"
    return ArenaHouseBot(replace(spec, name=name or spec.name))


def spare_bots() -> list[Bot]:
    """For the seats that a table's entrants and its game's own house bots leave empty."""
    return [house_bot("builtin:random", f"random-{n}") for n in range(2, MAX_SEATS)]


def _cores_needed(bots: Sequence[Bot]) -> int:
    return sum(isinstance(bot, SubmittedBot) for bot in bots)


def spawn(tasks: set[asyncio.Task[None]], work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


def _is_logged(game_id: str, db: Database) -> bool:
    return LocalArchive(db).lookup(game_id) is not None


def _saved(game_id: str, db: Database) -> tuple[list[Link], GameSecrets]:
    with db.snapshot():
        links = LocalArchive(db).links(game_id)
        if LogEvent.FromString(links[-1][0]).HasField("ended"):
            return links, GameSecrets(b"")
        return links, secrets.of_game(db, game_id)
