"""Times every kind of page of the viewer on a database: python -m tests.bench.pages DB"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.web.client import viewer_of
from trek.log.database import open_to_read
from trek.web.links import address

TARGET_MS = 200


class Timing(NamedTuple):
    first_ms: float
    median_ms: float
    worst_ms: float


class Report(NamedTuple):
    games: int
    # From starting `trekctl web` to its first page, and to its first ratings.
    first_page_s: float
    ratings_s: float
    # The slowest page between those two moments.
    warming_ms: float
    pages: dict[str, Timing]

    @property
    def worst_ms(self):
        return max(self.warming_ms, *(timing.worst_ms for timing in self.pages.values()))


def addresses(path):
    """The number of games, and each kind of page at its dearest in this database."""
    with open_to_read(path) as db:

        def one(query):
            return db.sql.execute(query).fetchone() or [None]

        (games,) = one("SELECT count(*) FROM games")
        (bot,) = one("SELECT name FROM seats GROUP BY name ORDER BY count(*) DESC")
        seated = "SELECT {} FROM seats WHERE name {} ? ORDER BY game_key DESC"
        (opponent,) = db.sql.execute(seated.format("name", "!="), [bot]).fetchone()
        version = db.sql.execute(seated.format("version", "="), [bot]).fetchone()[0] or "none"
        (game,) = one("SELECT game FROM games GROUP BY game ORDER BY count(*) DESC")
        (cup,) = one("SELECT name FROM tournaments ORDER BY events DESC")
        (middle,) = one(f"SELECT game_id FROM games WHERE key > {games // 2} ORDER BY key")
        longest = db.sql.execute("SELECT game, game_id, max(events) FROM games GROUP BY game")
        replays = {f"longest {name} replay": f"/game/{game_id}" for name, game_id, _ in longest}
    meetings = {"bot": bot, "opponent": opponent, "game": game}
    pages = {
        "overview": "/",
        "tournaments": "/tournaments",
        "ratings": address("/ratings", {"game": game}),
        "ladder": "/ladder",
        "busiest bot": address("/bot", {"name": bot}),
        "games": "/games",
        "games, half way": address("/games", {"after": middle}),
        "games of a bot": address("/games", {"bot": bot}),
        "games, filter with few matches": address("/games", {"bot": bot, "origin": "duel"}),
        "running games of a bot": address("/games", {"bot": bot, "status": "running"}),
        "games against one opponent": address("/games", meetings),
        "losses to one opponent": address("/games", meetings | {"result": "lost"}),
        "wins, half way": address("/games", {"bot": bot, "result": "won", "after": middle}),
        "a version's games": address("/games", {"bot": bot, "game": game, "version": version}),
        "games with faults": "/games?fault=any",
        "faults": address("/faults", {"name": bot}),
        "crosstable": address("/crosstable", {"ratings": game}),
        "replay": f"/game/{middle}",
        **replays,
        "frames": f"/game/{middle}/frames",
        "log": f"/game/{middle}/log",
    }
    if cup:
        pages["largest tournament"] = address("/tournament", {"name": cup})
        pages["games of a tournament"] = address("/games", {"tournament": cup})
    return games, pages


def measure(path, repeats=10):
    """Through a real `trekctl web` on loopback, with a new connection for each request."""
    games, pages = addresses(path)
    began = time.perf_counter()
    with viewer_of(path) as viewer:

        def timed(page):
            start = time.perf_counter()
            answer = viewer.get(page)
            assert answer.status in (200, 202), (page, answer.status)
            return 1000 * (time.perf_counter() - start)

        viewer.get("/")
        first_page = time.perf_counter() - began
        warming = [0.0]
        while viewer.get("/ratings").status == 202:
            warming += map(timed, pages.values())
            time.sleep(0.5)
        ratings = time.perf_counter() - began
        timings = {}
        for name, page in pages.items():
            times = [timed(page) for _ in range(repeats)]
            timings[name] = Timing(times[0], median(times), max(times))
    return Report(games, first_page, ratings, max(warming), timings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    report = measure(arguments.db, arguments.repeats)
    print("| page | first, ms | median, ms | worst, ms |\n| --- | --- | --- | --- |")
    for name, timing in report.pages.items():
        print(f"| {name} |", " | ".join(f"{ms:.0f}" for ms in timing), "|")
    print(
        f"\n{report.games:,} games. First page after {report.first_page_s:.1f} s and ratings after"
        f" {report.ratings_s:.1f} s; the slowest page in between took {report.warming_ms:.0f} ms."
    )
    if report.worst_ms > TARGET_MS:
        sys.exit(f"The slowest page took {report.worst_ms:.0f} ms; the target is {TARGET_MS}.")


if __name__ == "__main__":
    main()
