"""Getting from standings to a game, and pages that change while they are open."""

import re

import pytest
from playwright.sync_api import expect

from tests.scripted import field
from tests.web.browser.driving import PHONE, follow, go_back
from tests.web.client import game_ids
from tests.web.records import (
    CLUBS,
    CLUMSY,
    CONTESTANTS,
    LONG,
    MARKUP,
    SHORT,
    TEAMS,
    bots_named,
    open_cup,
    play_cup,
    store_game,
)
from tests.web.sites import published
from trek.tournament.standings import standings
from trek.web.links import address

pytestmark = pytest.mark.slow

# For each name on the page, its whole text and the letters of it that are not cut off.
NAMES_SEEN = """() => [...document.querySelectorAll(".name")]
  .filter((name) => name.checkVisibility()).map((name) => {
    const range = new Range();
    const seen = [...name.childNodes].map((piece) => {
      const text = piece.firstChild ?? piece;
      const boxes = [name, text.parentElement].map((box) => box.getBoundingClientRect());
      const left = Math.max(...boxes.map((box) => box.left)) - 0.5;
      const right = Math.min(...boxes.map((box) => box.right)) + 0.5;
      return [...text.textContent].filter((_, at) => {
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        const letter = range.getBoundingClientRect();
        return left <= letter.left && letter.right <= right;
      }).join("");
    });
    return [name.textContent, seen.join("")];
  })"""


def listed(page):
    return page.locator("#game-list li:not([hidden]) code").all_text_contents()


def meetings(contest, tournament, bot, other, keep=lambda own, others: True):
    """The ids of two bots' games, newest first, whose two ranks pass `keep`."""
    return [
        game.game_id
        for game, seats in contest.games
        for ranks in [{seat.name: seat.rank for seat in seats}]
        if game.tournament == tournament and {bot, other} <= ranks.keys()
        if keep(ranks[bot], ranks[other])
    ]


def test_a_loss_is_a_few_clicks_from_the_standings_and_back_restores_the_filters(page, contest):
    page.goto(f"{contest.viewer.url}/tournament?name=ete")
    page.locator("#find [name=name]").fill("soren")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Søren")
    rival = next(n for n in CONTESTANTS if meetings(contest, "Été", "Søren", n, int.__gt__))
    row = page.locator("#opponents tr", has_text=rival)
    row.scroll_into_view_if_needed()
    bar = row.locator(".share").bounding_box()
    with page.expect_navigation():
        page.mouse.click(bar["x"] + 20, bar["y"] + 20)
    expect(page.locator("#count")).to_contain_text("2 games")
    assert listed(page) == meetings(contest, "Été", "Søren", rival)

    page.locator("[name=result]").select_option("lost")
    page.locator("[name=bot]").fill("SOREN")
    follow(page.locator("#filters button"))
    expect(page).to_have_url(re.compile("result=lost"))
    expect(page.locator("[name=bot]")).to_have_value("Søren")
    assert listed(page) == meetings(contest, "Été", "Søren", rival, int.__gt__)
    go_back(page)
    assert listed(page) == meetings(contest, "Été", "Søren", rival)
    assert [page.input_value(f"[name={box}]") for box in ("result", "bot")] == ["", "Søren"]


@pytest.mark.parametrize("on_disk", [False, True], ids=["served", "published"])
def test_a_cell_leads_to_just_the_games_that_it_counts(page, contest, tmp_path, on_disk):
    front = f"{contest.viewer.url}/tournament?name=Winner"
    if on_disk:
        published(contest.path, tmp_path / "site", 5, "Winner")
        front = (tmp_path / "site" / "index.html").as_uri()
    page.goto(front)
    expect(page.locator("#crosstable .foot")).to_contain_text("one of the two came first")
    row = page.locator("#crosstable tr", has=page.locator(".name", has_text=CLUMSY))
    cell = row.locator("a[title$='against Søren']")
    counted = meetings(contest, "Winner", CLUMSY, "Søren", lambda *ranks: 1 in ranks)
    assert len(counted) < len(meetings(contest, "Winner", CLUMSY, "Søren"))
    expect(cell).to_have_attribute("title", re.compile(f" of {len(counted)} against"))
    follow(cell)
    expect(page.locator("[name=winner]")).to_have_value("either")
    assert listed(page) == counted
    if not on_disk:
        for winner, at in ("bot", 0), ("opponent", 1):
            path = page.url.removeprefix(contest.viewer.url).replace("=either", f"={winner}")
            won = meetings(contest, "Winner", CLUMSY, "Søren", lambda *ranks, at=at: ranks[at] == 1)
            assert game_ids(contest.viewer.get(path).text) == won
    else:
        page.locator("[name=result]").select_option("lost")
        lost = meetings(contest, "Winner", CLUMSY, "Søren", lambda own, other: other == 1)
        expect(page.locator("output")).to_have_text(f"{len(lost)} of 9 games")
        assert listed(page) == lost
        page.evaluate("history.back()")
        expect(page.locator("[name=result]")).to_have_value("")
        assert listed(page) == counted


def test_a_published_tables_points_lead_to_just_its_games(page, arena, tmp_path):
    published(arena.path, tmp_path, 0, "swiss")
    page.goto((tmp_path / "round-1-1.html").as_uri())
    follow(page.locator("a.earned").first)
    expect(page.locator("[name=round]")).to_have_value("1")
    assert len(listed(page)) == 4 < page.locator("#game-list li").count()


