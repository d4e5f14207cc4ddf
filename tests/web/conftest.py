import shutil
from types import SimpleNamespace

import pytest

from tests.needs import need
from tests.scripted import ILLEGAL, Scripted
from tests.web.client import viewer_of
from tests.web.records import MARKUP, NAMES, bots_named, greedy, open_cup, play_cup, store_game
from trek.log.database import open_to_write
from trek.v1.log_pb2 import ORIGIN_LADDER

BOARD = f"""
name = "long"
length = 120
stars = [1, 2, 3, 4, 5, 6, 70]
planets = [{{ at = 9, name = '{MARKUP}', population = 2, seeds = 1, livestock = 1 }}]
cards = [{{ text = '{MARKUP} [9] \ue000', seeds = 1 }}]
"""


@pytest.fixture(scope="session")
def arena(tmp_path_factory):
    """A database with some of everything, under awkward names, and a viewer of it."""
    folder = tmp_path_factory.mktemp("viewer")
    (folder / "board.toml").write_text(BOARD, encoding="utf-8")
    with open_to_write(folder / "trek.db") as db:
        cups = {
            "robin": play_cup(db, open_cup(db, MARKUP, NAMES, deals=2)),
            "knockout": play_cup(db, open_cup(db, "ko", NAMES, "knockout"), most=6),
            "swiss": play_cup(db, open_cup(db, "swiss", NAMES, "swiss", "echo-tango", seats=4)),
        }
        for seed, version in enumerate(["aaaa1111"] * 2 + ["bbbb2222"] * 3):
            bots = [greedy("Ada", version), Scripted("clumsy", {1: ILLEGAL}, seed)]
            store_game(db, bots, seed=seed, origin=ORIGIN_LADDER)
        faulty = bots_named(NAMES[:5])
        faulty[1].script = {2: MARKUP}
        games = {
            "tricky-trek": store_game(db, faulty, seed=3),
            "echo-tango": store_game(db, bots_named(NAMES), "echo-tango", seed=3),
            "long": store_game(
                db, bots_named(NAMES[:2]), "echo-tango", options={"board": f"{folder}/board.toml"}
            ),
        }
    with viewer_of(folder / "trek.db") as viewer:
        viewer.rated("/ratings")
        yield SimpleNamespace(path=folder / "trek.db", viewer=viewer, cups=cups, games=games)


# Playwright keeps an event loop running, so it must be gone before other packages' tests run.
@pytest.fixture(scope="module")
def browser():
    need("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, a policy is broken or another host is asked."""
    context = browser.new_context(viewport={"width": 1000, "height": 600})
    context.set_default_timeout(90_000)
    page = context.new_page()
    problems = []

    def heard(message):
        if message.type == "error":
            problems.append(message.text)

    def asked(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            problems.append(request.url)

    page.on("pageerror", problems.append)
    page.on("console", heard)
    page.on("request", asked)
    yield page
    context.close()
    assert not problems
