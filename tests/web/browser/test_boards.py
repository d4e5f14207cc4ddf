"""What a real browser draws of a game, against the log."""

import re

import pytest
from playwright.sync_api import expect

from tests.scripted import CRASH, Scripted, field
from tests.web.browser.driving import PHONE, drop_art, follow, url_of
from tests.web.records import MARKUP, NAMES, TEAMS, bots_named, store_game
from trek.games.plain import plain, unwrapped
from trek.games.registry import GAMES
from trek.games.tricky_trek.state import ANIMALS
from trek.match.chain import head
from trek.match.replay import Replayer

pytestmark = pytest.mark.slow

# Reads the position off the page, for each press of the right arrow until the end.
STEP_THROUGH = """() => {
  const all = (selector, read, top = document) => [...top.querySelectorAll(selector)].map(read);
  const spot = (node) => node.getAttribute("transform");
  const shown = [];
  // Laying out each frame would be slow.
  const unseen = "#board > *, aside, #answers, .told";
  document.styleSheets[0].insertRule(`${unseen} { display: none !important }`);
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
      answered: all("#answers:not([hidden]) .mention", (node) => node.className),
      acting: all("#seats .acting", (node) => node.classList[1]),
      story: document.querySelector("#log li:last-child").dataset.frame,
      scores: all(".score", (node) => Number(node.textContent)),
      ranks: all(".standing .rank", (node) => parseInt(node.textContent)),
    });
  } while (shown.at(-1).place !== "End");
  return shown;
}"""
# What is too small to read, cut off or below the first screen.
ON_A_PHONE = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)]
    .filter((node) => node.checkVisibility() && node.getBoundingClientRect().width);
  const sizeOf = (node) => {
    const { a, b } = node.getScreenCTM?.() ?? { a: 1, b: 0 };
    const text = node.matches("use") ? document.querySelector(".mark text") : node;
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
  };
  const told = document.querySelector(".told").getBoundingClientRect();
  const isOutside = (box) => box.top < told.top || box.bottom > told.bottom;
  return {
    small: all("#player *").filter((node) => node.matches("use[href^='#seat-']")
      || [...node.childNodes].some((child) => child.nodeValue?.trim()))
      .filter((node) => sizeOf(node) < 8).map((node) => node.outerHTML),
    cut: [...all("#caption .line").filter((node) => isOutside(node.getBoundingClientRect())),
      ...all("#result").filter((node) => node.scrollWidth > node.clientWidth
        || node.scrollHeight > node.clientHeight)].map((node) => node.textContent),
    low: all("#play, .standing, #board")
      .filter((node) => node.getBoundingClientRect().bottom > innerHeight).map((node) => node.id),
  };
}"""
# Where the controls end, at each frame from here on.
CONTROLS_BOTTOMS = """() => [...new Set(Array.from({ length: +scrub.max + 1 }, () => {
  const { bottom } = document.querySelector(".controls").getBoundingClientRect();
  document.querySelector("#forward").click();
  return Math.floor(bottom);
}))]"""


def stepped(page, url):
    page.goto(f"{url}#frame=0")
    drop_art(page)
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
    assert [frame["story"] for frame in shown] == [str(at) for at in range(len(shown))]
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

    for frame in shown:
        assert frame["answered"] in ([], *([f"mention {seat}"] for seat in frame["acting"]))
    choices = [frame for frame in shown if re.search("fights on|retreats", frame["caption"])]
    assert choices and all(frame["answered"] for frame in choices)


def test_a_result_says_how_each_score_adds_up_and_leads_to_the_rules(page, arena):
    record = arena.games["echo-tango"]
    page.goto(url_of(arena, "echo-tango") + "#end")
    referee = Replayer(record.links).finish()
    lander = referee.events[-1].landing.seat
    expect(page.locator("#caption")).to_contain_text(f"{NAMES[lander]} landed on Delta-Kilo")
    titles = ["population", "seeds", "livestock", "landing", "score"]
    expect(page.locator("#result thead th")).to_have_text(titles)
    for seat, ship in enumerate(seen(referee, None)["ships"]):
        cells = page.locator(f"#result tr:has(.seat-{seat}) td")
        sums = cells.evaluate_all("(cells) => cells.map((cell) => +cell.lastChild.textContent)")
        parts = [3 * ship["population"], 2 * ship["seeds"], ship["livestock"], 8 * (seat == lander)]
        assert sums == [*([0] * 4 if ship["out"] else parts), record.result.scores[seat]]
    expect(page.locator("#aim")).to_contain_text(GAMES["echo-tango"].aim)
    follow(page.locator("#aim a"))
    expect(page.locator(".rules")).to_contain_text("The highest score wins, whoever landed.")


def test_a_result_names_a_forfeit(page, live):
    store_game(live.db, [Scripted("quitter", {1: CRASH}), field(2)[1]])
    page.goto(f"{live.viewer.url}/game/last#end")
    expect(page.locator("#result h2")).to_have_text("b wins by forfeit")
    expect(page.locator("#result tr:has(.seat-0)")).to_contain_text("forfeited")
    expect(page.locator("#caption")).to_contain_text("quitter forfeited at step 1 (crash).")


def test_a_long_track_keeps_the_mover_in_view_and_cards_stay_text(page, arena):
    shown = stepped(page, url_of(arena, "long"))
    flights = [(re.search(r"(?:flies|back) to (\d+)", f["caption"]), f["ships"]) for f in shown]
    assert all(int(to[1]) in dict(ships).values() for to, ships in flights if to)
    assert any(MARKUP in frame["caption"] and "draws" in frame["caption"] for frame in shown)
    assert page.locator("img").count() == 0
    expect(page.locator("#board .extent")).to_have_text(re.compile(r"Spaces \d+ to \d+ of 120"))


@pytest.mark.parametrize("game", GAMES)
def test_a_phone_shows_play_the_scores_and_all_of_each_caption(page, arena, game):
    page.set_viewport_size(PHONE)
    page.goto(url_of(arena, game))
    for key in *["ArrowRight"] * 4, *["Shift+ArrowRight", "ArrowRight"] * 3, "End", "Home":
        page.keyboard.press(key)
        assert page.evaluate(ON_A_PHONE) == {"small": [], "cut": [], "low": []}, page.url
    page.set_viewport_size({"width": 844, "height": 390})
    page.keyboard.press("ArrowRight")
    assert page.evaluate(ON_A_PHONE) == {"small": [], "cut": [], "low": []}


def test_on_a_phone_the_controls_stay_put_and_on_screen_as_tags_and_captions_wrap(page, live):
    bots = [Scripted(name, {at: CRASH}) for at, name in enumerate(TEAMS[:2])]
    store_game(live.db, [*bots, *bots_named(TEAMS[2:5])], options={"max_rounds": 3})
    page.goto(f"{live.viewer.url}/game/last")
    drop_art(page)
    for width, height in (390, 664), (375, 553), (844, 390):
        page.set_viewport_size({"width": width, "height": height})
        page.keyboard.press("Home")
        (bottom,) = page.evaluate(CONTROLS_BOTTOMS)
        assert bottom <= height


@pytest.mark.parametrize("calm", [False, True])
def test_lions_leap_unless_motion_is_reduced(page, arena, calm):
    page.goto(url_of(arena, "tricky-trek") + "#step=0&frame=1")
    forward = """() => (document.querySelector("#forward").click(),
        document.querySelector("#board").getAnimations({ subtree: true }).length > 0)"""
    assert page.evaluate(forward) != calm
