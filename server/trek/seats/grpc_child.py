"""A `grpc:` bot: a program that connects back to a server of its own."""

import asyncio
import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc

from trek.bots.spec import BotSpec
from trek.process.debugger import Debugger
from trek.seats.play_service import PlayServicer, new_server, stop_server
from trek.seats.program import HANG_CHECK_SECONDS, Program
from trek.seats.stream import Stream, StreamBot
from trek.table.clock import fair_clock
from trek.table.seat import AnswerSink, Seat
from trek.v1.game_pb2 import Clock
from trek.v1.play_pb2 import GameEnd, GameStart, Hello

_HELLO_HINT = (
    "It must open a Play stream to $TREK_SERVER with the token $TREK_TOKEN, and send a hello. "
    'For a JSON-lines bot, drop grpc:, or write protocol = "stdio" in bot.toml.'
)


class GrpcChildBot(StreamBot):
    def __init__(
        self, spec: BotSpec, clock: Clock, sandbox: bool = False, debugger: Debugger | None = None
    ) -> None:
        super().__init__(spec.player)
        self.program = Program(spec, clock.startup_ms, sandbox, self.output, debugger)
        self._sandbox = sandbox
        self._server: grpc.aio.Server | None = None
        self._starting = asyncio.Lock()
        # By game, the step that it has been asked and has not answered.
        self._owed: dict[str, int] = {}
        # Whether a game has ended with an answer owed, and none has come since.
        self._behind = False
        self._output_read = False
        self._changed: asyncio.Future[None] | None = None

    async def ready(self) -> None:
        async with self._starting:
            if self.program.running and not self._is_sound():
                await fair_clock().wait(self._next_change(), HANG_CHECK_SECONDS)
                # It may only be slow, so its other games get their full time.
                while self.program.running and self.seats and not self._is_sound():
                    await self._next_change()
            if not (self.program.running and self._is_sound()):
                await self._restart()

    def is_reused(self) -> bool:
        return self.program.has_left_a_game

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        self.program.sit(sink)
        return super().sit(start, sink)

    async def close(self) -> None:
        self.say_goodbye("the games are over")
        server, self._server = self._server, None
        try:
            await self.program.stop()
        finally:
            if server:
                await stop_server(server)

    def asked(self, game_id: str, step: int) -> None:
        self._owed[game_id] = step

    def attach(self, stream: Stream, hello: Hello) -> None:
        super().attach(stream, hello)
        self.program.greeted()
        self._note_change()

    def answered(self, game_id: str, step: int) -> None:
        if self._owed.get(game_id) == step:
            del self._owed[game_id]
            if self._behind:
                self._behind = False
                self._note_change()

    def new_batch(self) -> None:
        self._output_read = False

    def before_answer(self) -> None:
        # All that it printed before it sent a batch is there to read at the batch's first answer.
        if self.program.child and not self._output_read:
            self._output_read = True
            self.program.child.read_stderr()

    def leave(self, game_id: str, end: GameEnd | None) -> None:
        self.program.leave(self.seats[game_id].sink)
        # A bot that is never told of a game's end would keep its place for ever.
        self._behind |= end is None or game_id in self._owed
        super().leave(game_id, end)
        self._note_change()

    def _is_sound(self) -> bool:
        return self.connected.is_set() and not self._behind

    def _next_change(self) -> asyncio.Future[None]:
        self._changed = asyncio.get_running_loop().create_future()
        return self._changed

    def _note_change(self) -> None:
        if self._changed and not self._changed.done():
            self._changed.set_result(None)

    async def _restart(self) -> None:
        await self.close()
        self._owed.clear()
        self._behind = False
        token = secrets.token_urlsafe(24)

        def bot_for_token(given: str) -> StreamBot | None:
            return self if secrets.compare_digest(given.encode(), token.encode()) else None

        self._server = new_server()
        PlayServicer(bot_for_token).add_to(self._server)
        try:
            if self._sandbox:
                await self._start_sandboxed(self._server, token)
            else:
                address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
                await self._start(self._server, address, token, None)
        except Exception:
            await self.close()
            raise

    async def _start_sandboxed(self, server: grpc.aio.Server, token: str) -> None:
        from trek.bots.sandbox import SOCKET

        # Not under $TMPDIR, whose path may be too long for a socket. The folder can go once the
        # sandbox has mounted the socket, and so is not left behind by a kill.
        with TemporaryDirectory(prefix="trek-", dir="/tmp") as folder:
            socket = Path(folder, "socket")
            server.add_insecure_port(f"unix:{socket}")
            await self._start(server, f"unix:{SOCKET}", token, socket)

    async def _start(
        self, server: grpc.aio.Server, address: str, token: str, socket: Path | None
    ) -> None:
        await server.start()
        # Unbuffered, what a Python bot prints lands beside the step that it belongs to.
        env = {"TREK_SERVER": address, "TREK_TOKEN": token, "PYTHONUNBUFFERED": "1"}
        self.program.start(None, env, socket)
        await self.program.await_hello(lambda: _HELLO_HINT)
