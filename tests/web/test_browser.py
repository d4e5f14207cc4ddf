"""What a real browser shows, against the log."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

import trek
from tests.scripted import Scripted, field
from tests.web.client import viewer_of
from tests.web.records import LONG, MARKUP, NAMES, open_cup, play_cup, steps_of, store_game
from trek.games.plain import plain, unwrapped
from trek.games.tricky_trek.state import ANIMALS
from trek.log.database import open_to_write
from trek.log.writer import write_games
from trek.match.chain import head
from trek.match.replay import Replayer
from trek.web.links import address

# Reads the position off the page, for each press of the right arrow until the end.
STEP_THROUGH = """() => {
  const all = (selector, read, top = document) => [...top.querySelectorAll(selector)].map(read);
  const spot = (node) => node.getAttribute("transform");
  const shown = [];
  do {
    if (shown.length) dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    shown.push({
      place: document.querySelector("#position").textContent,
      caption: document.querySelector("#caption").textContent,
      pieces: all(".piece", (node) => ({ ...node.dataset, drawn: spot(node),
        art: node.querySelector("use").getAttribute("href") })),
      picks: all(".pick", (node) => [Number(node.dataset.seat), node.dataset.shows]),
      stomachs: all(".stomach", (node) => all("svg", (icon) => icon.ariaLabel, node)),
      ships: all(".ship", (node) => [Number(node.dataset.seat), Number(node.dataset.at)]),
      planets: all(".inhabitants", (node) => Number(node.textContent)),
      goods: all(".details", (node) => all(".amount", (good) => Number(good.textContent), node)),
      dice: all(".die", (node) => node.querySelectorAll("circle").length),
      scores: all(".score", (node) => Number(node.textContent)),
      ranks: all(".standing .rank", (node) => parseInt(node.textContent)),
    });
  } while (shown.at(-1).place !== "End");
  return shown;
}"""


def aside(work, *arguments, **options):
    """Playwright's event loop holds this thread, so games are played in another."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments, **options).result()


def url_of(arena, game):
    return f"{arena.viewer.url}/game/{arena.games[game].started.game_id}"


def stepped(page, url):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{url}#frame=0")
    return page.evaluate(STEP_THROUGH)


def positions(record, shown):
    """What is shown just before each step and at the end, with the referee at that moment."""
    places = [frame["place"] for frame in shown]
    replayer = Replayer(record.links)
    for resolved in replayer.steps():
        yield shown[places.index(f"Step {resolved.step}") - 1], replayer.referee
    yield shown[-1], replayer.referee


def seen(referee, seat):
    return plain(unwrapped(referee.rules.view(referee.state, seat)))


def test_tricky_trek_shows_what_the_log_says(page, arena):
    record = arena.games["tricky-trek"]
    shown = stepped(page, url_of(arena, "tricky-trek"))
    for frame, referee in positions(record, shown):
        view, pieces = seen(referee, None), sorted(frame["pieces"], key=lambda p: int(p["spot"]))
        assert [piece["art"] for piece in pieces] == [
            f"#animal-{energy}" if energy else "#lion" for energy in view["row"]
        ]
        assert [int(pieces[spot]["seat"]) for spot in view["lions"]] == [0, 1, 2, 3, 4]
        assert len({piece["drawn"] for piece in pieces}) == len(pieces)
        stomachs = [seen(referee, seat)["stomach"] for seat in range(5)]
        assert frame["stomachs"] == [[ANIMALS[energy] for energy in each] for each in stomachs]
    assert [frame["picks"] for frame in shown if " picks " in frame["caption"]] == [
        [[pick.seat, "+".join(map(str, pick.animals))] for pick in event.picks.picks]
        for event in referee.events
        if event.HasField("picks")
    ]
    assert shown[-1]["ranks"] == record.result.ranks
    expect(page.locator("#result h2")).to_contain_text(NAMES[shown[-1]["ranks"].index(1)])
    expect(page.locator("#about .tag")).to_have_text("✓ Verified")
    expect(page.locator("#receipt")).to_have_text(head(record.links).hex())


def test_echo_tango_shows_what_the_log_says(page, arena):
    record = arena.games["echo-tango"]
    shown = stepped(page, url_of(arena, "echo-tango"))
    for frame, referee in positions(record, shown):
        view = seen(referee, None)
        flying = {seat: ship for seat, ship in enumerate(view["ships"]) if not ship["out"]}
        assert dict(frame["ships"]) == {seat: ship["at"] for seat, ship in flying.items()}
        assert frame["planets"] == [planet["population"] for planet in view["planets"]]
        assert frame["scores"] == referee.rules.standing(referee.state).scores
        for seat, ship in flying.items():
            assert frame["goods"][seat] == [ship["population"], ship["seeds"], ship["livestock"]]
    bodies = [body for event in referee.events for body in plain(event).values()]
    throws = [b["rolls"][-2:] if "loser" in b else b.get("rolls", [b.get("roll")]) for b in bodies]
    assert [frame["dice"] for frame in shown if frame["dice"]] == [t for t in throws if t[0]]
    assert (shown[-1]["ranks"], shown[-1]["scores"]) == (record.result.ranks, record.result.scores)


