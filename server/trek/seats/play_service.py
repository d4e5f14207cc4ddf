"""The Play service on grpc.aio, and the server that carries it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import grpc

from trek.seats.grpc_stream import GrpcStream
from trek.seats.stream import TAKEN_OVER, StreamBot
from trek.v1.play_pb2 import PlayRequest

# A batch with the longest action for each of the most games that a stream can have.
MAX_MESSAGE_BYTES = 5 << 20
_UNWIND_SECONDS = 2

Context = grpc.aio.ServicerContext[Any, Any]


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
        self._streams: dict[StreamBot, GrpcStream] = {}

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
            bot.say_goodbye(TAKEN_OVER)
            older.close()
        stream = self._streams[bot] = GrpcStream(bot, context)
        reader = asyncio.create_task(stream.read())
        writer = asyncio.create_task(stream.write())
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
        if stream.abort_with:
            await context.abort(*stream.abort_with)
