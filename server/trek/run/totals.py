"""How the bots of a `play` or a duel have done so far."""

from collections import Counter

from trek.match.record import GameRecord
from trek.rating.results import Results


class RunTotals:
    def __init__(self) -> None:
        self.results = Results()
        # Games that are not in `results`, since their rules failed.
        self.stopped = 0
        self.faults: Counter[str] = Counter()
        # The last game with a fault, or else the last.
        self.game_to_watch = ""

    @property
    def games(self) -> int:
        return len(self.results) + self.stopped

    def add(self, record: GameRecord) -> None:
        assert record.result
        names, faults = [player.name for player in record.started.players], record.result.faults[:]
        if any(faults) or not self.faults.total():
            self.game_to_watch = record.started.game_id
        self.faults.update(dict(zip(names, faults, strict=True)))
        if record.stopped:
            self.stopped += 1
        else:
            self.results.add([(name, None) for name in names], record.result.ranks)
