"""Results as numpy arrays, read a bot at a time so that no list of every pair is ever built."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from trek.rating.results import Results

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

# Seats worked on at once, which bounds the memory of what is made on the way.
_BLOCK = 8192


class PairScores:
    """A view of `results`, which cannot grow while the view lives."""

    def __init__(self, results: Results) -> None:
        self.size = len(results.bots)
        # Searched once a bot, so the narrower the faster.
        self._bots = np.asarray(results.seat_bots).astype(np.min_scalar_type(self.size))
        self._ranks = np.asarray(results.seat_ranks)
        self._starts = np.asarray(results.game_starts)
        self._deals = np.asarray(results.game_deals)
        self._games = np.arange(len(results), dtype=np.uint32).repeat(np.diff(self._starts))
        self._best = None
        if results.winner_only and len(results):
            self._best = np.minimum.reduceat(self._ranks, self._starts[:-1])

    def scores(self) -> Floats:
        """Row's points against column. A cell and its mirror add up to the pair's games."""
        scores = np.zeros((self.size, self.size))
        for bot in range(self.size):
            for seats in _blocks(self._seats(bot)):
                for _, opponents, won in self._pairs(seats):
                    scores[bot] += np.bincount(opponents, won, self.size)
        np.fill_diagonal(scores, 0)
        return scores

    def surprises(self, bot: int, expected: Floats) -> tuple[Floats, Floats]:
        """For each of a bot's deals, its points less those expected, and how many pairs it had."""
        every_seat = self._seats(bot)
        distinct = self._deals_of(every_seat)
        surprise, pairs = np.zeros(len(distinct)), np.zeros(len(distinct))
        for seats in _blocks(every_seat):
            deals = distinct.searchsorted(self._deals[self._games[seats]])
            for counted, opponents, won in self._pairs(seats):
                np.add.at(surprise, deals[counted], won - expected[opponents])
                np.add.at(pairs, deals[counted], 1.0)
        return (surprise, pairs) if pairs.all() else (surprise[pairs > 0], pairs[pairs > 0])

    def _seats(self, bot: int) -> NDArray[np.uint32]:
        return np.flatnonzero(self._bots == bot).astype(np.uint32)

    def _deals_of(self, seats: NDArray[np.uint32]) -> NDArray[np.int64]:
        """In order, each once. np.unique would take several times the memory."""
        deals: NDArray[np.int64] = self._deals[self._games[seats]]
        deals.sort()
        new = np.ones(len(deals), dtype=bool)
        new[1:] = deals[1:] != deals[:-1]
        return deals[new]

    def _pairs(
        self, seats: NDArray[np.uint32]
    ) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.unsignedinteger], Floats]]:
        """For each step round the table: the seats whose pair counts, the opponent, the score."""
        games = self._games[seats]
        starts = self._starts[games]
        sizes = self._starts[games + 1] - starts
        bots, ranks = self._bots[seats], self._ranks[seats]
        for step in range(1, sizes.max(initial=0)):
            others = starts + (seats - starts + step) % sizes
            opponents, theirs = self._bots[others], self._ranks[others]
            counted = (step < sizes) & (opponents != bots)
            if self._best is not None:
                counted &= np.minimum(ranks, theirs) == self._best[games]
            won = (ranks < theirs)[counted] + (ranks == theirs)[counted] / 2
            yield counted, opponents[counted], won


def _blocks(seats: NDArray[np.uint32]) -> Iterator[NDArray[np.uint32]]:
    return (seats[start : start + _BLOCK] for start in range(0, len(seats), _BLOCK))
