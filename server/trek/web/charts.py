"""Where marks go on the pages' charts, as percentages, so that a chart fits any width."""

from collections.abc import Iterable, Sequence
from math import ceil, floor
from typing import NamedTuple

from trek.log.ratings import RatingRow
from trek.rating.elo import Rating
from trek.rating.scale import CENTRE

_STEPS = (25, 50, 100, 200, 250, 500, 1000, 2000, 5000)
_MOST_STEPS = 4


class Axis:
    """A range of Elo with round ends, which holds 1500 and every figure of the ratings."""

    def __init__(self, ratings: Iterable[Rating | RatingRow], also: Iterable[float] = ()) -> None:
        figures = [CENTRE, *also]
        for rating in ratings:
            figures += [elo for elo in (rating.elo, rating.low, rating.high) if elo is not None]
        low, high = min(figures) - CENTRE - 1, max(figures) - CENTRE + 1
        step = next((step for step in _STEPS if high - low <= step * _MOST_STEPS), _STEPS[-1])
        steps = range(floor(low / step), ceil(high / step) + 1)
        self.ticks = [round(CENTRE) + step * count for count in steps]

    def at(self, elo: float) -> float:
        return round(100 * (elo - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


class Point(NamedTuple):
    games: int
    elo: float
    x: float
    y: float


class RatingHistory(NamedTuple):
    axis: Axis
    points: Sequence[Point]
    # The outline of the intervals, as an SVG polygon's points.
    band: str


def history(ratings: Sequence[tuple[int, Rating | RatingRow]]) -> RatingHistory:
    """From a bot's rating after so many games, earliest first."""
    # The first intervals are so wide that they would flatten the rest, so they may be cut off.
    settled = [rating for _, rating in ratings[len(ratings) // 4 :]]
    axis = Axis(settled, also=[rating.elo for _, rating in ratings])
    first, last = ratings[0][0], ratings[-1][0]
    points, tops, bottoms = [], [], []
    for games, rating in ratings:
        x = round(100 * (games - first) / (last - first), 2) if last > first else 50
        points.append(Point(games, rating.elo, x, round(100 - axis.at(rating.elo), 2)))
        if rating.low is not None and rating.high is not None:
            tops.append(f"{x},{100 - axis.at(rating.high):.2f}")
            bottoms.append(f"{x},{100 - axis.at(rating.low):.2f}")
    return RatingHistory(axis, points, " ".join([*tops, *reversed(bottoms)]))
