"""What was stored in log format 1 opens, whole, in this version."""

import json
import shutil
from pathlib import Path

import pytest

from tests import fake_time
from tests.scripted import field
from trek.log import secrets
from trek.log.archive import LocalArchive, Query
from trek.log.audit import audit_game
from trek.log.database import open_to_write
from trek.log.writer import write_games
from trek.seats.table import resume_game

FORMAT_1 = Path(__file__).with_name("fixtures") / "format-1"
GAMES = [json.loads(line) for line in (FORMAT_1 / "games.jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)


def test_its_games_are_listed_as_they_were_and_verify(trekctl):
    listed = [json.loads(line) for line in trekctl("games", "--json").stdout.splitlines()]
    assert len(listed) == len(GAMES) == 8
    for now, then in zip(listed, GAMES, strict=True):
        assert now.items() >= then.items()
    report = json.loads(trekctl("verify", "--all", "--json").stdout)
    assert (report["games"], report["tournaments"], report["running"]) == (7, 1, 1)
    assert "alice" in trekctl("entrant", "list").stdout


@pytest.mark.parametrize("game", GAMES[:2], ids=lambda game: game["game"])
def test_its_games_and_exports_replay(trekctl, game):
    export = f"{game['game']}.jsonl"
    trekctl("verify", export, "--head", game["head"])
    replayed = json.loads(trekctl("replay", export, "--json").stdout)
    assert (replayed["ranks"], replayed["faults"]) == (game["ranks"], game["faults"])
    assert "faults (timeout" in trekctl("replay", game["game_id"]).stdout
    assert "exit status 1" in trekctl("logs", game["game_id"]).stdout


def test_its_tournament_can_be_extended(trekctl, tmp_path):
    file = tmp_path / "cup.toml"
    file.write_text(file.read_text().replace("deals = 1", "deals = 2"))
    standings = json.loads(trekctl("tournament", "run", file, "--json").stdout)
    assert sum(row["games"] for row in standings) == 2 * 8
    trekctl("verify", "--all")


def test_its_running_game_goes_on(tmp_path):
    with open_to_write(tmp_path / "trek.db") as db:
        archive = LocalArchive(db)
        ((game, _),) = archive.games(Query(status="running"))

        async def journal(record):
            write_games(db, [record])

        seed, openings = secrets.of_game(db, game.game_id)
        fake_time.run(resume_game(archive.links(game.game_id), seed, openings, field(2), journal))
        assert audit_game(db, archive.key(game.game_id)).result.faults == [0, 0]
