"""Nothing that goes wrong on the host costs an entrant."""

import asyncio
from collections import Counter
from random import Random

import pytest

from tests import fake_time
from tests.arena.hosting import (
    SLOW_CLOCK,
    bot_folder,
    cup,
    enrol,
    faults_in,
    games_in,
    hosted,
    until,
)
from trek.arena.ladder import Ladder, LadderRules
from trek.arena.remote_bot import AbsenceWait, RemoteBot
from trek.bots import sandbox
from trek.bots.spec import folder_spec
from trek.bots.submission import packed
from trek.games.registry import find_game
from trek.match.record import GameRecord
from trek.match.referee import SeatTotals
from trek.table.clock import slow_clock
from trek.table.seat import Absentee, BrokenBot
from trek.v1.arena_pb2 import SubmitRequest
from trek.v1.game_pb2 import Player, Result


async def submitted(visit, tmp_path):
    folder = bot_folder(tmp_path / "bot")
    script = "import os\nassert 'AMISS' not in os.environ\n" + (folder / "bot.py").read_text()
    (folder / "bot.py").write_text(script)
    await visit.call("Submit", "ann", iter([SubmitRequest(chunk=packed(folder_spec(folder)))]))
    await until(lambda: visit.arena.builder.latest)


def spoil_the_host(monkeypatch):
    environment = sandbox._environment
    monkeypatch.setattr(sandbox, "_environment", lambda limits: environment(limits) | {"AMISS": ""})


async def paused(visit, name="cup"):
    while not (bots := (await visit.call("GetTournament", name=name)).paused):
        await asyncio.sleep(0.02)
    return bots


async def test_games_wait_for_the_host_and_the_rest_go_on(
    db, tmp_path, monkeypatch, caplog, sandboxed
):
    monkeypatch.setattr("trek.arena.scheduler._RETRY_SECONDS", (0.3,))
    tokens = enrol(db, "ann", "bo")
    async with hosted(db, tokens) as visit:
        await submitted(visit, tmp_path)
        guest = visit.guest("bo")
        guest.going.clear()
        await until(lambda: guest.session.welcome)  # or ann would begin against the house
        await visit.call("StartTournament", settings=cup("ann", "bo", "builtin:random"))
        await until(lambda: guest.turns)
    (begun,) = games_in(db, status="running")
    assert {seat.name for seat in begun.seats} == {"ann", "bo"}

    with monkeypatch.context() as patch:
        spoil_the_host(patch)
        async with hosted(db, tokens) as visit:
            visit.guest("bo")
            assert await paused(visit) == ["ann"]
            await until(lambda: len(games_in(db, status="finished", bot="bo")) == 2)
            assert (
                "the games of 'ann' are paused" in caplog.text and "AssertionError" in caplog.text
            )

            await visit.call("StartTournament", settings=cup("ann", "builtin:random", name="two"))
            await visit.call("CancelTournament", name="two")
            await until(lambda: "two" not in visit.arena.hosted_tournaments)
            patch.undo()
            assert (await visit.outcome()).played == 6
    assert faults_in(db) == [] and len(games_in(db)) == 6


def test_the_wait_for_an_entrant_stands_still_with_the_host():
    async def wait():
        loop = asyncio.get_running_loop()
        bot = RemoteBot("ann", None, AbsenceWait(15), lambda bot: None)
        await asyncio.sleep(1)
        loop.stall(18)
        assert not bot.absent
        with pytest.raises(BrokenBot):
            await bot.ready()
        given_up = loop.time()
        with pytest.raises(TimeoutError):
            async with slow_clock().timeout(10):
                loop.stall(60)
                await asyncio.sleep(99)
        return given_up, loop.time() - given_up

    assert fake_time.run(wait()) == pytest.approx((33, 70), abs=0.5)


class TwoCores:
    """A scheduler whose games take as long as their bots think."""

    cores, is_full = 2, False

    def __init__(self, thinking):
        self.thinking, self.playing, self.seconds = thinking, set(), Counter()

    @property
    def free_cores(self):
        return self.cores - len(self.playing)

    def is_free(self, bot):
        return bot not in self.playing and self.has_cores_for([bot])

    def has_cores_for(self, bots):
        return sum(bool(bot.player.version) for bot in bots) <= self.free_cores

    def is_paused(self, bot):
        return False

    def entrant(self, player):
        return None

    def start(self, setup, dice_seed, bots, owner):
        setup.players.extend(bot.player for bot in bots)
        took = [self.thinking.get(bot.player.name, 0) for bot in bots]
        record = GameRecord(setup, 0, [], Result(ranks=[1, 1]))
        record.tallies = [SeatTotals(bank_us=0, think_us=int(seconds * 1e6)) for seconds in took]
        submitted = {bot for bot in bots if bot.player.version}
        self.playing |= submitted
        self.seconds.update({bot.player.name: sum(took) for bot in bots})

        def end():
            self.playing -= submitted
            owner.finished(record)

        asyncio.get_running_loop().call_later(sum(took), end)


@pytest.mark.parametrize(("quick", "least", "most"), [(0, 0.9, 1), (2, 0.25, 0.4), (9, 0.05, 0.15)])
def test_a_slow_bot_takes_its_share_of_the_ladders_time(quick, least, most):
    thinking = {"slow": 10} | {f"quick{number}": 0.2 for number in range(quick)}
    scheduler = TwoCores(thinking)

    async def play():
        ladder = Ladder(
            scheduler, LadderRules([find_game("tricky-trek")], 2, 0.2, SLOW_CLOCK), Random(1)
        )
        bots = [Absentee(Player(name=name, version="1")) for name in thinking]
        for _ in range(6000):
            ladder.match(bots, len(bots))
            await asyncio.sleep(0.1)

    fake_time.run(play())
    assert least < scheduler.seconds["slow"] / 600 < most + 0.02


async def test_a_spare_core_is_offered_to_few_of_a_large_field(monkeypatch):
    scheduler, asked, can_play = TwoCores({}), [], Absentee.can_play
    scheduler.cores = 3
    monkeypatch.setattr(Absentee, "can_play", lambda *given: asked.append(1) or can_play(*given))
    rules = LadderRules([find_game("tricky-trek")], 2, 0.2, SLOW_CLOCK)
    bots = [Absentee(Player(name=str(number), version="1")) for number in range(1000)]
    Ladder(scheduler, rules, Random(1)).match(bots, len(bots))
    assert len(scheduler.playing) == 2 and len(asked) < 2 * len(bots)