def test_a_version_has_its_own_games_and_an_empty_list_says_why(page, arena):
    page.goto(f"{arena.viewer.url}/bot?name=ada&ladder=tricky-trek")
    follow(page.locator("header a", has_text="aaaa1111"))
    expect(page.locator("#latest li")).to_have_count(2)
    follow(page.locator("#latest h2 a"))
    expect(page.locator("#count")).to_contain_text("2 games")
    page.locator("[name=version]").select_option("bbbb2222")
    follow(page.locator("#filters button"))
    expect(page.locator("#count")).to_contain_text("3 games")
    page.locator("[name=origin]").select_option("duel")
    follow(page.locator("#filters button"))
    expect(page.locator("#found")).to_have_text("No games match these filters.")
    assert f"--db {arena.path}</pre>" in arena.viewer.get("/ladder?game=echo-tango").text


def test_long_names_with_a_common_start_look_different_on_a_phone(page, contest):
    page.set_viewport_size(PHONE)
    game = f"/game/{contest.game.started.game_id}#end"
    for path in "/tournament?name=ete", "/tournament?name=Knockout", "/", game:
        page.goto(contest.viewer.url + path)
        teams = [(name, seen) for name, seen in page.evaluate(NAMES_SEEN) if name in TEAMS]
        assert len(teams) > 10 and all(seen != name for name, seen in teams[:5]), path
        for name, seen in teams:
            assert seen.startswith("Int") and f"{TEAMS.index(name):02}" in seen, path
    page.keyboard.press("ArrowLeft")
    assert len(set(page.locator(".owner").all_text_contents())) == 5


def test_names_that_differ_in_several_places_keep_their_last_difference(page, live):
    play_cup(live.db, open_cup(live.db, "cup", CLUBS, "knockout", options=SHORT), most=2)
    store_game(live.db, bots_named(CLUBS[:5]), options=SHORT)
    live.viewer.rated("/tournament?name=cup", "2 of 14")
    for path in "/tournament?name=cup", "/game/last#end":
        page.goto(live.viewer.url + path)
        for size in PHONE, {"width": 1280, "height": 800}:
            page.set_viewport_size(size)
            clubs = {(name, seen) for name, seen in page.evaluate(NAMES_SEEN) if name in CLUBS}
            assert all(seen.endswith(name.split()[-1]) for name, seen in clubs), clubs
            assert len({seen for _, seen in clubs}) == len(clubs) >= 5, clubs
    page.keyboard.press("ArrowLeft")
    boxes = page.locator(".owner").evaluate_all("(all) => all.map((each) => each.getBBox().width)")
    assert len(set(page.locator(".owner").all_text_contents())) == 5 and max(boxes) < 158


def test_a_live_update_leaves_the_focus_on_its_game(page, clock, live):
    chosen = store_game(live.db, field(2), options=SHORT).started.game_id
    page.goto(live.viewer.url)
    page.keyboard.press("Tab")
    page.locator("#latest li a").focus()
    # The second time, more than the list holds.
    for games in 2, 9:
        for _ in range(games):
            newest = store_game(live.db, field(2), options=SHORT).started.game_id
        clock.run_until_text("#latest", newest)
        expect(page.locator(":focus")).to_have_attribute("href", f"/game/{chosen}")
    page.keyboard.press("Enter")
    expect(page.locator("#about code")).to_have_text(chosen)


def test_a_new_tournament_joins_its_box_once_that_is_not_in_use(page, clock, live):
    open_cup(live.db, "old", ["x", "y"], options=SHORT)
    page.goto(f"{live.viewer.url}/games")
    box = page.locator("[name=tournament]")
    page.locator("[name=bot]").fill("half typ")
    box.select_option("old")
    box.focus()
    play_cup(live.db, open_cup(live.db, "new", ["x", "y"], options=SHORT))
    clock.run_until_text("#count", "2 games")
    expect(box.locator("option")).to_have_text(["Any", "old"])
    box.blur()
    clock.run_until_text("[name=tournament]", "new")
    assert (box.input_value(), page.input_value("[name=bot]")) == ("old", "half typ")


def test_standings_change_in_place_as_games_finish(page, clock, live):
    cup = open_cup(live.db, "cup", ["x", "y", "z"], options=SHORT)
    live.viewer.rated("/tournament?name=cup", "0 of 6 games")
    page.goto(f"{live.viewer.url}/tournament?name=cup")
    page.locator("#standings a", has_text="y").focus()
    page.evaluate("window.stayed = true")
    play_cup(live.db, cup)
    live.viewer.rated("/tournament?name=cup", "Finished")
    clock.run_until_text("h1", "cup Finished")
    expect(page.locator("#standings .name")).to_have_text([r.name for r in standings(cup)])
    expect(page.locator("#latest li")).to_have_count(6)
    expect(page.locator(":focus")).to_have_text("y")
    assert page.evaluate("window.stayed")


def test_every_page_fits_a_phone_and_keeps_names_as_text(page, arena):
    page.set_viewport_size({"width": 360, "height": 740})
    paths = [
        *("/", "/tournaments", "/ladder", "/ratings", "/games", "/round?tournament=swiss"),
        "/crosstable?ratings=echo-tango",
        *(address("/tournament", {"name": cup.name}) for cup in arena.cups.values()),
        *(address("/bot", {"name": name}) for name in (LONG, MARKUP)),
        *(f"/game/{game.started.game_id}#step=2" for game in arena.games.values()),
    ]
    for path in paths:
        page.goto(arena.viewer.url + path)
        too_wide = page.locator("html").evaluate("(html) => html.scrollWidth - html.clientWidth")
        assert too_wide == 0, path
        assert page.locator("img").count() == 0, path
        assert path in ("/ladder", paths[-1]) or MARKUP in page.locator("main").text_content(), path


def test_the_theme_follows_the_system_until_it_is_chosen(new_page, arena):
    light, dark = "rgb(244, 245, 241)", "rgb(14, 19, 24)"
    page = new_page(dark=True)
    page.goto(arena.viewer.url + "/ladder")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
