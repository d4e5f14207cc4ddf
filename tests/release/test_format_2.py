"""What release 1.1 stored, in log format 2 and schema 3, opens whole and goes on."""

import json
import shutil

import pytest

from tests.needs import need_sandbox
from tests.release.test_resume import assert_holds, assert_verifies, events, printed

SIGNED = "--key", "key.txt", "--checkpoint", "trek.checkpoint"
RULES = "--rules", "face_down.py"


def test_its_games_rulings_and_proofs_hold(stored, tmp_path):
    user = stored("local", log_format=2)
    assert_holds(user.games(), printed(user, "games.jsonl"))
    assert_holds(user.json("rulings"), *printed(user, "rulings.json"))
    user.run("verify", "game.jsonl", *RULES, "--receipt", "game.tlog-proof", "--key", "key.txt")
    report = json.loads(user.run("verify", "--all", *SIGNED, "--json"))
    assert (report["games"], report["draws"]) == (11, {"cup": "public", "spring": "host"})
    assert user.json("verify", "--all", "--db", "public.db", "--key", "key.txt")["games"] == 9
    user.call("export", "last", "-o", "now.jsonl")
    assert (tmp_path / "now.jsonl").read_bytes() == (tmp_path / "game.jsonl").read_bytes()


def test_its_killed_tournament_finishes_and_its_record_only_grows(stored):
    user = stored("local", log_format=2)
    logged = events(user)
    standings = json.loads(user.run("tournament", "run", "spring.toml", "--json"))
    assert {row["name"]: row["games"] for row in standings} == {"ann": 4, "bob": 4}
    assert events(user) > logged
    report = json.loads(user.run("verify", "--all", *SIGNED, "--json"))
    assert (report["games"], report["tournaments"], report["running"]) == (13, 2, 0)


@pytest.mark.slow
def test_its_killed_arena_goes_on_and_an_entrants_evidence_still_holds(stored, tmp_path):
    need_sandbox()
    user = stored("arena", log_format=2)
    before, logged = printed(user, "games.jsonl"), events(user)
    assert_holds(user.games(), before)
    tokens = json.loads((tmp_path / "tokens.json").read_text())

    with user.arena("--game", "face_down.py") as address:
        user.run("login", address, "--token", tokens["bob"])
        (kept,) = (tmp_path / ".config/trekctl/arenas").iterdir()
        shutil.copytree(tmp_path / "evidence", kept, dirs_exist_ok=True)
        result = json.loads(user.run("connect", "first", "--games", 1, "--json"))
        standings = user.json("tournament", "follow", "finals", "--server")
        user.run("verify", "--server", "--all", "--receipt", kept / "receipts.signed")
        submissions = user.json("submit", "--list", "--token", tokens["alice"])

    assert (result["game_id"], result["faults"]) == (before[1]["game_id"], [0, 0])
    assert {row["name"]: row["games"] for row in standings} == {"alice": 2, "bob": 2}
    assert_holds(submissions, *printed(user, "submissions.json"))
    assert events(user) > logged
    assert_verifies(user, games=2, tournaments=1, running=0)
