"""The Play stream on grpc.aio: one reader, one writer and a bounded queue a stream."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import grpc
from google.protobuf.message import DecodeError
from google.protobuf.wrappers_pb2 import BytesValue

from trek.seats.stream import StreamBot
from trek.v1.play_pb2 import HostMessage, PlayRequest

# A batch with the longest action for each of the most games that a stream can have.
MAX_MESSAGE_BYTES = 5 << 20
# Messages waiting for a bot that does not read. Past this its stream is dropped.
MAX_BACKLOG = 4096
# What a stream may send before it is slowed down: so many messages a second beyond one for each
# that it was sent. An honest bot only answers, and so is never held back.
UNASKED_PER_SECOND = 200
_MAX_CREDIT = 2000
_BATCH_MESSAGES = 256
_BATCH_BYTES = 1 << 20
_UNWIND_SECONDS = 2

Context = grpc.aio.ServicerContext[Any, Any]

logger = logging.getLogger("trek")


class _Calls(grpc.aio.ServerInterceptor):
    """Keeps the task of each call that a server has in hand."""

    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[Any]] = set()

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        if task := asyncio.current_task():
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)
        return await continuation(handler_call_details)


_calls: WeakKeyDictionary[grpc.aio.Server, _Calls] = WeakKeyDictionary()


def new_server(
    *options: tuple[str, int], interceptors: Sequence[grpc.aio.ServerInterceptor] = ()
) -> grpc.aio.Server:
    """End it with `stop_server`."""
    calls = _Calls()
    server = grpc.aio.server(
        interceptors=[calls, *interceptors],
        options=[
            *options,
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            # These four notice a frozen peer, and let idle bots ping.
            ("grpc.keepalive_time_ms", 20_000),
            ("grpc.http2.ping_timeout_ms", 20_000),
            ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
            ("grpc.keepalive_permit_without_calls", 1),
        ],
    )
    _calls[server] = calls
    return server


async def stop_server(server: grpc.aio.Server, grace: float | None = None) -> None:
    """gRPC's own `stop` returns before its calls' tasks have ended, and it prints a traceback for
    one that the end of the event loop then cancels."""
    await server.stop(grace)
    if tasks := _calls[server].tasks:
        await asyncio.wait(tasks, timeout=_UNWIND_SECONDS)


def bearer_token(context: Context) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            return value.removeprefix("Bearer ").strip()
    return ""


class PlayServicer:
    def __init__(self, bot_for_token: Callable[[str], StreamBot | None]) -> None:
        self._bot_for_token = bot_for_token
        self._streams: dict[StreamBot, _GrpcStream] = {}

    def add_to(self, server: grpc.aio.Server) -> None:
        """Not with the generated function, since a stream writes bytes rather than messages."""
        play: Any = grpc.stream_stream_rpc_method_handler(self.Play, PlayRequest.FromString)
        handler = grpc.method_handlers_generic_handler("trek.v1.PlayService", {"Play": play})
        server.add_generic_rpc_handlers([handler])

    def end_streams(self) -> None:
        """With no goodbye, so that the bots come back."""
        for stream in self._streams.values():
            stream.close()

    async def Play(self, request_iterator: AsyncIterator[PlayRequest], context: Context) -> None:
        bot = self._bot_for_token(bearer_token(context))
        if bot is None:
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "unknown or revoked token")
            return
        if older := self._streams.get(bot):
            bot.say_goodbye("a newer connection with the same token has taken over")
            older.close()
        stream = self._streams[bot] = _GrpcStream()
        reader = asyncio.create_task(stream.read(context, bot))
        writer = asyncio.create_task(stream.write(context))
        try:
            await stream.ended.wait()
            # A goodbye should get out, but a peer that does not read is not waited for.
            await asyncio.wait([writer], timeout=1)
        finally:
            bot.detach(stream)
            if self._streams.get(bot) is stream:
                del self._streams[bot]
            reader.cancel()
            writer.cancel()
        if stream.complaint:
            await context.abort(*stream.complaint)


class _GrpcStream:
    def __init__(self) -> None:
        self.ended = asyncio.Event()
        # Why the host ends the stream, if the bot is the cause.
        self.complaint: tuple[grpc.StatusCode, str] | None = None
        # Each is a PlayResponse of one message. Joined, they read as one that has them all.
        self._backlog: list[bytes] = []
        self._wake = asyncio.Event()
        self._credit = float(_MAX_CREDIT)

    def send(self, message: HostMessage) -> None:
        if len(self._backlog) >= MAX_BACKLOG:
            self.complaint = grpc.StatusCode.RESOURCE_EXHAUSTED, "you are not reading"
            self.close()
        elif not self.ended.is_set():
            if not self._backlog:
                self._wake.set()
            # Field 1 of either is written alike, and this spares a copy of the message.
            self._backlog.append(BytesValue(value=message.SerializeToString()).SerializeToString())
            if not message.HasField("refusal"):
                self._credit += 1

    def close(self) -> None:
        self.ended.set()
        self._wake.set()

    async def write(self, context: Context) -> None:
        try:
            while self._backlog or not self.ended.is_set():
                if self._backlog:
                    await context.write(self._next_batch())
                else:
                    self._wake.clear()
                    await self._wake.wait()
        except Exception:
            pass  # grpc.aio has several errors for a peer that is gone
        finally:
            self.ended.set()

    def _next_batch(self) -> bytes:
        count = _BATCH_MESSAGES
        while True:
            batch = b"".join(self._backlog[:count])
            if count == 1 or len(batch) <= _BATCH_BYTES:
                del self._backlog[:count]
                return batch
            count //= 2

    async def read(self, context: Context, bot: StreamBot) -> None:
        time = asyncio.get_running_loop().time
        last = time()
        try:
            while not self.ended.is_set():
                try:
                    request = await context.read()
                except DecodeError:
                    self.complaint = grpc.StatusCode.INVALID_ARGUMENT, "that is no PlayRequest"
                    return
                except Exception:
                    return  # a dropped stream
                if request is grpc.aio.EOF:
                    return
                now = time()
                self._credit = min(self._credit + (now - last) * UNASKED_PER_SECOND, _MAX_CREDIT)
                last = now
                bot.new_batch()
                for message in request.messages or [None]:
                    self._credit -= 1
                    if self._credit < 0:
                        await asyncio.sleep(0.1)
                        self._credit += 0.1 * UNASKED_PER_SECOND
                        last = time()
                    if message is not None and not self.ended.is_set():
                        bot.receive(self, message)
        except Exception:
            logger.exception("the stream of %r failed", bot.player.name)
        finally:
            self.close()
