"""The limits of what the host sends on a Play stream, over real gRPC."""

import asyncio

import grpc
import pytest

from tests.seats.test_stream import host
from trek.seats import grpc_stream
from trek.seats.grpc_stream import MAX_BACKLOG
from trek.v1 import play_pb2 as pb


def numbered(step, padding=0):
    return pb.HostMessage(turn=pb.Turn(step=step, legal=["x" * padding]))


async def responses(client, messages):
    read = []
    while sum(len(response.messages) for response in read) < messages:
        read.append(await client.call.read())
    return read


def steps(read):
    return [message.turn.step for response in read for message in response.messages]


async def test_a_response_has_at_most_256_messages():
    async with host("a") as (bots, clients):
        for step in range(MAX_BACKLOG):
            bots["a"].send(numbered(step))
        read = await responses(clients["a"], MAX_BACKLOG)
    assert steps(read) == list(range(MAX_BACKLOG))
    assert {len(response.messages) for response in read} == {256}


async def test_only_a_response_of_one_message_is_over_a_mebibyte():
    sizes = [10, 400_000, 400_000, 400_000, 2_000_000, 10, 10]
    async with host("a") as (bots, clients):
        for step, size in enumerate(sizes):
            bots["a"].send(numbered(step, size))
        read = await responses(clients["a"], len(sizes))
    assert steps(read) == list(range(len(sizes)))
    assert steps(response for response in read if response.ByteSize() > 1 << 20) == [4]


async def test_a_bot_that_is_too_far_behind_is_dropped_and_told_why():
    async with host("a") as (bots, clients):
        for step in range(MAX_BACKLOG + 1):
            bots["a"].send(numbered(step))
        with pytest.raises(grpc.aio.AioRpcError) as dropped:
            await responses(clients["a"], MAX_BACKLOG + 1)
    assert dropped.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert dropped.value.details() == "you are not reading"


@pytest.mark.parametrize("before", [0, 1, 256])
async def test_a_message_that_fails_half_built_is_not_sent(before):
    def fail(message):
        message.turn.step = 9999
        raise ValueError("no view")

    async with host("a") as (bots, clients):
        for step in range(before):
            bots["a"].send(numbered(step))
        with pytest.raises(ValueError, match="no view"):
            bots["a"].send(fail)
        bots["a"].send(numbered(before))
        assert steps(await responses(clients["a"], before + 1)) == list(range(before + 1))


@pytest.mark.parametrize(
    ("games", "seconds", "first_batch"),
    [(1, 60, 1), (20, 60, 4), (256, 60, 7), (256, -1, 1)],
    ids=["one game", "until it is large enough", "for a few rounds", "not past its time"],
)
async def test_a_small_batch_grows_before_it_is_written(monkeypatch, games, seconds, first_batch):
    monkeypatch.setattr(grpc_stream, "_GATHER_SECONDS", seconds)
    async with host("a") as (bots, clients):
        # The welcome may reach the client before the writer has come back from sending it.
        while bots["a"]._stream._wake.is_set():
            await asyncio.sleep(0)
        bots["a"].seats.update(dict.fromkeys(range(games)))
        for step in range(20):
            bots["a"].send(numbered(step))
            await asyncio.sleep(0)
        read = await responses(clients["a"], 20)
    assert steps(read) == list(range(20))
    assert len(read[0].messages) == first_batch
