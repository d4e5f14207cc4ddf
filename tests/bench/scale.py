"""Memory, storage and answer times at 100,000 games: `python -m tests.bench.scale`."""

import tempfile
from pathlib import Path
from statistics import median

from tests.bench import pages
from tests.bench.running import decisions, house_tournament, trekctl, verdict


def milliseconds(*arguments):
    return 1000 * median(trekctl(*arguments).seconds for _ in range(11))


def line(what, figure, most, unit):
    print(f"{what:52}{figure:7.0f} {unit:8}at most {most}: {verdict(figure <= most)}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.db"), Path(folder, "large.db")
        few = house_tournament(small, 10_000, workers=1).megabytes
        many = house_tournament(large, 100_000, workers=1).megabytes
        growth = f"peak memory, {many:.0f} MB against {few:.0f} MB at 10,000 games"
        line(growth, 100 * (many / few - 1), 20, "% more")
        line("stored a decision", large.stat().st_size / decisions(large), 300, "bytes")
        line("trekctl --help", milliseconds("--help"), 150, "ms")
        line("trekctl replay", milliseconds("replay", "last", "--db", large), 500, "ms")
        report = pages.measure(large)
        line("the viewer's slowest page", report.worst_ms, pages.TARGET_MS, "ms")
        print(f"the viewer has its ratings {report.ratings_s:.1f} s after it starts")


if __name__ == "__main__":
    main()
