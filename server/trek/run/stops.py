"""Tells the organiser of games that stopped because their rules failed."""

from trek.match.record import GameRecord
from trek.reporting import Notify

_MOST_TOLD = 5


class StopReporter:
    """Each way of failing is told once, since broken rules may stop a thousand games alike."""

    def __init__(self, notify: Notify) -> None:
        self._notify = notify
        self._told: set[str] = set()

    def see(self, record: GameRecord) -> None:
        if not record.stopped or len(self._told) == _MOST_TOLD:
            return
        headline, *traceback = record.stop_report.splitlines()
        kind = "".join(traceback[:-1]) or headline.split(": ", 2)[-1]
        if kind not in self._told:
            self._told.add(kind)
            after = "Other games go on. `trekctl logs ID` shows why any of them stopped."
            for line in headline, *traceback, after:
                self._notify(line)
