"""Pages with no server: an export, a notebook's frame and a published site."""

import pytest
from playwright.sync_api import expect

import trek
from tests.web.browser.driving import follow, offline
from tests.web.records import NAMES, SHORT, ids, open_cup, play_cup, void
from tests.web.sites import published
from trek.api.game_log import write_export
from trek.log.opening import open_to_write
from trek.match.chain import head

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("calm", [False])
@pytest.mark.parametrize("game", ["tricky-trek", "echo-tango"])
def test_an_export_plays_with_no_server(page, clock, arena_record, tmp_path, game):
    record = arena_record.games[game]
    saved = tmp_path / "game.html"
    write_export(record.started.game_id, arena_record.path, saved)
    with offline(page):
        page.goto(saved.as_uri())
        clock.run_until(lambda: page.input_value("#scrub") != "0")
        page.keyboard.press("End")
        winner = NAMES[record.result.ranks[:].index(1)]
        expect(page.locator("#result .name").first).to_have_text(winner)
        expect(page.locator("#player")).to_have_css("display", "grid")
        expect(page.locator("#receipt")).to_have_text(head(record.links).hex())
        assert page.locator("a[href]:not([href^='#']), img").count() == 0
        page.locator("#aim button").click()
        expect(page.locator("#rules h2")).to_be_visible()


@pytest.mark.parametrize("calm", [False])
@pytest.mark.parametrize("shown", [lambda result: result, trek.replay], ids=["result", "replay"])
def test_a_notebook_shows_a_game_in_a_frame_of_its_own(page, clock, tmp_path, shown):
    name = '"></iframe><b id=x>'
    [result] = trek.play({name: "builtin:greedy", "other": "builtin:random"}, seed=1)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<!doctype html><h1>Notebook</h1>{shown(result)._repr_html_() * 2}")
    with offline(page):
        page.goto(notebook.as_uri())
        viewer = page.frame_locator("iframe >> nth=1")
        clock.run_until(lambda: viewer.locator("#scrub").input_value() != "0")
        viewer.locator("#position").click()
        viewer.locator("#last").click()
        expect(viewer.locator("#result .name").first).to_have_text(name)
        expect(viewer.locator("#receipt")).to_have_text(result.head)
        assert page.locator("#x").count() == 0


def test_a_notebook_opens_at_the_seat_and_step_with_its_controls_in_sight(page, tmp_path):
    [result] = trek.play(["builtin:greedy", "builtin:random"], seed=1)
    (tmp_path / "notebook.html").write_text(trek.replay(result, seat=1, step=3)._repr_html_())
    page.goto((tmp_path / "notebook.html").as_uri())
    viewer = page.frame_locator("iframe")
    expect(viewer.locator("#position")).to_have_text("Step 3")
    expect(viewer.locator("#viewer")).to_have_value("1")
    for width in 420, 620, 900, 1300:
        page.set_viewport_size({"width": width, "height": 1000})
        expect(viewer.locator("#play")).to_be_in_viewport(ratio=1)


def test_a_published_site_opens_from_the_disk(page, arena_record, trekctl, tmp_path):
    front = trekctl("publish", "site", "--db", arena_record.path).stdout.strip()
    page.goto((tmp_path / front).as_uri())
    expect(page.locator("h1")).to_have_text("swiss Finished")
    follow(page.locator("#standings a", has_text="../.."))
    expect(page.locator("h1")).to_have_text("../..")
    follow(page.locator("#latest li a").first)
    page.locator("#last").click()
    expect(page.locator("#result")).to_be_visible()


def test_a_published_void_game_is_found_by_its_filter_and_has_no_winner(page, tmp_path):
    with open_to_write(tmp_path / "trek.db") as db:
        play_cup(db, open_cup(db, "cup", ["x", "y"], options=SHORT))
        game = ids(db)[0]
        void(db, [game], "cup")
    published(db.path, tmp_path / "site", 9, "cup")
    page.goto((tmp_path / "site" / "games-of-1.html").as_uri())
    page.locator("[name=only]").select_option("void")
    expect(page.locator("#game-list li:visible")).to_have_id(f"game-{game}")
    page.goto(f"{(tmp_path / 'site' / f'game-{game}.html').as_uri()}#end")
    expect(page.locator("#result h2")).to_have_text("Void: nobody wins")