def test_a_long_track_keeps_the_mover_in_view_and_cards_stay_text(page, arena):
    shown = stepped(page, url_of(arena, "long"))
    flights = [(re.search(r"(?:flies|back) to (\d+)", f["caption"]), f["ships"]) for f in shown]
    assert all(int(to[1]) in dict(ships).values() for to, ships in flights if to)
    assert any(MARKUP in frame["caption"] and "draws" in frame["caption"] for frame in shown)
    assert page.locator("img").count() == 0


def test_keys_links_and_a_seats_view(page, arena):
    position, stomachs = page.locator("#position"), page.locator(".stomach")
    page.emulate_media(reduced_motion="reduce")
    page.goto(url_of(arena, "tricky-trek") + "#step=2&seat=1")
    expect(position).to_have_text("Step 2")
    expect(stomachs).to_have_count(1)
    expect(page.locator("#seats .seat-1 .stomach")).to_be_visible()
    expect(page.locator(".pick[data-shows=sealed]")).to_have_count(5)
    expect(page.locator("#answers li:has(code)")).to_have_count(1)
    expect(page.locator("#answers li:has(code)")).to_contain_text(f"illegal action“{MARKUP}”")
    for key, count in ("a", 5), ("p", 0):
        page.keyboard.press(key)
        expect(stomachs).to_have_count(count)

    page.keyboard.press("ArrowRight")
    expect(page.locator("#caption")).to_contain_text(f"{LONG} faults (illegal action)")
    assert page.url.endswith("#step=2&frame=1&seat=public")
    page.reload()
    expect(page.locator("#caption")).to_contain_text("faults")
    for key, heading in (
        ("Shift+ArrowRight", "Round 4"),
        ("End", "Result"),
        ("Home", "The deal"),
    ):
        page.keyboard.press(key)
        expect(page.locator("#heading")).to_have_text(heading)
    page.locator("#scrub").fill("2")
    expect(page.locator("#log [aria-current]")).to_contain_text("picks")
    page.locator("#log li").first.click()
    expect(position).to_have_text("Opening")

    page.keyboard.press("+")
    expect(page.locator("#speed")).to_have_value("2")
    page.locator("#speed").select_option("8")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    expect(position).to_have_text(re.compile("Step [1-9]|End"))


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_lions_leap_unless_motion_is_reduced(page, arena, motion, moves):
    page.emulate_media(reduced_motion=motion)
    page.goto(url_of(arena, "tricky-trek") + "#step=0&frame=1")
    forward = """() => (document.querySelector("#forward").click(),
        document.querySelector("#board").getAnimations({ subtree: true }).length > 0)"""
    assert page.evaluate(forward) == moves


def test_a_live_game_is_followed_to_its_end_and_shows_no_secrets_before(page, tmp_path):
    bots = [Scripted("a", {0: "rabbit+pig"}), *field(2)[1:]]
    first, sealed, *later, last = aside(steps_of, bots, "tricky-trek")
    with open_to_write(tmp_path / "trek.db") as db, viewer_of(db.path) as viewer:
        write_games(db, [first])
        page.emulate_media(reduced_motion="reduce")
        page.goto(viewer.url)
        page.locator("#running a").click()
        expect(page.locator("#about .tag")).to_have_text("Live")
        page.locator("#speed").select_option("8")

        write_games(db, [sealed])
        expect(page.locator(".pick[data-shows=sealed]")).to_have_count(2)
        assert "rabbit+pig" not in page.content() + viewer.get("/game/last/frames").text
        write_games(db, later)
        expect(page.locator("#log")).to_contain_text("picks rabbit+pig")
        expect(page.locator(".stomach, #answers li")).to_have_count(0)
        page.locator("#last").click()

        write_games(db, [last])
        expect(page.locator("#result h2")).to_contain_text(
            "ab"[last.result.ranks[1] == 1] + " wins"
        )
        expect(page.locator("#receipt")).to_have_text(head(last.links).hex())
        expect(page.locator(".stomach")).to_have_count(2)

        page.goto(f"{viewer.url}/game/{last.started.game_id}?watch=1#end")
        following = aside(store_game, db, field(2), "echo-tango").started.game_id
        page.locator("#speed").select_option("8")
        page.locator("#back").click()
        page.locator("#play").click()
        page.wait_for_url(f"**/game/{following}?watch=1")
        expect(page.locator("#speed")).to_have_value("8")
        page.goto("about:blank")


