"""In a file of its own, since a viewer that runs in a thread would lose its standings too."""

import re
import sys

from tests.scripted import field
from tests.web.records import store_game
from trek.log.opening import open_to_write
from trek.web.standings_cache import CacheUpdater


def test_the_log_names_the_extra_that_standings_need(tmp_path, monkeypatch, caplog):
    with open_to_write(tmp_path / "trek.db") as db:
        store_game(db, field(2))
    monkeypatch.setattr("trek.rating.curvature.MOST_EXACT", 1)
    monkeypatch.setitem(sys.modules, "scipy.sparse", None)
    updater = CacheUpdater(db.path)
    with updater.running():
        assert updater.ready.wait(120)
    assert re.search(r"cannot show standings: .*trekctl\[ratings\]", caplog.text)
