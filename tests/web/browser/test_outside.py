"""Games that are written in one file, in a real browser."""

import pytest
from playwright.sync_api import expect

import trek
from tests.outside.files import EXAMPLES, rules_file
from tests.scripted import Scripted
from tests.web.browser.driving import PHONE, follow
from tests.web.records import (
    ALWAYS_FAILS,
    MARKUP,
    SHORT,
    open_cup,
    play_cup,
    steps_of,
    store_game,
)
from trek.log.writer import write_games
from trek.web.publishing import publish

pytestmark = pytest.mark.slow

# Ten seats, markup everywhere, and words and a drawing that fail after the first step.
AWKWARD = f"""
max_seats = 10
aim = title = {MARKUP!r}

def view(self, state, seat):
    shown = {{"board": [[1, 2, 3]] * 3, "map": "a  b\\n c", {MARKUP!r}: [{MARKUP!r}]}}
    return super().view(state, seat) | shown

def describe_event(self, event, names):
    return {MARKUP!r} * event["dealt"]

def draw_view(self, view, canvas):
    assert not any(view["points"])
    canvas.text(0, 0, {MARKUP!r})
    for seat in range(self.seats):
        canvas.circle(seat, 1, 0.4, seat)
"""


def seated(count):
    return [Scripted(f"bot {seat}") for seat in range(count)]


def test_a_notebook_shows_each_seats_own_view_and_secret_actions(page, tmp_path):
    silent = "def apply(self, *given):\n    return super().apply(*given)[0], []"
    game = rules_file(tmp_path, "secret_actions = True", silent)
    [result] = trek.play({"Ada": "builtin:random", "O'Neil": "builtin:random"}, game=game, seed=1)
    replay = trek.replay(result, seat=1, step=0)
    (tmp_path / "notebook.html").write_text(replay._repr_html_())
    page.goto((tmp_path / "notebook.html").as_uri())
    viewer, [step] = page.frame_locator("iframe"), replay.steps
    hidden, action = (each.action for each in trek.replay(result).steps[0].answers)
    kept = [str(card) for card in step.view["hand"] if action != f"card {card}"]
    expect(viewer.locator(".own .chips li")).to_have_text(kept)
    expect(viewer.locator("#fields tbody .name")).to_have_text(result.players)
    expect(viewer.locator("#answers .chosen")).to_have_text([action])
    expect(viewer.locator("#log")).to_contain_text(action)
    expect(viewer.locator("#player")).not_to_contain_text(hidden)
    viewer.locator("#viewer").select_option("public")
    expect(viewer.locator("#player")).not_to_contain_text("card 10")
    expect(viewer.locator(".own")).to_have_count(0)
    viewer.locator("#viewer").select_option("all")
    expect(viewer.locator(".own")).to_have_count(2)
    expect(viewer.locator("#log")).to_contain_text(hidden)


def test_an_awkward_game_is_published_and_fits_a_phone(page, live, tmp_path):
    names = [f"bot {seat}" for seat in range(10)]
    cup = open_cup(live.db, "cup", names, game=rules_file(tmp_path, AWKWARD), seats=10)
    play_cup(live.db, cup, most=1)
    publish(live.db, "cup", tmp_path / "site", 1, lambda *_: None)
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "site/index.html").as_uri())
    follow(page.locator("#latest li a").first)
    expect(page.locator("#figure text")).to_have_text(MARKUP)
    fills = "all => all.map((each) => getComputedStyle(each).fill)"
    assert len(set(page.locator("#figure circle").evaluate_all(fills))) == 10
    expect(page.locator("#play")).to_be_in_viewport(ratio=1)
    page.locator("#forward").click()
    expect(page.locator("#fields .note")).to_contain_text("drawing fails")
    expect(page.locator("#figure td")).to_have_text(["1", "2", "3"] * 3)
    expect(page.locator("#caption")).to_contain_text("wins")
    assert page.locator("#fields pre").text_content() == "a  b\n c"
    assert page.locator("img").count() == 0
    assert page.locator("html").evaluate("root => root.scrollWidth - root.clientWidth") == 0


def test_a_projector_follows_one_live_and_goes_on_to_any_other(page, clock, live, tmp_path):
    store_game(live.db, seated(2), options=SHORT)
    first, *rest, last = steps_of(seated(2), EXAMPLES / "harvest.py", options={"rounds": 2})
    write_games(live.db, [first])
    page.goto(f"{live.viewer.url}/watch")
    page.locator("#speed").select_option("8")
    expect(page.locator("#figure rect")).to_have_count(81 + 8)
    write_games(live.db, rest)
    clock.run_until_text("#position", "Step 0", step_ms=400)
    expect(page.locator("#state")).to_have_text("Live")
    write_games(live.db, [last])
    clock.run_until_text("#state", "Verified", step_ms=400)
    clock.run_until_text("h1", "Tricky Trek")
    expect(page.locator("#board .trail").first).to_be_visible()
    store_game(live.db, seated(2), rules_file(tmp_path, ALWAYS_FAILS))
    page.keyboard.press("End")
    clock.run_until_text("h1", "Cards")
    page.keyboard.press("End")
    expect(page.locator("#result h2")).to_have_text("Stopped by a fault in the rules")
    expect(page.locator("#sheet")).to_have_css("display", "flex")
