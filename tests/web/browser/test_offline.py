"""Pages with no server: an export, a notebook's frame and a published site."""

import pytest
from playwright.sync_api import expect

import trek
from tests.web.browser.driving import follow
from tests.web.records import NAMES
from trek.match.chain import head


@pytest.mark.parametrize("game", ["tricky-trek", "echo-tango"])
def test_an_export_plays_with_no_server(new_page, arena, trekctl, tmp_path, game):
    record = arena.games[game]
    trekctl("export", record.started.game_id, "-o", "game.html", "--db", arena.path)
    page = new_page(calm=False)
    page.context.set_offline(True)
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#scrub")).not_to_have_value("0")
    page.keyboard.press("End")
    expect(page.locator("#result .name").first).to_have_text(NAMES[record.result.ranks[:].index(1)])
    expect(page.locator("#player")).to_have_css("display", "grid")
    expect(page.locator("#receipt")).to_have_text(head(record.links).hex())
    assert page.locator("a[href]:not([href^='#']), img").count() == 0
    page.locator("#aim button").click()
    expect(page.locator("#rules h2")).to_be_visible()


@pytest.mark.parametrize("shown", [lambda result: result, trek.replay], ids=["result", "replay"])
def test_a_notebook_shows_a_game_in_a_frame_of_its_own(new_page, tmp_path, shown):
    name = '"></iframe><b id=x>'
    [result] = trek.play({name: "builtin:greedy", "other": "builtin:random"}, seed=1)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<!doctype html><h1>Notebook</h1>{shown(result)._repr_html_() * 2}")
    page = new_page(calm=False)
    page.context.set_offline(True)
    page.goto(notebook.as_uri())
    viewer = page.frame_locator("iframe >> nth=1")
    expect(viewer.locator("#scrub")).not_to_have_value("0")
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


def test_a_published_site_opens_from_the_disk(page, arena, trekctl, tmp_path):
    front = trekctl("publish", "site", "--db", arena.path).stdout.strip()
    page.goto((tmp_path / front).as_uri())
    expect(page.locator("h1")).to_have_text("swiss Finished")
    follow(page.locator("#standings a", has_text="../.."))
    expect(page.locator("h1")).to_have_text("../..")
    follow(page.locator("#latest li a").first)
    page.locator("#last").click()
    expect(page.locator("#result")).to_be_visible()
