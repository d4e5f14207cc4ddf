"""Arenas to test against, in this process or their own, and bots that play in them."""

import asyncio
import datetime
import ipaddress
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import grpc

from trek.arena import entrants
from trek.arena.arena import Arena, Policy
from trek.arena.contest import Contest
from trek.arena.ladder import LadderRules
from trek.arena.server import ListenConfig, serving
from trek.games.registry import GAMES, distinct_games, find_game
from trek.log.archive import LocalArchive, Query
from trek.log.database import open_to_read
from trek.log.opening import open_to_write
from trek.v1 import arena_pb2 as pb
from trek.v1 import contest_pb2
from trek.v1.arena_pb2_grpc import ArenaServiceStub
from trek.v1.contest_pb2_grpc import ContestServiceStub
from trek.v1.game_pb2 import Clock, Player
from trek.v1.log_pb2 import Entry, TournamentSettings
from trek.v1.play_pb2_grpc import PlayServiceStub
from trekbot.channel import Backoff, bearer, open_aio_channel
from trekbot.session import HostError, Session

PATIENCE = 120
SLOW_CLOCK = Clock(move_ms=60_000, startup_ms=60_000, reveal_ms=60_000, max_faults=3)
SLOW_FLAGS = ["--move-ms", "60000", "--reveal-ms", "60000", "--startup-ms", "60000"]

FIRST_LEGAL = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        print("MARK", flush=True)
        action = message.get("legal", [""])[0]
        print(json.dumps({"id": message["id"], "action": action}), flush=True)
"""


def bot_folder(folder, mark="thinking", toml="", script=FIRST_LEGAL):
    folder.mkdir(exist_ok=True)
    (folder / "bot.py").write_text(script.replace("MARK", mark))
    (folder / "bot.toml").write_text(f'run = "python3 -S bot.py"\n{toml}')
    return folder


def enrol(db, *names):
    """Tokens by name, with the organiser `boss`."""
    with open_to_write(db) as database, database.transaction():
        return {name: entrants.add(database, name, name == "boss") for name in ("boss", *names)}


def games_in(db, **query):
    with open_to_read(db) as database:
        return list(LocalArchive(database).games(Query(**query)))


def faults_in(db):
    with open_to_read(db) as database:
        query = "SELECT name, kind FROM faults JOIN seats USING (game_key, seat)"
        return database.sql.execute(query).fetchall()


def cup(*bots, **settings):
    """A bot is an entrant's name, or `builtin:` and a house bot's."""
    entries = [
        Entry(player=Player(name=bot.rpartition(":")[2]), run=bot * (":" in bot)) for bot in bots
    ]
    defaults = {"name": "cup", "deals": 1, "clock": SLOW_CLOCK}
    return TournamentSettings(entries=entries, **{**defaults, **settings})


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not (outcome := condition()):
            await asyncio.sleep(0.01)
    return outcome


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return outcome


class Guest:
    """A remote bot that plays at random. While `going` is clear it sits on its turns."""

    def __init__(self, address, token, max_games=1, ca=None, think=0.0):
        self.address, self._token, self._ca, self._think = address, token, ca, think
        self.session = Session(self, max_games, self._warned)
        self.going = asyncio.Event()
        self.going.set()
        # While this is set it sends no reveal.
        self.withholding = False
        self.withheld = 0
        self.games, self.ends, self.warnings = set(), {}, []
        self.turns = self.most_at_once = 0
        self.error = None
        self._random = Random(1)
        self._to_send = asyncio.Event()
        self._tasks = {asyncio.create_task(self._run())}

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def start(self, start):
        self.games.add(start.game_id)
        self.most_at_once = max(self.most_at_once, len(self.games))

    def turn(self, turn):
        self.turns += 1
        task = asyncio.create_task(self._answer(turn))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def end(self, game_id, end):
        self.games.remove(game_id)
        self.ends[game_id] = end

    def _warned(self, warning):
        self.warnings.append(warning)

    async def _answer(self, turn):
        await self.going.wait()
        await asyncio.sleep(self._think)
        self.session.answer(turn.game_id, turn.step, self._random.choice(turn.legal))
        self._to_send.set()

    async def _run(self):
        backoff = Backoff(self.address, lambda _: None)
        try:
            while self.session.goodbye is None:
                async with open_aio_channel(self.address, self._ca) as channel:
                    call = PlayServiceStub(channel).Play(metadata=bearer(self._token))
                    await self._converse(call, backoff)
                    failure = await call.code(), await call.details()
                await asyncio.sleep(min(backoff.failed(*failure), 0.2))
        except HostError as error:
            self.error = error

    async def _converse(self, call, backoff):
        writer = asyncio.create_task(self._write(call, self.session.hello()))
        try:
            while (response := await call.read()) is not grpc.aio.EOF:
                backoff.connected()
                self.session.receive(response)
                self._to_send.set()
        except grpc.RpcError:
            pass
        finally:
            writer.cancel()

    async def _write(self, call, request):
        try:
            while True:
                if self.withholding and any(m.HasField("reveal") for m in request.messages):
                    self.withheld += 1
                else:
                    await call.write(request)
                while (request := self.session.take()) is None:
                    self._to_send.clear()
                    await self._to_send.wait()
        except (grpc.RpcError, asyncio.InvalidStateError):
            pass


@dataclass
class Visit:
    """A test's dealings with one arena."""

    address: str
    tokens: dict
    ca: Path | None = None
    arena: Arena | None = None

    async def __aenter__(self):
        self._guests = []
        self.channel = open_aio_channel(self.address, self.ca)
        self.stub, self.contest = ArenaServiceStub(self.channel), ContestServiceStub(self.channel)
        return self

    async def __aexit__(self, *_):
        await asyncio.gather(*(guest.close() for guest in self._guests))
        await self.channel.close()

    def guest(self, name, **options):
        self._guests.append(Guest(self.address, self.tokens[name], ca=self.ca, **options))
        return self._guests[-1]

    def call(self, method, who="boss", request=None, **fields):
        stub, messages = (
            (self.stub, pb) if hasattr(self.stub, method) else (self.contest, contest_pb2)
        )
        request = getattr(messages, f"{method}Request")(**fields) if request is None else request
        metadata = bearer(self.tokens.get(who, who)) if who else ()
        return getattr(stub, method)(request, metadata=metadata, wait_for_ready=True)

    async def refusal(self, *args, **fields):
        try:
            await self.call(*args, **fields)
        except grpc.RpcError as error:
            return error.code().name, error.details()
        raise AssertionError("the call was taken")

    async def outcome(self, name="cup", patience=PATIENCE):
        async with asyncio.timeout(patience):
            while (await self.call("GetTournament", name=name)).status == "running":
                await asyncio.sleep(0.05)
        return await self.call("GetTournament", name=name, standings=True)


