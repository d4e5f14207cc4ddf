"""The real host on loopback, with a Python bot as its child, and a hook to meddle with messages."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import grpc

from trek.bots.spec import parse_spec
from trek.games.registry import find_game
from trek.seats.local import open_bot
from trek.seats.play_service import PlayServicer, new_server, stop_server
from trek.seats.stream import StreamBot, filled
from trek.table.play import play_game
from trek.v1.game_pb2 import Clock, Player
from trek.v1.log_pb2 import Started
from trek.v1.play_pb2 import HostMessage

CLOCK = Clock(move_ms=60_000, startup_ms=60_000, reveal_ms=60_000, max_faults=3)
TOKEN = "sesame"

# Prints a line of JSON for each call that it gets.
TELLTALE = """
import json, trekbot

def tell(kind, at, **more):
    print(json.dumps({"kind": kind, "game_id": at.game_id, "history": len(at.history), **more}))

def choose(turn):
    turn.memory["turns"] = turn.memory.get("turns", 0) + 1
    tell("turn", turn, step=turn.step, events=len(turn.events))
    assert turn.position().view(turn.seat) == turn.view
    assert list(turn.position().legal[turn.seat]) == turn.legal
    return turn.random.choice(turn.legal)

def on_end(end):
    tell("end", end, events=len(end.events), receipt=end.receipt, ranks=end.result.ranks[:],
         faults=end.result.faults[:], turns=end.memory.get("turns", 0))

trekbot.run(choose, on_start=lambda start: tell("start", start), on_end=on_end, max_games=%d)
"""


def setup(game_id, game="tricky-trek", **options):
    found = find_game(game)
    return Started(
        game_id=game_id,
        game=found.name,
        options=found.read_options(options, Path()),
        clock=CLOCK,
        deal_seed=game_id.encode().ljust(32),
    )


def house():
    return open_bot(parse_spec("builtin:random", Path()), CLOCK, inline=True)


def signed_receipt(game_id):
    """An SDK keeps it without reading it."""
    return f"c2sp.org/tlog-proof@v1\nextra {game_id}\n\n\N{EM DASH} arena signature\n"


def signing(game_ids):
    """A meddler that signs the ends of these games, as an arena would."""

    def sign(message):
        if message.end.game_id in game_ids:
            message.end.signed_receipt = signed_receipt(message.end.game_id)

    return sign


def assert_signed_kept(receipts, game_ids):
    """Byte for byte, in the order of the plain receipts."""
    order = [line.split()[0] for line in receipts.read_text().splitlines()]
    due = "".join(signed_receipt(game_id) for game_id in order if game_id in game_ids)
    assert Path(f"{receipts}.signed").read_bytes() == due.encode()


class Guest(StreamBot):
    """`meddle` sees each message on its way to the bot, and returns True to lose it."""

    def __init__(self):
        super().__init__(Player(name="guest"))
        self.servicer = PlayServicer({TOKEN: self}.get)
        self.meddle = lambda message: None
        self.heard = []

    async def ready(self):
        await self.connected.wait()

    def send(self, outgoing):
        message = filled(HostMessage(), outgoing)
        if not self.meddle(message):
            super().send(message)

    def receive(self, stream, message):
        self.heard.append(message)
        super().receive(stream, message)

    def play(self, game_id, game="tricky-trek", others=1, **options):
        bots = [self, *(house() for _ in range(others))]
        dice = game_id.encode().rjust(32)
        return asyncio.create_task(play_game(setup(game_id, game, **options), dice, bots))

    async def exit(self):
        """Waits for the bot to end by itself, and gives its exit code."""
        code = await asyncio.wait_for(self.process.wait(), 120)
        self.stderr = (self.folder / "stderr").read_text()
        return code

    async def dismiss(self):
        """Says goodbye, and gives what the bot printed."""
        await self.ready()
        self.say_goodbye("that was all")
        assert await self.exit() == 0, self.stderr
        return self.printed()

    def printed(self):
        return [json.loads(line) for line in (self.folder / "stdout").read_bytes().splitlines()]


@asynccontextmanager
async def hosted(folder, source=TELLTALE % 1, listen="127.0.0.1:0", tls=None, **env):
    guest, server = Guest(), new_server()
    guest.folder = folder
    guest.servicer.add_to(server)
    if tls:
        port = server.add_secure_port(listen, grpc.ssl_server_credentials([tls]))
    else:
        port = server.add_insecure_port(listen)
    await server.start()
    address = listen if listen.startswith("unix:") else f"localhost:{port}"
    env = {**os.environ, "TREK_SERVER": address, "TREK_TOKEN": TOKEN, **env}
    env.pop("PYTHONUNBUFFERED", None)
    with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
        guest.process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", source, env=env, cwd=folder, stdout=stdout, stderr=stderr
        )
    try:
        async with asyncio.timeout(120):
            yield guest
    finally:
        if guest.process.returncode is None:
            guest.process.kill()
        await guest.process.wait()
        await stop_server(server)
        print((folder / "stderr").read_text())
