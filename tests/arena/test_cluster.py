"""`serve --cluster`, with real Dask schedulers and workers."""

import asyncio
import json
import pickle
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from distributed import Scheduler, Worker

import trek
from tests.arena.dask_cluster import DaskCluster
from tests.arena.hosting import (
    FIRST_LEGAL,
    PATIENCE,
    SLOW_CLOCK,
    Visit,
    bot_folder,
    cup,
    enrol,
    faults_in,
    games_in,
    hosted,
    until,
)
from tests.contest.running import ContestServer, Visitor, store_version
from tests.outside.files import rules_file
from tests.tournament.helpers import all_gone, family, having, query
from trek.arena import cluster, cluster_worker
from trek.arena.returned_game import checked_record
from trek.bots import sandbox
from trek.bots.spec import folder_spec, house_spec
from trek.errors import InputError, TrekError
from trek.games.registry import find_game
from trek.run.workers import arena_worker, dask_pool
from trek.run.workers.dask_link import DaskLink, checked_address
from trek.run.workers.single_game import Order, Unfit, Version, play_order
from trek.table.seat import MissingToolchain
from trek.v1.game_pb2 import FAULT_KIND_CRASH
from trek.v1.log_pb2 import RULING_KIND_VOID, Fixture, Started

HOUSE = "builtin:random", "builtin:greedy"
LONG_AGO = "2020-01-01T00:00"

# Says which build it is and whether it reaches Dask, then plays once the test has let it.
GATED = """
import os, socket, time
print("build", open("built").read().strip(), "reach", not socket.socket().connect_ex(ADDRESS))
while not os.path.exists("go"):
    time.sleep(0.02)
"""
BUILD = "build = \"sh -c 'cat /proc/sys/kernel/random/uuid > built'\""


@pytest.mark.slow
async def test_each_fixture_counts_once_though_a_worker_and_the_arena_are_killed(
    db, tmp_path, trekctl, sandboxed
):
    tokens = enrol(db, "ann", "bo")
    with DaskCluster(tmp_path / "away") as dask:
        dask.start()
        workers = {name: dask.add_worker(name) for name in ("one", "two")}
        port = int(dask.address.rpartition(":")[2])
        gated = GATED.replace("ADDRESS", repr(("127.0.0.1", port)))
        # The gate lies after the hello, so that the game is under way while it waits.
        script = FIRST_LEGAL.replace(
            '    if "id" in',
            f'    if message["type"] == "start":\n        exec({gated!r})\n    if "id" in',
        )
        for name in "ann", "bo":
            store_version(db, name, name, script=script, toml=BUILD)

        def bots_on(name):
            return having("bot.py", family(workers[name]))

        def open_gates():
            for built in dask.folder.glob("*/*/*/trek-*/built"):
                built.with_name("go").touch()
            return len(games_in(db)) == 6

        settings = f'[serve]\ncluster = "{dask.address}"\nladder = false\ndrain = 0'
        with ContestServer(tmp_path, settings) as server:
            login = "--server", server.address, "--token", tokens["boss"]
            async with Visit(server.address, tokens) as visit:
                await reported(visit, lambda status: status.cluster.workers_ready == 2)
                await visit.call("StartTournament", settings=cup("ann", "bo", HOUSE[0]))
                [busy] = await until(lambda: [name for name in workers if bots_on(name)])
                [other] = workers.keys() - {busy}
                shown = trekctl("status", *login).stdout
                assert "2 workers ready, 0 set aside; 1 game under way" in shown
                assert "2 of 2 cores busy" in shown and "0 of 2 cores busy" in shown

                lost = family(workers[busy])
                workers[busy].kill()
                orphans = await until(lambda: bots_on(other))
                await until(lambda: all_gone(lost))
                server.kill()
                server.start()
                await until(lambda: all_gone(orphans))
                assert not games_in(db)
                await until(open_gates)
                assert (await visit.outcome()).played == 6
                assert not (await visit.call("GetStatus", "ann")).cluster.workers

            [worker] = json.loads(trekctl("status", "--json", *login).stdout)["cluster"]["workers"]
            assert (worker["games_played"], worker["ready"]) == (6, True)
            boss = Visitor(server.url).sign_in(tokens["boss"])
            assert f"{worker['address']}: 0 of 2 cores busy, 6 games" in boss.get("/organiser").text
            assert "trekctl_cluster_workers_ready 1.0" in boss.get("/metrics").text
            assert server.stop() == 0
            assert " ERROR " not in server.log and "Traceback" not in server.log
        assert len(list((dask.folder / other).glob("*/*/trek-*"))) == 2

    assert len({game.fixture for game, _ in games_in(db, status="finished")}) == 6
    assert faults_in(db) == [] and trek.verify(db).ok
    logs = query(db, "SELECT text FROM bot_logs WHERE text LIKE '%build %'")
    greetings = [line for (text,) in logs for line in text.split("\n") if "build " in line]
    assert len(greetings) == 8 and len(set(greetings)) == 2
    assert all(line.endswith("reach False") for line in greetings)


