"""One game of an arena's, as it is sent to a worker process, played there and reported."""

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

from trek.bots.spec import BotSpec
from trek.errors import TrekError
from trek.games.registry import game_of, trust_source
from trek.match.chain import Link
from trek.match.record import Output
from trek.run.lineup import Job, Lineup
from trek.seats.checked import CheckedBot
from trek.table.seat import HostFault
from trek.v1.game_pb2 import FAULT_KIND_CRASH
from trek.v1.log_pb2 import Started

# A machine that shuts down may end the bots a moment before this process. A crash is reported
# only if this process outlives it by so long.
_CRASH_SECONDS = 0.5
# Matched from the report's start, since the rest of it may quote a bot's action.
_MODULE_MISSING = re.compile(r"[^:]*: [^:]*: they raised (ModuleNotFoundError|ImportError)\b")


class Version(NamedTuple):
    entrant: str
    version: str


class Order(NamedTuple):
    """All that a worker is told of a game."""

    setup: Started
    dice_seed: bytes
    # By seat. The Dask worker puts each version's build in its place.
    bots: Sequence[BotSpec | Version]
    # The source of an outside game's rules, if they have one.
    rules: str


class Outcome(NamedTuple):
    links: list[Link]
    outputs: list[Output]
    # By seat.
    startup_seconds: list[float]


class Unfit(NamedTuple):
    """Why a worker cannot play this version, or with None any game. No bot is to blame."""

    reason: str
    version: Version | None = None


async def play_order(order: Order) -> Outcome | Unfit:
    """Each game gets new processes, which end with it."""
    try:
        _load_rules(order)
        return await _play(order)
    except HostFault as fault:
        return Unfit(str(fault), Version(fault.bot.player.name, fault.bot.player.version))
    except (TrekError, OSError) as error:
        return Unfit(str(error))


def _load_rules(order: Order) -> None:
    from trek.games.outside import trust

    name = order.setup.game
    if order.rules and trust.recall(trust_source(order.rules, f"{name}.py", name).digest) is None:
        raise TrekError(
            f"no copy of the rules of {name} can be kept in {trust.folder()} for its bots; "
            "set TREK_RULES to another folder"
        )
    game_of(name, order.setup.options)


async def _play(order: Order) -> Outcome | Unfit:
    specs = [bot for bot in order.bots if isinstance(bot, BotSpec)]
    assert len(specs) == len(order.bots)
    clock = order.setup.clock
    submitted = {spec: CheckedBot(spec, clock) for spec in specs if spec.kind != "house"}
    async with Lineup(specs, clock, open_other=submitted.get) as lineup:
        job = Job(order.setup, order.dice_seed, range(len(specs)))
        [record] = [each async for each in lineup.play([job])]
    if record.stopped and _MODULE_MISSING.match(record.stop_report):
        return Unfit(record.stop_report.partition(": ")[2])
    if any(tally.forfeit == FAULT_KIND_CRASH for tally in record.tallies):
        await asyncio.sleep(_CRASH_SECONDS)
    startups = [submitted[spec].startup_seconds if spec in submitted else 0.0 for spec in specs]
    return Outcome(record.links, record.outputs, startups)
