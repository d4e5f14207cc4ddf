"""How the bots of a `play` or a duel have done so far."""

from collections import Counter

from trek.match.record import GameRecord
from trek.rating.results import Results


class RunTotals:
    def __init__(self) -> None:
        self.results = Results()
        self.faults: Counter[str] = Counter()
        # The last game with a fault, or else the last.
        self.game_to_watch = ""

    def add(self, record: GameRecord) -> None:
        assert record.result
        names, faults = [player.name for player in record.started.players], record.result.faults[:]
        if any(faults) or not self.faults.total():
            self.game_to_watch = record.started.game_id
        self.faults.update(dict(zip(names, faults, strict=True)))
        self.results.add([(name, None) for name in names], record.result.ranks)