async def reported(visit, condition):
    async with asyncio.timeout(PATIENCE):
        while not condition(status := await visit.call("GetStatus")):
            await asyncio.sleep(0.02)
    return status


async def told(visit, words):
    return await reported(visit, lambda status: words in "\n".join(status.problems))


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(cluster, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(cluster, "_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(cluster_worker, "_PING_SECONDS", 0.2)
    monkeypatch.setattr(cluster_worker, "_REFUSED_SECONDS", 0.1)


@pytest.fixture
def gate(monkeypatch):
    """While it is clear, workers in this process sit on their games."""
    gate, play = asyncio.Event(), arena_worker._Session._play
    gate.set()

    async def gated(*arguments):
        await gate.wait()
        return await play(*arguments)

    monkeypatch.setattr(arena_worker._Session, "_play", gated)
    return gate


@asynccontextmanager
async def dask_here(folder, port=0):
    """A scheduler and one worker in this process, where a test can break them."""
    quiet = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with (
        Scheduler(port=port, **quiet) as scheduler,
        Worker(scheduler.address, nthreads=2, local_directory=folder, memory_limit=0, **quiet),
    ):
        yield scheduler.address


def played_away(status):
    return sum(worker.games_played for worker in status.cluster.workers)


async def test_workers_play_ladder_challenge_and_outside_games_but_no_remote_bot(
    db, tmp_path, monkeypatch, quick, sandboxed
):
    tokens, game = enrol(db, "ann", "cy"), find_game(rules_file(tmp_path))
    store_version(db, "ann", "old", LONG_AGO, label="old")
    store_version(db, "ann", "new", LONG_AGO, label="new")
    sent, call = [], DaskLink.call
    monkeypatch.setattr(DaskLink, "call", lambda *each: sent.append(each[2:]) or call(*each))
    async with dask_here(tmp_path) as address:
        async with hosted(db, tokens, cluster=address) as visit:
            await reported(visit, lambda status: status.cluster.workers_ready)
            watch = visit.call("Watch", after=0)
            await visit.call("StartChallenge", "ann", version="new", opponent_version="old")
            terms = {"game": game.name, "options": game.options()}
            visit.guest("cy")
            await visit.call("StartTournament", settings=cup("ann", "cy", HOUSE[0], **terms))
            assert (await visit.outcome()).played == 6
            await until(lambda: len(games_in(db, origin="challenge")) == 2)
            idle = await reported(visit, lambda status: not status.cluster.games_running)
            assert played_away(idle) == 4
            watched = set()
            while len(watched) < 8:
                events = (await watch.read()).events
                watched |= {each.game_id for each in events if each.event.HasField("ended")}
            watch.cancel()
        async with hosted(db, tokens, ladder=["echo-tango"], rest=600, cluster=address) as visit:
            await reported(visit, played_away)
    assert games_in(db, origin="ladder", status="finished")
    assert faults_in(db) == [] and trek.verify(db).ok
    assert sum(function is arena_worker.take for function, *_ in sent) == 2
    secrets = [
        value for (value,) in query(db, "SELECT value FROM secrets WHERE length(value) = 32")
    ]
    assert len(secrets) >= 3
    for secret in *secrets, *map(str.encode, tokens.values()):
        assert secret not in pickle.dumps(sent)


async def test_no_fixture_is_lost_with_the_scheduler(
    db, tmp_path, monkeypatch, quick, gate, caplog, sandboxed
):
    with socket.socket() as unheard, monkeypatch.context() as patch:
        patch.setattr(dask_pool, "_CONNECT_SECONDS", 0.2)
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        stack = AsyncExitStack()
        visit = await stack.enter_async_context(hosted(db, enrol(db), cluster=f"127.0.0.1:{port}"))
        await visit.call("StartTournament", settings=cup(*HOUSE, name="alone"))
        assert (await visit.outcome("alone")).played == 2
        assert (await told(visit, "no Dask scheduler answers")).healthy
    async with stack:
        gate.clear()
        async with dask_here(tmp_path, port):
            await reported(visit, lambda status: status.cluster.workers_ready)
            for name in "kept", "cancelled":
                await visit.call("StartTournament", settings=cup(*HOUSE, name=name))
            await reported(visit, lambda status: status.cluster.games_running == 2)
            await visit.call("CancelTournament", name="cancelled")
        assert (await visit.outcome("kept")).played == 2
        # Or the old worker, greeted again as it closed, could be taken for the new one.
        await reported(visit, lambda status: not status.cluster.connected)

        async with dask_here(tmp_path, port):
            await reported(visit, lambda status: status.cluster.workers_ready)
            await visit.call("StartTournament", settings=cup(*HOUSE, deals=2))
            await reported(visit, lambda status: status.cluster.games_running == 2)
            await visit.call("WithdrawBot", name="cup", bot="greedy")
            draining = asyncio.create_task(visit.arena.drain(PATIENCE))
            gate.set()
            await draining
    assert len(games_in(db, tournament="cup", status="finished")) == 2
    assert len(games_in(db)) == 6 and faults_in(db) == [] and trek.verify(db).ok
    assert "the cluster cannot be reached" in caplog.text


@pytest.mark.slow
async def test_a_void_ladder_game_is_played_again_though_its_worker_is_lost(
    db, tmp_path, quick, gate, sandboxed
):
    tokens = enrol(db, "ann")
    store_version(db, "ann", "ann", LONG_AGO)
    async with hosted(db, tokens, ladder=["echo-tango"], rest=600) as visit:
        (void, _), *_ = await until(lambda: games_in(db, status="finished"))
        await visit.arena.drain(PATIENCE)
    async with hosted(db, tokens) as visit:
        await visit.call("MakeRuling", kind=RULING_KIND_VOID, games=[void.game_id], reason="lag")
    gate.clear()
    async with AsyncExitStack() as dask:
        address = await dask.enter_async_context(dask_here(tmp_path))
        async with hosted(db, tokens, ladder=["echo-tango"], rest=600, cluster=address) as visit:
            await reported(visit, lambda status: status.cluster.games_running)
            await dask.aclose()
            await until(lambda: sum(game.deal_id == void.deal_id for game, _ in games_in(db)) == 2)


async def test_a_worker_that_cannot_play_is_set_aside_and_faults_nobody(
    db, tmp_path, monkeypatch, quick, caplog, sandboxed
):
    def build(spec, sandbox):
        if spec.name == "ann":
            raise MissingToolchain("this machine has no command 'cargo'")
        (spec.cwd / "bot.py").write_text("raise SystemExit(3)")

    async def another_deal(session, order, builds):
        order.setup.deal_seed = bytes(32)
        return await play_order(order)

    tokens = enrol(db, "ann", "bo")
    versions = {name: store_version(db, name, name, LONG_AGO) for name in ("ann", "bo")}
    async with dask_here(tmp_path) as address, AsyncExitStack() as stack:
        with monkeypatch.context() as patch:
            patch.setattr(arena_worker, "code_digest", lambda: "another")
            visit = await stack.enter_async_context(hosted(db, tokens, cluster=address))
            status = await told(visit, "is set aside: it has another trekctl")
            assert (status.cluster.workers_ready, status.cluster.workers_set_aside) == (0, 1)
            with monkeypatch.context() as bare:
                bare.setattr(sandbox, "_problem", lambda: "bwrap is not on the PATH")
                patch.undo()
                await told(visit, "is set aside: the sandbox is not available: bwrap is not")
        await reported(visit, lambda status: status.cluster.workers_ready)

        other = tmp_path / "other.db"
        async with hosted(other, enrol(other), cluster=address) as second:
            await told(second, "it plays for another arena")

        monkeypatch.setattr(arena_worker, "build", build)
        await visit.call("StartTournament", settings=cup("ann", "bo", *HOUSE))
        assert (await visit.outcome()).played == 12
        await told(visit, f"for version {versions['ann']} of 'ann': this machine has no command")
        status = await told(visit, "exited with code 3 before it answered hello")
        assert played_away(status) == status.cluster.workers[0].versions_set_aside == 2

        monkeypatch.setattr(arena_worker._Session, "_play", another_deal)
        await visit.call("StartTournament", settings=cup(*HOUSE, name="two"))
        assert (await visit.outcome("two")).played == 2
        assert played_away(await told(visit, "it is not the game that was asked for")) == 2
    assert faults_in(db) == [] and trek.verify(db).ok
    assert "bwrap is not on the PATH" in caplog.text and "no command 'cargo'" in caplog.text


def order_of(game, rules=""):
    setup = Started(
        game_id="abcdefghijkl", game=game.name, options=game.options(), clock=SLOW_CLOCK
    )
    setup.MergeFrom(Started(deal_seed=bytes(32), fixture=Fixture(deal=1)))
    return Order(setup, bytes(32), [house_spec(HOUSE[0])] * 2, rules)


async def test_only_the_whole_game_that_was_ordered_is_accepted():
    order = order_of(find_game("tricky-trek"))
    players, outcome = [spec.player for spec in order.bots], await play_order(order)
    assert checked_record(order, players, outcome).result.ranks
    moved = order_of(find_game("tricky-trek"))
    moved.setup.fixture.rotation = 1
    for wrong in (
        (moved, players, outcome),
        (order._replace(dice_seed=b"1" * 32), players, outcome),
        (order, [players[0], house_spec(HOUSE[1]).player], outcome),
        (order, players, outcome._replace(links=outcome.links[:-1])),
    ):
        with pytest.raises(TrekError):
            checked_record(*wrong)


@pytest.mark.parametrize(
    ("script", "startup_ms", "said"),
    [
        ("import time; time.sleep(600)", 1, "did not answer hello"),
        (
            FIRST_LEGAL.replace('print("MARK", flush=True)', 'assert "legal" not in message'),
            60_000,
            "exited with code 1",
        ),
        ("""input(); print('{"id":0}')""", 60_000, "exited with code 0"),
    ],
    ids=["slow to start", "crashes in play", "leaves after its hello"],
)
async def test_a_bots_own_failure_is_its_fault_on_a_worker_too(
    tmp_path, script, startup_ms, said, sandboxed
):
    spec = folder_spec(bot_folder(tmp_path / "ann", script=script))
    order = order_of(find_game("tricky-trek"))._replace(bots=[spec, house_spec(HOUSE[0])])
    order.setup.clock.startup_ms = startup_ms
    record = checked_record(order, [bot.player for bot in order.bots], await play_order(order))
    assert [tally.forfeit for tally in record.tallies] == [FAULT_KIND_CRASH, 0]
    assert said in "".join(output.text for output in record.outputs)


async def test_rules_that_a_worker_cannot_run_stop_no_game(tmp_path, monkeypatch):
    game = find_game(rules_file(tmp_path, "def apply(self, *_):\n    import not_installed"))
    unfit = await play_order(order_of(game, game.source))
    assert isinstance(unfit, Unfit) and "No module named 'not_installed'" in unfit.reason
    monkeypatch.setenv("TREK_RULES", str(tmp_path / "cards.py"))
    assert "set TREK_RULES" in (await play_order(order_of(game, game.source))).reason


@pytest.mark.parametrize("error", ["MemoryError", "ValueError('they raised ImportError')"])
async def test_a_move_that_breaks_the_rules_sets_no_worker_aside(tmp_path, error):
    game = find_game(rules_file(tmp_path, f"def apply(self, *_):\n    raise {error}"))
    order = order_of(game, game.source)
    outcome = await play_order(order)
    assert checked_record(order, [bot.player for bot in order.bots], outcome).stopped


async def test_a_worker_whose_disk_fails_says_so_and_is_not_taken_for_lost(tmp_path):
    builds, version = arena_worker._Builds(str(tmp_path / "gone"), 2), Version("ann", "1")
    await builds.add(version, b"")
    unfit = await builds.use(version)
    assert unfit.version == version and "No such file" in unfit.reason


def test_a_cluster_that_can_never_work_is_one_error(monkeypatch):
    for address in " ", "http://127.0.0.1:8786", "127.0.0.1", "tcp://127.0.0.1:99999", "tcp://:x":
        with pytest.raises(InputError, match=r"--cluster.* scheduler's address"):
            checked_address(address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install 'trekctl\[cluster\]'"):
        checked_address("tcp://127.0.0.1:8786")
