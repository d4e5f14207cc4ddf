"""The ladder leaves a busy arena the time to take in new calls and bots."""

import asyncio

import pytest

from tests import fake_time
from tests.arena.hosting import SLOW_CLOCK, enrol
from tests.simulation.test_found import Stream
from trek.arena.arena import Arena, Policy
from trek.arena.ladder import LadderRules
from trek.arena.store import open_store
from trek.games.registry import find_game


@pytest.mark.parametrize(("stall", "least", "most"), [(0, 100, 100), (0.05, 17, 40)])
def test_games_begun_in_two_seconds_among_200_bots(db, stall, least, most):
    names = [f"bot-{number}" for number in range(200)]
    enrol(db, *names)
    ladder = LadderRules([find_game("tricky-trek")], 2, 0, SLOW_CLOCK)

    async def play():
        loop = asyncio.get_running_loop()
        with open_store(db) as store:
            arena = Arena(store, Policy(ladder, 60, 1, submissions=False))
            arena.open()
            for name in names:
                Stream(arena.scheduler.remote(name))
            end = loop.time() + 2
            while loop.time() < end:
                loop.stall(stall)
                await asyncio.sleep(0 if stall else 0.1)
            begun = len(arena.scheduler.games)
            await arena.close()
        return begun

    assert least <= fake_time.run(play()) <= most
