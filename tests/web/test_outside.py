"""The pages of games that are written in one file."""

import json
import re

import pytest

from tests.outside.files import rules_file
from tests.scripted import Scripted
from tests.web.client import game_ids, words
from tests.web.records import (
    ALWAYS_FAILS,
    MARKUP,
    open_cup,
    play_cup,
    steps_of,
    store_game,
)
from trek.games import registry
from trek.log.writer import write_games
from trek.match.chain import unchain
from trek.v1.log_pb2 import LogEvent
from trek.web import outside_scenes
from trek.web.outside_frames import finished_replay, running_replay
from trek.web.publishing import publish

# Hands and actions that no page could hold by chance, in a game that draws all that it is shown.
SECRETIVE = """
secret_actions = True

def legal(self, state):
    return {seat: [f"hush {c}" for c in hand] for seat, hand in enumerate(state["hands"])}

def view(self, state, seat):
    view = super().view(state, seat)
    return view | ({} if seat is None else {"hand": [f"mine {c}" for c in view["hand"]]})

def draw_view(self, view, canvas):
    canvas.text(0, 0, view)
"""


def two(**scripts):
    return [Scripted(name, scripts.get(name, {})) for name in "ab"]


def replay_in(page):
    return json.loads(re.search(r'id="replay"[^>]*>(.*?)</script>', page, re.DOTALL)[1])


def views_of(replay):
    view = {}
    return [view := view | frame["changes"] for frame in replay["frames"]]


@pytest.mark.parametrize("secret", [True, False])
def test_nothing_secret_is_served_before_the_end(live, tmp_path, secret):
    game = rules_file(tmp_path, SECRETIVE, f"secret_actions = {secret}")
    *steps, last = steps_of(two(b={1: "mine, and illegal"}), game)
    path = f"/game/{last.started.game_id}"
    ended = unchain([link for each in [*steps, last] for link in each.links], LogEvent)[-1].ended
    write_games(live.db, steps)
    routes = path, f"{path}/frames", f"{path}/frames?from=2", f"{path}/log", "/", "/games"
    served = "".join(live.viewer.get(route).text for route in routes)
    assert "points" in served and "illegal action" in served
    assert "mine" not in served and ended.dice_seed.hex() not in served
    running = json.loads(live.viewer.get(f"{path}/frames").text)
    shown = set(re.findall(r"hush \d+", served))
    write_games(live.db, [last])
    over = json.loads(live.viewer.get(f"{path}/frames").text)
    played = {answer["action"] for step in over["decisions"][:-1] for answer in step}
    assert shown == (set() if secret else played - {"mine, and illegal"})
    assert not any(frame["scores"] for frame in running["frames"])
    own = views_of(over)[0]["own"][1]
    assert "mine" in own["fields"] and "mine" in own["shapes"]
    assert len(over["decisions"][0][0]["legal"]) == 3


def test_frames_that_come_bit_by_bit_are_those_of_the_whole(tmp_path):
    links, frames, views = [], [], []
    for record in steps_of(two(b={1: "junk"}), rules_file(tmp_path))[:-1]:
        more = running_replay(links + list(record.links), len(links))
        links += record.links
        frames += more["frames"]
        views += views_of(more)
    whole = running_replay(links)
    assert views == views_of(whole)
    assert [each["lines"] for each in frames] == [each["lines"] for each in whole["frames"]]
    assert any("fault" in each["event"] for each in frames)


