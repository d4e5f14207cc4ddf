import asyncio
import contextlib
import shlex
import sys
import time
from pathlib import Path

import psutil

from trek.bots.spec import parse_spec
from trek.games.plain import enum_name
from trek.games.registry import find_game
from trek.seats.local import open_bot
from trek.table.play import play_game
from trek.v1.game_pb2 import Clock, FaultKind
from trek.v1.log_pb2 import Started

UNRULY = Path(__file__).with_name("unruly.py")


def unruly(habit):
    return shlex.join([sys.executable, "-S", str(UNRULY), habit])


def clock(**given):
    usual = {"move_ms": 60_000, "startup_ms": 60_000, "reveal_ms": 60_000, "max_faults": 3}
    return Clock(**{**usual, **given})


def bot_folder(folder, files=(), **keys):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.toml").write_text("".join(f"{k} = '''{v} '''\n" for k, v in keys.items()))
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def setup(number, times):
    return Started(
        game_id=f"game{number}",
        game="tricky-trek",
        options=find_game("tricky-trek").read_options({"max_rounds": 5}, Path()),
        clock=times,
        deal_seed=bytes(32),
    )


def play(base, *specs, games=1, sandbox=False, **times):
    """The records of short games between the same bots."""

    async def run():
        bots = [open_bot(parse_spec(s, base), clock(**times), sandbox=sandbox) for s in specs]
        try:
            for bot in bots:
                await bot.ready()
            return [
                await play_game(setup(number, clock(**times)), bytes(32), bots)
                for number in range(games)
            ]
        finally:
            await asyncio.gather(*(bot.close() for bot in bots))

    return asyncio.run(run())


def faults(record):
    return [[enum_name(FaultKind, kind) for _, kind in tally.faults] for tally in record.tallies]


def output(record, seat=0):
    return "".join(part.text for part in record.outputs if part.seat == seat)


def alive(pids):
    living = []
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                living.append(pid)
    return living


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
