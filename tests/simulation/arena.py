"""An arena's lives, each begun as `trekctl serve` begins, with an organiser and a watcher."""

import asyncio
from contextlib import ExitStack, suppress
from unittest.mock import patch

import grpc

from tests.simulation import bots
from tests.simulation.draw import PUBLIC_NUMBER
from tests.simulation.orders import is_excused
from tests.simulation.outside import OUTSIDE
from tests.simulation.scenario import CHILD, HOUSE, PIPED, REMOTE, WAIT_SECONDS
from tests.simulation.world import ALIVE, DRAWN, REPLAY, SECRET, STORED, Killed, Process
from trek.arena import entrants, submissions
from trek.arena.access import AccessControl
from trek.arena.arena import Arena, Policy
from trek.arena.calls import ArenaCalls
from trek.arena.ladder import LadderRules
from trek.arena.scheduler import house_bot
from trek.arena.store import open_store
from trek.bots.spec import BotSpec
from trek.games.registry import GAMES
from trek.log.database import StorageError
from trek.log.index import RUNNING
from trek.log.opening import open_to_write
from trek.v1 import arena_pb2 as pb

# For the last bots and the watcher to reconnect and catch up.
_SETTLE_SECONDS = 10


class ArenaHost:
    def __init__(self, run):
        self._run, self._world, self._witness = run, run.world, run.witness
        scenario = run.scenario
        games = [(GAMES | OUTSIDE)[scenario.settings.game]]
        ladder = LadderRules(games * scenario.ladder, 2, 3000, scenario.settings.clock)
        self._policy = Policy(ladder, WAIT_SECONDS, scenario.cores, submissions=True, games=games)
        self._arena = None
        self._begun = False
        # The hash of every event that is safely stored, in order, and how many the watcher has.
        self._stored, self._watched = [], 0
        self._played = 0
        self._stop = None

    def prepare(self, stack):
        async def built(builder, name, version):
            return BotSpec(name, "stdio", "", version)

        def quick_house_bot(run, name=None):
            return house_bot(run.replace("search", "greedy"), name or run.partition(":")[2])

        for target, stand_in in {
            "trek.bots.sandbox.require": lambda database: None,
            "trek.arena.builder.Builder.built": built,
            "trek.arena.builder.Builder.has_passed": lambda *_: True,
            "trek.seats.checked.open_bot": lambda spec, *_, **__: bots.open_process(
                self._run, spec
            ),
            "trek.arena.ladder.house_bot": quick_house_bot,
        }.items():
            stack.enter_context(patch(target, stand_in))
        self._remotes, self._tokens = [], [""]
        with open_to_write(self._run.path) as db, db.transaction():
            self._token = entrants.add(db, "organiser", organiser=True)
            for bot in self._run.scenario.field:
                if bot.seating != HOUSE:
                    self._tokens.append(entrants.add(db, bot.name))
                if bot.seating in (PIPED, CHILD):
                    submissions.add(db, bot.name, "v1", b"", 0)
                    submissions.judge(db, bot.name, "v1", True, "")
                elif bot.seating == REMOTE:
                    self._remotes.append(bots.dial(self._run, bot, self._door(bot.name)))

    def committed(self, connection):
        """Only a synced commit would survive a power cut, so only that counts as stored."""
        rows = "SELECT game_id, data, hash FROM events JOIN games ON key = game_key"
        after = f"{rows} WHERE position > ? ORDER BY position"
        if connection.synced:
            for game_id, data, hash in connection.query(after, [len(self._stored)]).fetchall():
                self._stored.append(hash)
                self._witness.logged(game_id, data, hash)
                self._witness.left("whoever fetches the log", data)

    def stored_games(self):
        return self._witness.games

    def snapshot(self):
        """Gives what takes it back to this moment. Entrants then start their bots anew."""
        stored = len(self._stored)

        def go_back():
            del self._stored[stored:]
            self._begun, self._played, self._watched = False, 0, min(self._watched, stored)
            for bot in self._remotes:
                bot.restart()

        return go_back

    def stop(self):
        """As SIGTERM does."""
        if self._arena is not None:
            self._world.trouble("stop")
            self._world.process.post(self._stop.set)

    def live(self):
        """One life. Says whether all is done."""
        try:
            return Process(self._world).run(self._serve())
        except Killed:
            return False
        finally:
            self._arena = None

    def _door(self, name):
        return lambda: self._arena and _Seating(self._arena.scheduler, name)

    async def _serve(self):
        self._stop = asyncio.Event()
        with ExitStack() as stack:
            try:
                store = stack.enter_context(open_store(self._run.path))
            except StorageError:  # it says why it cannot start, and is started again
                return False
            self._run.check_nothing_lost(store.on_loop)
            arena = Arena(store, self._policy)
            calls = ArenaCalls(arena, AccessControl(store.on_loop, private=False))
            arena.open()
            self._arena = arena
            organising = asyncio.create_task(self._organise(calls))
            watching = asyncio.create_task(self._watch(calls))
            tasks = [organising, watching, asyncio.create_task(self._stop.wait())]
            if self._run.scenario.settings.game in OUTSIDE:
                tasks.append(asyncio.create_task(self._pry(calls)))
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                if task.done():
                    task.result()
            if not organising.done():
                organising.cancel()
                await arena.drain(self._world.random.choice([0, 0.05, 1]))
            await arena.close()
            return not organising.cancelled() and organising.done()

    async def _organise(self, calls):
        run = self._run
        start = pb.StartTournamentRequest(settings=run.settings())
        if not self._begun:
            await self._insist(calls.StartTournament, start)
            self._begun = True
        while True:
            shown = await self._insist(calls.GetTournament, pb.GetTournamentRequest(name="cup"))
            if not self._played <= shown.played <= self._witness.finished:
                self._world.fail(STORED, f"{shown.played} games were said to be played")
            self._played = shown.played
            if order := run.orders.due(shown.played, shown.status):
                await self._give(calls, order, start)
            elif shown.status != RUNNING:
                break
            else:
                await asyncio.sleep(0.25)
        await self._settle()

    async def _give(self, calls, order, start):
        orders = self._run.orders
        if order.verb == "extend":
            start.settings.deals = orders.deals + 1
            call = calls.StartTournament, start
        elif order.verb == "withdraw":
            call = calls.WithdrawBot, pb.WithdrawBotRequest(name="cup", bot=order.bot)
        elif order.verb == "cancel":
            call = calls.CancelTournament, pb.CancelTournamentRequest(name="cup")
        elif order.verb == "draw":
            # Sometimes for longer than the arena waits for a bot.
            await asyncio.sleep(self._world.random.choice([0, 0.1, 2 * WAIT_SECONDS]))
            call = calls.EnterDraw, pb.EnterDrawRequest(name="cup", value=PUBLIC_NUMBER)
        elif ruling := orders.ruling(self._witness.draw):
            self._played = 0
            call = calls.MakeRuling, pb.MakeRulingRequest(**ruling._asdict())
        else:
            return orders.done(taken=False)
        try:
            await self._insist(*call)
        except _Aborted as aborted:
            if not is_excused(order, aborted):
                raise
            return orders.done(taken=False)
        return orders.done()

    async def _insist(self, call, request):
        """Tries again for as long as the arena says that it is unavailable."""
        while True:
            try:
                response = await call(request, _Context(self._token))
            except _Aborted as aborted:
                if aborted.code != grpc.StatusCode.UNAVAILABLE:
                    raise
                await asyncio.sleep(0.3)
            else:
                if not self._world.process.alive:
                    raise Killed
                self._witness.published("the organiser", response)
                return response

    async def _watch(self, calls):
        context = _Context("", self._see)
        while True:
            with suppress(_Aborted):
                await calls.Watch(pb.WatchRequest(after=self._watched), context)
            await asyncio.sleep(0.1)

    async def _pry(self, calls):
        """Entrants and strangers ask whatever can be asked about a game that is under way."""
        world, games = self._world, self._witness.games
        while True:
            await asyncio.sleep(world.random.random() * 0.2)
            if not (running := [game_id for game_id in games if games[game_id].result is None]):
                continue
            game = games[game_id := world.random.choice(running)]
            digest = game.started.options.outside.rules_digest
            call, request = world.random.choice(
                [
                    (calls.GetGameLog, pb.GetGameLogRequest(game_id=game_id)),
                    (calls.GetBotLogs, pb.GetBotLogsRequest(game_id=game_id)),
                    (calls.FindGame, pb.FindGameRequest(prefix=game_id)),
                    (calls.ListGames, pb.ListGamesRequest(status=RUNNING)),
                    (calls.ListRules, pb.ListRulesRequest()),
                    (calls.GetRules, pb.GetRulesRequest(rules_digest=digest)),
                ]
            )
            try:
                response = await call(request, _Context(world.random.choice(self._tokens)))
            except _Aborted as aborted:
                response = pb.BotOutput(text=str(aborted))
            if world.process.alive:
                self._witness.published("a caller", response)
                if isinstance(response, pb.GetGameLogResponse):
                    served = [(link.data, link.hash) for link in response.links]
                    if served != game.links[: len(served)]:
                        world.fail(SECRET, f"the log of {game_id} is served with more than it has")
                    world.seen["running log served"] += game.result is None

    def _see(self, page):
        if self._world.process.alive:
            self._witness.published("the watcher", page)
            due = self._stored[self._watched : page.position]
            if page.position > len(self._stored) or [event.hash for event in page.events] != due:
                self._world.fail(STORED, "the watcher's events are not those stored, in order")
            for watched in page.events:
                data, _ = self._witness.games[watched.game_id].links[watched.seq]
                if watched.event.SerializeToString() != data:
                    self._world.fail(SECRET, "the watcher was shown more than the log has")
            self._watched = page.position

    async def _settle(self):
        """With the weather calm, every game must end and everyone must hear of it."""
        self._world.calm = True
        await self._arena.drain(3600)
        for _ in range(_SETTLE_SECONDS * 10):
            waiting = [bot.entrant.name for bot in self._remotes if getattr(bot, "playing", None)]
            if not (waiting or self._witness.draw.is_open) and self._watched == len(self._stored):
                return
            await asyncio.sleep(0.1)
        if waiting:
            self._world.fail(REPLAY, f"{waiting[0]} never got a receipt")
        if self._witness.draw.is_open:
            self._world.fail(DRAWN, "the seed was never revealed")
        self._world.fail(ALIVE, "the watcher never caught up")


class _Seating:
    """An entrant's bot, looked up on the event loop as the Play service does it."""

    def __init__(self, scheduler, name):
        self._scheduler, self._name = scheduler, name

    def __getattr__(self, method):
        return lambda *args: getattr(self._scheduler.remote(self._name), method)(*args)


class _Aborted(grpc.aio.AbortError):
    def __init__(self, code, details):
        super().__init__(details)
        self.code = code


class _Context:
    """As much of a gRPC call's context as the arena uses."""

    def __init__(self, token, written=None):
        self._token, self._written = token, written

    def invocation_metadata(self):
        return [("authorization", f"Bearer {self._token}")] if self._token else []

    def peer(self):
        return "simulation:1"

    def cancelled(self):
        return False

    done = cancelled

    async def write(self, message):
        self._written(message)

    async def abort(self, code, details):
        raise _Aborted(code, details)
