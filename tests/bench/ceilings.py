"""What gRPC, a pipe and SQLite can do on this machine with nothing else in the way."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import grpc

SECONDS = 2
ITEM = bytes(100)


def per_second(work):
    count, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS:
        count += work()
    return count / (time.perf_counter() - start)


def pipe():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        return per_second(lambda: cat.stdin.write(ITEM) and len(cat.stdout.read(100)) // 100)


def sqlite(path, batch):
    """Rows a second, `batch` to a synced commit."""
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE IF NOT EXISTS t (data BLOB)"
        )

        def commit():
            with sql:
                sql.executemany("INSERT INTO t VALUES (?)", [(os.urandom(130),)] * batch)
            return batch

        return per_second(commit)


def grpc_stream(batch):
    """Items a second, `batch` to a round trip, with another Python process echoing them."""
    command = [sys.executable, "-m", __spec__.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        return asyncio.run(_ask(int(server.stdout.readline()), batch))


async def _ask(port, batch):
    options = [("grpc.enable_http_proxy", 0)]
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        call = channel.stream_stream("/bench.Echo/Echo")()
        count, start = 0, time.perf_counter()
        while time.perf_counter() - start < SECONDS:
            await call.write(ITEM * batch)
            await call.read()
            count += batch
        call.cancel()
        return count / (time.perf_counter() - start)


async def _serve():
    async def echo(requests, context):
        async for request in requests:
            await context.write(request)

    methods = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("bench.Echo", methods)])
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)
    await server.start()
    await asyncio.to_thread(sys.stdin.read)
    await server.stop(None)


if __name__ == "__main__":
    asyncio.run(_serve())
