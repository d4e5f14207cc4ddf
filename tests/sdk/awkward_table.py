"""Seats an SDK's bot at the awkward game, and checks all that it read and played.

The bot plays its view's `order` at steps 0 and 9, of which the first is sealed and the second open,
and otherwise the default. It reports each call as a dict.
"""

from pathlib import Path

from tests.sdk import awkward
from tests.sdk.awkward import ACTIONS, ODDITIES, ORDER
from tests.sdk.python_host import house, setup
from trek.table.play import play_game
from trek.table.seat import Absentee
from trek.v1.game_pb2 import Player

AWKWARD = Path(awkward.__file__)
BULK = 1_900_000


async def play_awkward(bot):
    """At a full table, whose last seat stays empty so that there is a fault and a forfeit."""
    bots = [bot, *(house() for _ in range(8)), Absentee(Player(name="away"))]
    return await play_game(setup("g", AWKWARD, bulk=BULK, extremes=False), bytes(32), bots)


def assert_read_as_plain_json(told, record):
    start, *turns, end = told
    assert record.result.faults == [0] * 9 + [1]
    assert start["game"] == "awkward"
    assert start["options"] == {"odd": ODDITIES, "bulk": BULK, "extremes": False}
    assert [turn["view"] for turn in turns] == [
        {**ODDITIES, "step": step, "seat": 0, "order": ORDER} for step in range(10)
    ]
    assert [event for call in [*turns, end] for event in call["events"]] == [
        {"fault": {"seat": 9, "kind": "absent"}},
        {"forfeit": {"seat": 9, "cause": "absent"}},
        {"json": ODDITIES},
        {"id": None},
        {"bulk": "x" * BULK},
        *({"first": action} for action in [ORDER, *ACTIONS[1:], ORDER]),
    ]
