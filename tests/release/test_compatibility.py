"""What was stored in log format 1 opens, whole, in this version."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.release.running import finish, json_lines

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
GAMES = json_lines((FORMAT_1 / "games.jsonl").read_text())


@pytest.fixture
def user(stored):
    return stored(".")


def test_its_games_are_listed_as_they_were_and_verify(user):
    listed = user.games()
    assert len(listed) == len(GAMES) == 8
    for now, then in zip(listed, GAMES, strict=True):
        assert now.items() >= then.items()
    report = user.json("verify", "--all")
    assert (report["games"], report["tournaments"], report["running"]) == (7, 1, 1)
    assert "alice" in user.call("entrant", "list")


@pytest.mark.parametrize("game", GAMES[:2], ids=lambda game: game["game"])
def test_its_games_and_exports_replay(user, game):
    export = f"{game['game']}.jsonl"
    user.call("verify", export, "--head", game["head"])
    replayed = user.json("replay", export)
    assert (replayed["ranks"], replayed["faults"]) == (game["ranks"], game["faults"])
    assert "faults (timeout" in user.call("replay", game["game_id"])
    assert "exit status 1" in user.call("logs", game["game_id"])


@pytest.mark.parametrize("game", GAMES[:2], ids=lambda game: game["game"])
def test_an_export_is_what_it_was_so_that_the_release_can_verify_it(user, game):
    user.call("export", game["game_id"], "-o", "now.jsonl")
    then = (FORMAT_1 / f"{game['game']}.jsonl").read_bytes()
    assert (user.folder / "now.jsonl").read_bytes() == then


def test_its_tournament_can_be_extended(user):
    file = user.folder / "cup.toml"
    file.write_text(file.read_text().replace("deals = 1", "deals = 2"))
    standings = json.loads(user.run("tournament", "run", file, "--json"))
    assert sum(row["games"] for row in standings) == 2 * 8
    user.call("verify", "--all")


def test_its_running_game_goes_on(user):
    (game,) = (game for game in GAMES if game["status"] == "running")
    tokens = [user.call("entrant", "add", name).strip() for name in game["players"]]
    with user.arena() as address, ExitStack() as stack:
        connect = "connect", "builtin:random", "--games", 1, "--json", "--server", address
        seats = [stack.enter_context(user.start(*connect, "--token", token)) for token in tokens]
        results = [json.loads(finish(seat)) for seat in seats]
    for result in results:
        assert (result["game_id"], result["faults"]) == (game["game_id"], [0, 0])
        user.call("verify", game["game_id"], "--head", result["head"])
