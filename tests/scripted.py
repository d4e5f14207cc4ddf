"""Bots that do as a test tells them, and short ways to play a game with them."""

import asyncio
import random
from pathlib import Path

from tests import fake_time
from trek.games.plain import enum_name
from trek.games.registry import find_game
from trek.match.chain import unchain
from trek.match.replay import public_events
from trek.match.setup import clock_with, new_game_id, run_seed
from trek.table.play import play_game
from trek.table.seat import Bot, BrokenBot, Seat
from trek.v1.game_pb2 import FaultKind, Player
from trek.v1.log_pb2 import ORIGIN_PLAY, LogEvent, Started

SILENT, CRASH, ILLEGAL = "silent", "crash", "unicorn"


class Scripted(Bot):
    """Plays at random. `script` maps its nth turn to SILENT, CRASH, an action, or a delay."""

    def __init__(self, name, script=None, seed=0, broken=False):
        super().__init__(Player(name=name))
        self.script = script or {}
        self.random = random.Random(f"{name} {seed}")
        self.broken = broken
        self.heard = []

    async def ready(self):
        if self.broken:
            raise BrokenBot(f"{self.player.name} would not start")

    def sit(self, start, sink):
        self.heard.append(start)
        self.sink = sink
        return _ScriptedSeat(self, sink)


class _ScriptedSeat(Seat):
    def __init__(self, bot, sink):
        self.bot, self.sink = bot, sink
        self.turns = 0
        self.busy_until = 0

    def turn(self, turn):
        self.bot.heard.append(turn)
        order = self.bot.script.get(self.turns, 0)
        self.turns += 1
        if order == CRASH:
            self.sink.crashed("exit status 1")
        elif order == SILENT:
            pass
        elif isinstance(order, str):
            self.sink.choose(turn.step, order)
        else:
            # It thinks about one turn at a time, as a process does.
            loop = asyncio.get_running_loop()
            self.busy_until = max(self.busy_until, loop.time()) + order + 1e-6
            loop.call_at(
                self.busy_until, self.sink.choose, turn.step, self.bot.random.choice(turn.legal)
            )

    def end(self, end):
        self.bot.heard.append(end)


def setup(game="tricky-trek", seed=0, options=None, **clock):
    return Started(
        game_id=new_game_id(),
        game=game,
        options=find_game(game).read_options(options or {}, Path()),
        clock=clock_with(**clock),
        deal_seed=run_seed(f"deal {seed}"),
        origin=ORIGIN_PLAY,
        time=1_700_000_000,
    )


def play(bots, game="tricky-trek", seed=0, options=None, journal=None, **clock):
    started = setup(game, seed, options, **clock)
    return fake_time.run(play_game(started, run_seed(f"dice {seed}"), bots, journal))


def field(seats, seed=0):
    return [Scripted(name, seed=seed) for name in "abcdef"[:seats]]


def events_of(record):
    return [event for logged in unchain(record.links, LogEvent) for event in public_events(logged)]


def faults_of(record):
    """As (seat, kind), in order."""
    faults = [event.fault for event in events_of(record) if event.HasField("fault")]
    return [(fault.seat, enum_name(FaultKind, fault.kind)) for fault in faults]
