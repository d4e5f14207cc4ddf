import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.web.records import MARKUP, NAMES
from trek.errors import InputError, TrekError
from trek.log.database import open_to_read
from trek.web.publishing import publish


def published(path, folder, games, name=MARKUP):
    with open_to_read(path) as db:
        return publish(db, name, folder, games, lambda done, total: None)


def test_a_site_has_plain_file_names_no_dead_links_and_nothing_private(arena, tmp_path):
    assert published(arena.path, tmp_path, 55) == (55, 60)
    assert published(arena.path, tmp_path, 51) == (51, 60)
    pages = list(tmp_path.glob("*.html"))
    assert len(pages) == 1 + len(NAMES) + 2 + 51
    for page in pages:
        text = page.read_text(encoding="utf-8")
        assert re.fullmatch(r"[a-z0-9-]+\.html", page.name)
        assert "hunter2" not in text and "<img" not in text
        for target in re.findall(r'(?:href|src)="([^"#]+)', text):
            assert (tmp_path / target).is_file(), (page.name, target)


def test_it_leaves_other_peoples_files_alone(arena, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for folder in tmp_path, tmp_path / "index.html":
        with pytest.raises(InputError, match="already holds something else"):
            published(arena.path, folder, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_game_that_does_not_verify_stops_it(arena, tmp_path):
    path = shutil.copy(arena.path, tmp_path / "trek.db")
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("UPDATE games SET head = 'beef' WHERE tournament = 'ko'")
    with pytest.raises(TrekError, match=r"game \w+, event \d+: its hash is not the one"):
        published(path, tmp_path / "site", 5, "ko")
    assert not (tmp_path / "site" / "index.html").exists()


def test_an_unknown_tournament_writes_nothing(arena, trekctl, tmp_path):
    done = trekctl("publish", "site", "--tournament", "swis", "--db", arena.path, code=2)
    assert "did you mean 'swiss'?" in done.stderr and not (tmp_path / "site").exists()
