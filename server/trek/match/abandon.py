"""Ends a running game whose rules no longer play as its log says, so that it holds nothing up."""

from collections.abc import Sequence

from trek.match.chain import Link, head, link, unchain
from trek.match.record import GameRecord, GameSecrets, Output
from trek.match.referee import BEFORE_PLAY, SeatTotals
from trek.match.replay import opening, public_events
from trek.v1.game_pb2 import ENDING_STOPPED, Result
from trek.v1.log_pb2 import Ended, LogEvent


def abandoned(links: Sequence[Link], secrets: GameSecrets, problem: str) -> GameRecord:
    """Its last event, made without the rules. Such a log cannot verify, ended or not."""
    log = unchain(links, LogEvent)
    started = opening(log)
    tallies = [SeatTotals(0) for _ in started.players]
    step = BEFORE_PLAY
    for logged in log:
        step += logged.HasField("resolved")
        for event in public_events(logged):
            if event.HasField("fault"):
                tallies[event.fault.seat].faults.append((step, event.fault.kind))
    faults = [len(tally.faults) for tally in tallies]
    result = Result(ranks=[1] * len(faults), faults=faults, ending=ENDING_STOPPED)
    ended = Ended(result=result, dice_seed=secrets.dice_seed, secret_steps=secrets.secret_steps)
    why = f"the rules of {started.game} could not play it again after a restart: {problem}\n"
    last = link(head(links), LogEvent(ended=ended))
    return GameRecord(
        started, len(links), [last], result, tallies, [Output(len(faults), step, why)]
    )
