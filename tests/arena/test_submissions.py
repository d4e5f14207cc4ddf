"""Uploaded bots: their verdicts, versions and cutoffs, and their seats."""

import asyncio
import json
import shutil
import time
from pathlib import Path

import pytest

from tests.arena.hosting import (
    PATIENCE,
    SLOW_FLAGS,
    Server,
    bot_folder,
    cup,
    enrol,
    faults_in,
    games_in,
    hosted,
    until,
    wait_for,
)
from tests.needs import need
from trek.arena import submissions
from trek.bots import archives, sandbox
from trek.bots.spec import folder_spec
from trek.bots.starters import TOOLS, copy_starter
from trek.bots.submission import packed
from trek.v1.arena_pb2 import SubmitRequest

pytestmark = pytest.mark.usefixtures("sandboxed")


def upload(folder):
    return iter([SubmitRequest(chunk=packed(folder_spec(folder)))])


async def verdict(visit, who, folder):
    number = (await visit.call("Submit", who, upload(folder))).submission.number
    async with asyncio.timeout(PATIENCE):
        while True:
            (latest,) = (await visit.call("ListSubmissions", who, after=number - 1)).submissions
            if latest.status != "checking":
                return latest
            await asyncio.sleep(0.05)


async def versions(visit, name, **fields):
    settings = cup("ann", "builtin:random", name=name)
    while (await visit.call("StartTournament", settings=settings, **fields)).waiting:
        await asyncio.sleep(0.05)
    await visit.outcome(name)
    games = (await visit.call("ListGames", tournament=name)).games
    return {seat.version for game in games for seat in game.seats if seat.name == "ann"}


async def test_a_tournament_plays_the_last_good_version_before_its_cutoff(db, tmp_path):
    one, two = bot_folder(tmp_path / "one", "first"), bot_folder(tmp_path / "two", "second")
    broken = bot_folder(tmp_path / "broken", toml="build = \"sh -c 'echo no compiler; exit 3'\"")
    async with hosted(db, enrol(db, "ann", "bob")) as visit:
        visit.guest("ann")
        first = await verdict(visit, "ann", one)
        # Not yet checked when the tournament is asked for, but sent in time.
        second = (await visit.call("Submit", "ann", upload(two))).submission
        assert await versions(visit, "now") == {second.version}
        failed = await verdict(visit, "ann", broken)
        assert failed.status == "failed"
        assert "no compiler" in failed.report
        assert str(tmp_path) not in failed.report
        assert await versions(visit, "after a failure") == {second.version}
        # The folder of the first version has been tidied away, and is made again.
        assert await versions(visit, "earlier", cutoff_ms=first.time_ms) == {first.version}
        assert await versions(visit, "before any", cutoff_ms=first.time_ms - 1) == {""}
        later = round(time.time() * 1000) + 10**9
        early = await visit.call("StartTournament", settings=cup("ann", "bob"), cutoff_ms=later)
        assert early.waiting == "the cutoff has not come"

        (one / "vendor").mkdir()
        (one / "vendor/library").write_text("another")
        again = await visit.call("Submit", "ann", upload(one))
        assert (again.submission.version, again.kept_earlier) == (first.version, True)
        assert await versions(visit, "rolled back") == {first.version}
        assert not list(tmp_path.glob("trek.db.bots/*/vendor"))

        assert not (await visit.call("ListSubmissions", "bob")).submissions
        assert len((await visit.call("ListSubmissions", "boss")).submissions) == 4
        game_id = games_in(db)[0].game.game_id
        assert "private" in (await visit.refusal("GetBotLogs", "bob", game_id=game_id))[1]
        assert (await visit.call("GetBotLogs", "boss", game_id=game_id)).outputs
    assert faults_in(db) == []


async def test_a_submitted_bot_is_built_and_run_in_the_sandbox_only(db, tmp_path):
    folder = bot_folder(tmp_path / "bot", toml=f'build = "test ! -e {db}"')
    script = folder / "bot.py"
    script.write_text(f"import os\nassert not os.path.exists({str(db)!r})\n{script.read_text()}")
    crasher = bot_folder(tmp_path / "crasher")
    (crasher / "bot.py").write_text("raise SystemExit('out of ideas')")
    async with hosted(db, enrol(db, "ann"), ladder=["echo-tango"]) as visit:
        assert "out of ideas" in (await verdict(visit, "ann", crasher)).report
        good = await verdict(visit, "ann", folder)
        await until(lambda: games_in(db, status="finished"))
    assert good.version in [seat.version for seat in games_in(db)[0].seats]
    assert faults_in(db) == []


async def test_with_no_sandbox_nothing_is_taken(db, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "_problem", lambda: "bwrap is missing")
    async with hosted(db, enrol(db, "ann")) as visit:
        assert "no sandbox" in (await visit.call("GetCaller", "ann")).no_submissions
        refused = await visit.refusal("Submit", "ann", upload(bot_folder(tmp_path / "bot")))
        assert refused[0] == "FAILED_PRECONDITION"
        assert not (await visit.call("ListSubmissions")).submissions


async def test_bad_large_and_frequent_uploads_are_refused(db, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_PACKED_MB", 1)
    monkeypatch.setattr(submissions, "MAX_AN_HOUR", 1)
    folder = bot_folder(tmp_path / "bot")
    async with hosted(db, enrol(db, "ann")) as visit:
        for chunks, problem in ([b"junk"], "not a sound"), ([bytes(1 << 19)] * 3, "over 1 MB"):
            requests = iter([SubmitRequest(chunk=chunk) for chunk in chunks])
            assert problem in (await visit.refusal("Submit", "ann", requests))[1]
        await visit.call("Submit", "ann", upload(folder))
        assert "an hour" in (await visit.refusal("Submit", "ann", upload(folder)))[1]
        assert len((await visit.call("ListSubmissions")).submissions) == 1


async def test_a_submitted_grpc_bots_commitment_is_opened_after_its_process_is_gone(db, tmp_path):
    tokens = enrol(db, "ann", "bob")
    copy_starter("python", tmp_path / "starter")
    async with hosted(db, tokens) as visit:
        await verdict(visit, "ann", tmp_path / "starter")
        bob = visit.guest("bob")
        bob.withholding = True
        await visit.call("StartTournament", settings=cup("ann", "bob"))
        await until(lambda: bob.withheld)
    shutil.rmtree(Path(f"{db}.bots"))  # as after a restore from a backup
    async with hosted(db, tokens) as visit:
        again = visit.guest("bob")
        again.session._games, again.games = bob.session._games, bob.games
        assert (await visit.outcome()).played == 2
    assert faults_in(db) == []


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("language", TOOLS)
def test_a_starter_can_be_submitted_and_plays(language, db, tmp_path, trekctl):
    """Heavy: its dependencies are fetched here, and it is built once, in the arena's sandbox."""
    need(*TOOLS[language])
    token = enrol(db, "ann")["ann"]
    copy_starter(language, tmp_path / "bot")
    with Server(db, *SLOW_FLAGS) as server:
        login = "--server", server.address, "--token", token
        sent = json.loads(trekctl("submit", "bot", "--json", *login, timeout=1000).stdout)
        played = wait_for(lambda: games_in(db, status="finished"))
    assert sent["version"] == folder_spec(tmp_path / "bot").version
    assert sent["version"] in [seat.version for seat in played[0].seats]
    assert faults_in(db) == []