@asynccontextmanager
async def hosted(
    db,
    tokens,
    ladder=(),
    seats=2,
    rest=0,
    wait=PATIENCE,
    cores=2,
    contest=None,
    cluster="",
    **listen,
):
    """An arena in this process."""
    rules = LadderRules(list(map(find_game, ladder)), seats, rest, SLOW_CLOCK)
    games = distinct_games([*GAMES.values(), *rules.games])
    policy = Policy(rules, wait, cores, True, games, contest or Contest(), cluster)
    async with (
        serving(db, ListenConfig("127.0.0.1", listen.pop("port", 0), **listen), policy) as (
            arena,
            address,
            *_,
        ),
        Visit(address, tokens, arena=arena) as visit,
    ):
        yield visit


class Server:
    """`trekctl serve` in a process of its own. It keeps its port when it is started again."""

    def __init__(self, db, *flags, log=None, program=("-m", "trekctl")):
        self._command = [sys.executable, *program, "serve", "--db", db, *flags]
        self._log = log or db.with_suffix(".log")
        self.address = "127.0.0.1:0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("a") as log:
            command = [*map(str, self._command), "--port", self.address.partition(":")[2]]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        line = self.process.stdout.readline()
        assert line.startswith("Listening on "), self.log
        self.address = line.split()[2]

    def kill(self):
        self.stop(signal.SIGKILL)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(PATIENCE)


def certificate(folder, key=None):
    """A self-signed one for loopback, and its key."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519

    key = key or ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "arena")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    digest = None if isinstance(key, ed25519.Ed25519PrivateKey) else hashes.SHA256()
    signed = builder.add_extension(loopback, critical=False).sign(key, digest)
    pem, paths = serialization.Encoding.PEM, (folder / "cert.pem", folder / "key.pem")
    paths[0].write_bytes(signed.public_bytes(pem))
    paths[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return paths