def test_without_its_rules_a_game_is_shown_as_not_verified(live, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    game = rules_file(tmp_path, f"open({str(ran)!r}, 'w').close()", 'rules_page = "# Hello"')
    store_game(live.db, two(), game)
    assert "<h1>Hello</h1>" in live.viewer.get("/rules/cards").text
    monkeypatch.setenv("TREK_RULES", str(tmp_path / "none"))
    monkeypatch.setattr(registry, "_loaded", {})
    ran.unlink()
    page = live.viewer.get("/game/last").text
    said = words(page.partition('<script id="replay"')[0])
    assert "rules are not at hand, so it is not verified here" in said
    assert "✓" not in said and "altered" not in said
    assert sum(json.loads(views_of(replay_in(page))[-1]["public"])["points"]) == 3
    assert "not at hand" in live.viewer.get("/rules/cards").text
    assert "Cards ratings" in live.viewer.rated("/ratings?game=cards", "Cards ratings").text
    monkeypatch.chdir(tmp_path)
    for route in "/rules/", "/ratings?game=", "/crosstable?ladder=", "/bot?name=a&ratings=":
        assert live.viewer.get(f"{route}cards.py").status == 404
    assert not game_ids(live.viewer.get("/games?game=cards.py").text)
    assert not ran.exists()


def test_a_stopped_game_is_listed_unrated_and_tells_nothing_of_the_host(live, tmp_path):
    game = rules_file(tmp_path, ALWAYS_FAILS)
    cup = play_cup(live.db, open_cup(live.db, "cup", ["a", "b"], game=game))
    listed = live.viewer.get("/games?status=stopped").text
    path = f"/game/{game_ids(listed)[0]}"
    publish(live.db, cup.name, tmp_path / "site", 10, lambda *_: None)
    published = {each.name: each.read_text() for each in (tmp_path / "site").glob("*.html")}
    replay = published[f"game-{game_ids(listed)[0]}.html"]
    for page in listed, live.viewer.get("/").text, published["games-1.html"]:
        assert "Stopped by a fault in the rules · unrated" in page
    assert "Stopped · unrated" in replay and not replay_in(replay)["frames"][-1]["ranks"]
    assert "Nothing to rate yet" in live.viewer.rated("/ratings?game=cards").text
    served = [live.viewer.get(path + end).text for end in ("", "/frames?from=99", "/log")]
    assert json.loads(served[1])["receipt"]
    for page in *served, listed, *published.values():
        assert not re.search("Traceback|no such luck|cards.py", page)


def test_rules_that_fail_only_in_the_viewer_are_not_quoted(live, tmp_path, monkeypatch):
    fickle = 'def __init__(self):\n    assert "FICKLE" not in __import__("os").environ, "/home/me"'
    store_game(live.db, two(), rules_file(tmp_path, fickle))
    monkeypatch.setenv("FICKLE", "1")
    page = live.viewer.get("/game/last").text
    assert "does not verify" in page and not re.search("Traceback|/home/me|cards.py", page)


def test_an_openspiel_game_has_every_page(live, tmp_path):
    pytest.importorskip("pyspiel")
    name = "openspiel:kuhn_poker"
    play_cup(live.db, open_cup(live.db, "cup", ["a", "b"], game=name))
    home = live.viewer.rated("/", "Kuhn Poker ratings").text
    assert 'href="/ratings?game=openspiel%3Akuhn_poker"' in home
    for route in "/ratings?game=", "/crosstable?ratings=", "/bot?name=a&ratings=", "/games?game=":
        answer = live.viewer.rated(route + name)
        assert answer.status == 200 and "Kuhn Poker" in answer.text
    assert len(game_ids(live.viewer.get("/games?game=OpenSpiel:Kuhn-Poker").text)) == 2
    assert live.viewer.get(f"/watch?game={name}").status == 307
    publish(live.db, "cup", tmp_path / "site", 10, lambda *_: None)
    assert all(re.fullmatch(r"[\w.-]+", each.name) for each in (tmp_path / "site").rglob("*"))


def test_a_rules_page_holds_no_markup_and_an_older_edition_keeps_its_own(live, tmp_path):
    text = f"Old {MARKUP} [a](javascript:alert(1)) ![b](/x.png) <a href=x>"
    old = store_game(live.db, two(), rules_file(tmp_path, f"rules_page = {text!r}"))
    rules = re.search("<article.*</article>", live.viewer.get("/rules/cards").text, re.DOTALL)[0]
    assert "Old &lt;/script&gt;" in rules
    assert re.findall(r"<(?!/|article)[^>]*>", rules) == ["<p>", '<a href="/x.png">']
    store_game(live.db, two(), rules_file(tmp_path, 'rules_page = "New"'), seed=1)
    assert 'href="/rules/cards"' in live.viewer.get("/game/last").text
    page = live.viewer.get(f"/game/{old.started.game_id}").text
    assert "<p>Old " in page and 'href="/rules/cards"' not in page


def test_a_game_past_its_allowance_is_cut_with_a_notice(live, tmp_path, monkeypatch):
    monkeypatch.setattr(outside_scenes, "MAX_BYTES", 300)
    game = rules_file(tmp_path, SECRETIVE)
    record = store_game(live.db, two(), game, options={"cards": 12})
    first, *_, late, _, end = views = views_of(finished_replay(record.links))
    assert first["shapes"] and first["own"] and not first["notes"] and end["shapes"]
    assert not late["shapes"] and not late["own"] and len(late["notes"]) == 2
    assert [sum(json.loads(each["public"])["points"]) for each in views] == [*range(13), 12]
