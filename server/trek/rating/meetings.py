"""Results as numpy arrays, read a bot at a time so that no list of every pair is ever built."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from trek.rating.results import Results

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Meetings:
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
            for _, opponents, won in self._pairs(*self._places(bot)):
                scores[bot] += np.bincount(opponents, won, self.size)
        np.fill_diagonal(scores, 0)
        return scores

    def surprises(self, bot: int, expected: Floats) -> tuple[Floats, Floats]:
        """For each of a bot's deals, its points less those expected, and how many pairs it had."""
        seats, games = self._places(bot)
        distinct, deals = np.unique(self._deals[games], return_inverse=True)
        surprise, pairs = np.zeros(len(distinct)), np.zeros(len(distinct))
        for counted, opponents, won in self._pairs(seats, games):
            np.add.at(surprise, deals[counted], won - expected[opponents])
            np.add.at(pairs, deals[counted], 1.0)
        return surprise[pairs > 0], pairs[pairs > 0]

    def _places(self, bot: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        seats = np.flatnonzero(self._bots == bot).astype(np.uint32)
        return seats, self._games[seats]

    def _pairs(
        self, seats: NDArray[np.uint32], games: NDArray[np.uint32]
    ) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.unsignedinteger], Floats]]:
        """For each step round the table: the seats whose pair counts, the opponent, the score."""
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