def test_standings_change_in_place_as_games_finish(page, tmp_path):
    with open_to_write(tmp_path / "trek.db") as db, viewer_of(db.path) as viewer:
        cup = open_cup(db, "cup", ["x", "y", "z"])
        page.goto(f"{viewer.url}/tournament?name=cup")
        expect(page.locator(".progress")).to_contain_text("0 of 6 games")
        page.locator("#standings a").first.focus()
        page.evaluate("window.stayed = true")
        aside(play_cup, db, cup)
        expect(page.locator("h1")).to_have_text("cup Finished")
        expect(page.locator("#standings .name")).to_have_text([r.name for r in cup.standings()])
        expect(page.locator("#latest li")).to_have_count(6)
        assert page.evaluate("window.stayed")
        page.goto("about:blank")


@pytest.mark.parametrize("game", ["tricky-trek", "echo-tango"])
def test_an_export_plays_with_no_server(page, arena, trekctl, tmp_path, game):
    record = arena.games[game]
    trekctl("export", record.started.game_id, "-o", "game.html", "--db", arena.path)
    page.context.set_offline(True)
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#scrub")).not_to_have_value("0")
    page.keyboard.press("End")
    expect(page.locator("#result .name").first).to_have_text(NAMES[record.result.ranks[:].index(1)])
    expect(page.locator("#player")).to_have_css("display", "grid")
    expect(page.locator("#receipt")).to_have_text(head(record.links).hex())
    assert page.locator("a[href]:not([href^='#']), img").count() == 0


@pytest.mark.parametrize("shown", [lambda result: result, trek.replay], ids=["result", "replay"])
def test_a_notebook_shows_a_game_in_a_frame_of_its_own(page, tmp_path, shown):
    name = '"></iframe><b id=x>'
    [result] = trek.play({name: "builtin:greedy", "other": "builtin:random"}, seed=1)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<!doctype html><h1>Notebook</h1>{shown(result)._repr_html_() * 2}")
    page.context.set_offline(True)
    page.goto(notebook.as_uri())
    viewer = page.frame_locator("iframe >> nth=1")
    expect(viewer.locator("#scrub")).not_to_have_value("0")
    viewer.locator("#position").click()
    viewer.locator("#last").click()
    expect(viewer.locator("#result .name").first).to_have_text(name)
    expect(viewer.locator("#receipt")).to_have_text(result.head)
    assert page.locator("#x").count() == 0


@pytest.mark.parametrize("width", [420, 620, 900, 1300])
def test_a_notebook_opens_at_the_seat_and_step_with_its_controls_in_sight(page, tmp_path, width):
    [result] = trek.play(["builtin:greedy", "builtin:random"], seed=1)
    (tmp_path / "notebook.html").write_text(trek.replay(result, seat=1, step=3)._repr_html_())
    page.set_viewport_size({"width": width, "height": 1000})
    page.goto((tmp_path / "notebook.html").as_uri())
    viewer = page.frame_locator("iframe")
    expect(viewer.locator("#position")).to_have_text("Step 3")
    expect(viewer.locator("#viewer")).to_have_value("1")
    expect(viewer.locator("#play")).to_be_in_viewport(ratio=1)


def test_a_published_site_opens_from_the_disk(page, arena, trekctl, tmp_path):
    front = trekctl("publish", "site", "--db", arena.path).stdout.strip()
    page.goto((tmp_path / front).as_uri())
    expect(page.locator("h1")).to_have_text("swiss Finished")
    page.locator("#standings a", has_text="../..").click()
    expect(page.locator("h1")).to_have_text("../..")
    page.locator("#latest li a").first.click()
    page.locator("#last").click()
    expect(page.locator("#result")).to_be_visible()


def test_every_page_fits_a_phone_and_keeps_names_as_text(page, arena):
    page.set_viewport_size({"width": 360, "height": 740})
    paths = [
        *("/", "/tournaments", "/ladder", "/ratings", "/games"),
        *(address("/tournament", {"name": cup.name}) for cup in arena.cups.values()),
        *(address("/bot", {"name": name}) for name in (LONG, MARKUP)),
        *(f"/game/{game.started.game_id}#step=2" for game in arena.games.values()),
    ]
    for path in paths:
        page.goto(arena.viewer.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert page.locator("img").count() == 0, path
        assert path in ("/ladder", paths[-1]) or MARKUP in page.locator("main").text_content(), path


def test_the_theme_follows_the_system_until_it_is_chosen(page, arena):
    light, dark = "rgb(244, 245, 241)", "rgb(14, 19, 24)"
    page.emulate_media(color_scheme="dark")
    page.goto(arena.viewer.url + "/ladder")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
