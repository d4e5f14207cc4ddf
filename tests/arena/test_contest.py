"""A whole contest through the real commands, over TLS."""

import csv
import io
import json
import os
import signal
import stat
import subprocess
import sys
import urllib.request
from contextlib import ExitStack

import pytest

from tests.arena.hosting import (
    PATIENCE,
    SLOW_FLAGS,
    Server,
    bot_folder,
    certificate,
    enrol,
    faults_in,
    games_in,
    wait_for,
)
from trek.bots.spec import folder_spec

CUP = """
deals = 2
[options]
max_rounds = 6
[clock]
move_ms = 60000
reveal_ms = 60000
startup_ms = 60000
[[bots]]
name = "ann"
[[bots]]
name = "Bé, Jr"
[[bots]]
name = "cy"
[[bots]]
name = "dee"
"""
# Sits on its third move for as long as the file `hold` is there.
SDK_BOT = """
import pathlib, time, trekbot

def choose(turn):
    while turn.step == 2 and pathlib.Path("hold").exists():
        pathlib.Path("holding").touch()
        time.sleep(0.02)
    return turn.legal[-1]

trekbot.run(choose)
"""


@pytest.fixture
def background(tmp_path):
    with ExitStack() as stack:

        def start(*command, **env):
            env = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path / "config"), **env}
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = subprocess.Popen([*map(str, command)], cwd=tmp_path, env=env, **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.slow
def test_a_contest_survives_a_kill(db, tmp_path, trekctl, in_process, background):
    (tmp_path / "roster.csv").write_text('Name;Email\nann;a@x\n"Bé, Jr";b@x\ncy;c@x\ndee;d@x\n')
    roster = csv.DictReader(io.StringIO(trekctl("entrant", "import", "roster.csv").stdout))
    tokens = {row["name"]: row["token"] for row in roster}
    boss = in_process("entrant", "add", "staff", "--organiser").stdout.strip()
    cert, key = certificate(tmp_path)
    (tmp_path / "cup.toml").write_text(CUP)
    (tmp_path / "sdk.py").write_text(SDK_BOT)
    (tmp_path / "hold").touch()
    in_process("new-bot", "python", "starter")

    with Server(
        db, "--cert", cert, "--key", key, "--no-ladder", "--cores", 2, *SLOW_FLAGS
    ) as server:

        def as_(token):
            return "--server", server.address, "--ca", cert, "--token", token

        assert "--ca" in trekctl("login", server.address, "--token", boss, code=1).stderr
        trekctl("login", server.address, "--token", boss, "--ca", "cert.pem")
        assert stat.S_IMODE((tmp_path / "config/trekctl/login.json").stat().st_mode) == 0o600

        # Two play from their own machines, and two submit.
        place = {"TREK_SERVER": server.address, "TREK_CA": str(cert)}
        background(sys.executable, "sdk.py", TREK_TOKEN=tokens["ann"], **place)
        seated = background("trekctl", "connect", "starter", "--json", *as_(tokens["Bé, Jr"]))
        sent = json.loads(trekctl("submit", "starter", "--json", *as_(tokens["cy"])).stdout)
        assert (sent["status"], sent["version"]) == (
            "good",
            folder_spec(tmp_path / "starter").version,
        )
        trekctl("submit", bot_folder(tmp_path / "dee", "private words"), *as_(tokens["dee"]))

        watcher = background("trekctl", "watch", "--after", 0, "--json")
        watched = []
        run = background("trekctl", "tournament", "run", "cup.toml", "--json", "--server")
        wait_for((tmp_path / "holding").exists)
        watched.append(json.loads(watcher.stdout.readline()))
        trekctl("backup", "copy.db")
        server.kill()
        assert games_in(db, status="running")
        server.start()
        (tmp_path / "hold").unlink()

        standings = json.loads(run.communicate(timeout=2 * PATIENCE)[0])
        assert {row["name"]: (row["games"], bool(row["version"])) for row in standings} == {
            "ann": (12, False),
            "Bé, Jr": (12, False),
            "cy": (12, True),
            "dee": (12, True),
        }
        assert faults_in(db) == []

        games = lines(trekctl("games", "--json", "--server").stdout)
        assert games == lines(in_process("games", "--json").stdout)
        while len(watched) < sum(game.events for game, _ in games_in(db)):
            watched.append(json.loads(watcher.stdout.readline()))
        assert [event["position"] for event in watched] == list(range(1, len(watched) + 1))

        receipts = [json.loads(seated.stdout.readline()) for _ in range(12)]
        heads = {game["game_id"]: game["head"] for game in games if "Bé, Jr" in game["players"]}
        assert {game["game_id"]: game["head"] for game in receipts} == heads
        seated.send_signal(signal.SIGINT)
        assert seated.wait(PATIENCE) == 0

        for command in (
            ["verify", "--all"],
            ["ratings", "--tournament", "cup", "--json"],
            ["tournament", "report", "cup", "--json"],
            ["tournament", "list"],
            ["export", "last"],
        ):
            assert in_process(*command, "--server").stdout == in_process(*command).stdout
        assert "24 games and 1 tournament" in in_process("verify", "--all").stdout
        in_process("verify", "--all", "--db", "copy.db")

        shared = next(game["game_id"] for game in games if {*game["players"]} == {"cy", "dee"})
        assert "private words" in in_process("logs", shared, *as_(tokens["dee"])).stdout
        assert "private words" not in in_process("logs", shared, *as_(tokens["cy"])).stdout
        assert "Receipt: " in in_process("watch", shared[:8]).stdout
        assert server.stop() == 0
    assert "Traceback" not in server.log
    for token in boss, *tokens.values():
        assert token not in server.log
        assert token.encode() not in db.read_bytes()


def test_connect_seats_a_newcomer_and_outlives_its_bots_crash(db, tmp_path, trekctl):
    token = enrol(db, "ann")["ann"]
    script = bot_folder(tmp_path / "bot") / "bot.py"
    dying = """
    if message.get("step") == 1 and not os.path.exists("died"):
        open("died", "w").close()
        sys.exit("farewell")
    if "id" in message:"""
    script.write_text("import os" + script.read_text().replace('\n    if "id" in message:', dying))
    flags = "--ladder-game", "tricky-trek", "--web", "--web-port", 0
    with Server(db, *flags, *SLOW_FLAGS) as server:
        viewer = server.process.stdout.readline().split()[-1]
        done = trekctl(
            "connect", "bot -v", "--games", 2, "--server", server.address, "--token", token
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(viewer, timeout=PATIENCE) as page:
            assert page.status == 200
    assert "  | farewell" in done.stderr
    assert "as one bot, whatever its arguments" in done.stderr
    assert faults_in(db) == []
    printed = [(line.split()[0], line.split()[-1]) for line in done.stdout.splitlines()]
    assert printed == [(game.game_id, game.head) for game, _ in games_in(db)[:2]]


def test_serve_refuses_what_is_unsafe_or_cannot_work(db, tmp_path, trekctl):
    cert, _ = certificate(tmp_path)
    assert "--insecure" in trekctl("serve", "--host", "0.0.0.0", "--port", 0, code=2).stderr
    assert (
        "private key" in trekctl("serve", "--port", 0, "--cert", cert, "--key", cert, code=2).stderr
    )
    assert not db.exists()
    with Server(db) as server:
        assert "another `trekctl serve`" in trekctl("serve", "--port", 0, code=2).stderr
        port = server.address.partition(":")[2]
        assert "in use" in trekctl("serve", "--port", port, "--db", "other.db", code=2).stderr
        assert "revoked token" in trekctl("login", server.address, "--token", "x", code=2).stderr
    assert not (tmp_path / "config").exists()
    assert "cannot reach" in trekctl("games", "--server", server.address, code=1).stderr
