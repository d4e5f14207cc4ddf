"""A tournament and an arena that release 1.0 left unfinished go on in this version."""

import json
import sqlite3
from contextlib import ExitStack, closing

from tests.needs import need_sandbox
from tests.release.running import finish, json_lines


def events(user):
    """The record itself, which may only grow."""
    with closing(sqlite3.connect(user.folder / "trek.db")) as db:
        tables = "events", "tournament_events"
        return {row for table in tables for row in db.execute(f"SELECT data, hash FROM {table}")}


def printed(user, name):
    """What the release printed, a JSON value a line."""
    return json_lines((user.folder / name).read_text())


def assert_holds(now, then):
    assert [{key: new.get(key) for key in old} for new, old in zip(now, then, strict=True)] == then


def assert_verifies(user, games, tournaments, running):
    report = user.json("verify", "--all")
    counts = report["games"], report["tournaments"], report["running"]
    assert (report["ok"], counts) == (True, (games, tournaments, running))


def test_a_killed_tournament_finishes_as_the_release_would_have(stored):
    user = stored("tournament")
    before, logged = printed(user, "games.jsonl"), events(user)
    assert_holds(user.games(), before)
    assert_verifies(user, games=9, tournaments=0, running=1)

    standings = json.loads(user.run("tournament", "run", "spring.toml", "--json"))

    assert {row["name"]: row["games"] for row in standings} == {"greedy": 8, "lines": 8, "sdk": 8}
    games = user.games()
    assert_holds(games[:9], before)
    assert events(user) > logged
    # The last three are between the folders, whose moves no later version can change.
    same = "players", "versions", "deal_id", "ranks", "faults", "decisions", "status"
    assert_holds(games, [{key: g[key] for key in same} for g in printed(user, "resumed.jsonl")])
    assert_verifies(user, games=12, tournaments=1, running=0)


def test_a_killed_arena_holds_what_it_held(stored):
    user = stored("arena")
    assert_holds(user.games(), printed(user, "games.jsonl"))
    assert_holds(user.json("entrant", "list"), *printed(user, "entrants.json"))
    assert_verifies(user, games=1, tournaments=0, running=3)


def test_a_killed_arena_goes_on(stored):
    need_sandbox()
    user = stored("arena")
    before, logged = printed(user, "games.jsonl"), events(user)
    tokens = json.loads((user.folder / "tokens.json").read_text())
    (submissions,) = printed(user, "submissions.json")

    with user.arena() as address, ExitStack() as stack:
        login = {name: ("--server", address, "--token", token) for name, token in tokens.items()}
        bob, carol = (
            stack.enter_context(user.start("connect", "builtin:random", *games, *login[name]))
            for name, *games in (["bob", "--games", 3, "--json"], ["carol", "--games", 1, "--json"])
        )
        for name, role in ("alice", "as alice"), ("staff", "as the organiser staff"):
            assert role in user.call("login", address, "--token", tokens[name])
        assert "token" in user.call("login", address, "--token", tokens["dave"], code=2)
        assert_holds(user.json("submit", "--list", *login["alice"]), submissions)
        results = json_lines(finish(bob) + finish(carol))
        standings = user.json("tournament", "follow", "finals", *login["staff"])

    assert {row["name"]: row["games"] for row in standings} == {"alice": 4, "bob": 4}
    games = user.games()
    assert_holds(games[:1], before[:1])
    assert events(user) > logged
    # Both games that were under way have ended, and their players hold the receipts.
    receipts = {result["game_id"]: result["head"] for result in results}
    assert receipts == {game["game_id"]: game["head"] for game in games[1:]}
    assert receipts.keys() > {game["game_id"] for game in before[1:]}
    assert [game["faults"] for game in games] == [[0, 0]] * 5
    for game in user.games("--bot", "alice"):
        assert game["versions"][game["players"].index("alice")] == submissions[0]["version"]
    assert_verifies(user, games=5, tournaments=1, running=0)
