"""One Play stream on grpc.aio: a reader, a writer and a bounded queue of batches."""

import asyncio
import logging
from collections import deque
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from trek.seats.stream import Outgoing, StreamBot, filled
from trek.v1.play_pb2 import PlayResponse

# Messages waiting for a bot that does not read. Past this its stream is dropped.
MAX_BACKLOG = 4096
# What a stream may send before it is slowed down: so many messages a second beyond one for each
# that it was sent. An honest bot only answers, and so is never held back.
UNASKED_PER_SECOND = 200
_MAX_CREDIT = 2000
_BATCH_MESSAGES = 256
_BATCH_BYTES = 1 << 20
# A batch with fewer messages than this share of the bot's games is held back for a few rounds of
# the event loop. The bot's clock is running, so no further round begins after so many seconds.
_GATHER_SHARE = 0.2
_GATHER_ROUNDS = 6
_GATHER_SECONDS = 0.002

logger = logging.getLogger("trek")


class GrpcStream:
    def __init__(self, bot: StreamBot, context: grpc.aio.ServicerContext[Any, Any]) -> None:
        self.ended = asyncio.Event()
        # Why the host ends the stream, if the bot is the cause.
        self.abort_with: tuple[grpc.StatusCode, str] | None = None
        self._bot, self._context = bot, context
        # Every batch but the last is full.
        self._batches: deque[PlayResponse] = deque()
        self._backlog = 0
        self._wake = asyncio.Event()
        self._credit = float(_MAX_CREDIT)

    def send(self, outgoing: Outgoing) -> None:
        if self._backlog >= MAX_BACKLOG:
            self.abort_with = grpc.StatusCode.RESOURCE_EXHAUSTED, "you are not reading"
            self.close()
        if self.ended.is_set():
            return
        if len(self._batches) * _BATCH_MESSAGES == self._backlog:
            self._batches.append(PlayResponse())
        messages = self._batches[-1].messages
        try:
            message = filled(messages.add(), outgoing)
        except BaseException:
            del messages[-1]
            raise
        if not self._backlog:
            self._wake.set()
        self._backlog += 1
        if not message.HasField("refusal"):
            self._credit += 1

    def close(self) -> None:
        self.ended.set()
        self._wake.set()

    async def write(self) -> None:
        try:
            while self._backlog or not self.ended.is_set():
                if self._backlog:
                    await self._gather()
                    batch = self._batches.popleft()
                    self._backlog -= len(batch.messages)
                    await self._write(batch)
                else:
                    self._wake.clear()
                    await self._wake.wait()
        except Exception:
            pass  # grpc.aio has several errors for a peer that is gone
        finally:
            self.ended.set()

    async def _gather(self) -> None:
        """Answers that have already arrived lead to more messages, and one write for all of them
        costs far less than several."""
        enough = int(len(self._bot.seats) * _GATHER_SHARE)
        time = asyncio.get_running_loop().time
        latest = time() + _GATHER_SECONDS
        for _ in range(_GATHER_ROUNDS):
            if self._backlog >= enough or time() > latest:
                return
            await asyncio.sleep(0)

    async def _write(self, batch: PlayResponse) -> None:
        data = batch.SerializeToString()
        if len(data) > _BATCH_BYTES and (half := len(batch.messages) // 2):
            await self._write(PlayResponse(messages=batch.messages[:half]))
            await self._write(PlayResponse(messages=batch.messages[half:]))
        else:
            await self._context.write(data)

    async def read(self) -> None:
        bot = self._bot
        time = asyncio.get_running_loop().time
        last = time()
        try:
            while not self.ended.is_set():
                try:
                    request = await self._context.read()
                except DecodeError:
                    self.abort_with = grpc.StatusCode.INVALID_ARGUMENT, "that is no PlayRequest"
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
