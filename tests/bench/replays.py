"""Times the viewer's longest replays beside verifying them: `python -m tests.bench.replays`."""

import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench.pages import TARGET_MS
from tests.bench.running import trekctl, verdict
from tests.web.client import viewer_of
from trek.log.archive import LocalArchive
from trek.log.database import open_to_read
from trek.match.replay import Replayer

REPEATS = 21


def write_long_board(file):
    """750 planets in 1,000 spaces, and stars between them that keep the ships alive."""
    planet = "{{ at = {}, name = 'p', population = 2, seeds = 1 }}"
    planets = ", ".join(planet.format(at) for at in range(1000) if at % 4)
    file.write_text(
        f"name = 'long'\nlength = 1000\nplanets = [{planets}]\nstars = {[*range(4, 1000, 4)]}\n"
        "cards = [{ text = 'Settlers', population = 10 }]\n"
    )


def longest(path, seats, *arguments):
    """The id, decisions and log of the longest of the games that `play` plays."""
    trekctl("play", *["builtin:random"] * seats, *arguments, "--seed", 1, "--db", path)
    with open_to_read(path) as db:
        query = "SELECT game_id, decisions FROM games ORDER BY events DESC, key"
        game_id, decisions = db.sql.execute(query).fetchone()
        return game_id, decisions, LocalArchive(db).links(game_id)


def milliseconds(work):
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def measure(title, path, *arguments):
    game_id, decisions, links = longest(path, *arguments)
    with viewer_of(path) as viewer:
        viewer.rated("/ratings")

        def page():
            assert viewer.get(f"/game/{game_id}").status == 200

        def verify():
            Replayer(links).finish()

        rounds = [(milliseconds(page), milliseconds(verify)) for _ in range(REPEATS)]
    pages, verifying = zip(*rounds, strict=True)
    print(
        f"{title:34}{decisions:5} decisions: page {median(pages):.0f} ms"
        f" ({min(pages):.0f} to {max(pages):.0f}), verifying {median(verifying):.0f} ms;"
        f" at most {TARGET_MS}: {verdict(median(pages) <= TARGET_MS)}"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, echo_tango = Path(name), ("--game", "echo-tango")
        board = folder / "long.toml"
        write_long_board(board)
        games = {
            "Tricky Trek, 5 seats": (5, "--games", 1000),
            "Echo-Tango, 6 seats": (6, *echo_tango, "--games", 1000),
            "Echo-Tango, 6 seats, 750 planets": (6, *echo_tango, "--option", f"board={board}"),
        }
        for number, (title, arguments) in enumerate(games.items()):
            measure(title, folder / f"{number}.db", *arguments)


if __name__ == "__main__":
    main()
