"""Re-runs a log through the referee, and insists that it writes the same events again."""

from collections.abc import Iterator, Sequence

from trek.errors import InputError
from trek.games.plain import enum_name
from trek.match.chain import FORMAT, BadLog, Link, unchain
from trek.match.referee import LEAVING, Referee, Reply
from trek.match.setup import dice_commitment
from trek.v1.game_pb2 import FAULT_KIND_MISSING_REVEAL, FAULT_KIND_TIMEOUT, Event, FaultKind
from trek.v1.log_pb2 import LogEvent, Resolved, Started

_SILENT = (FAULT_KIND_TIMEOUT, FAULT_KIND_MISSING_REVEAL)


class Replayer:
    """Checks the chain and the first event at once, and the rest as `steps` is read.

    Raises BadLog. A running game replays as far as it has got, given its secret `dice_seed`.
    """

    def __init__(self, links: Sequence[Link], dice_seed: bytes | None = None) -> None:
        self._links = links
        self.log = unchain(links, LogEvent)
        started = opening(self.log)
        if dice_seed is None:
            dice_seed = self._revealed_seed(started)
        try:
            self.referee = Referee(started, dice_seed)
        except InputError as error:
            raise BadLog(0, str(error)) from None
        if self.referee.started != started:
            raise BadLog(0, "its opening is not what the rules make of the seeds")

    def steps(self) -> Iterator[Resolved]:
        """Each step as logged, while `referee` still stands before it."""
        referee = self.referee
        ended = False
        for seq, logged in enumerate(self.log[1:], 1):
            if ended:
                raise BadLog(seq, "it comes after the end of the game")
            kind = logged.WhichOneof("kind")
            if referee.result is not None:
                due, ended = "ended", True
            else:
                due = "sealed" if referee.sealed and referee.commitments is None else "resolved"
            if kind != due:
                raise BadLog(seq, f"it is a {kind!r} event where the rules call for {due!r}")
            if kind == "sealed":
                expected = referee.seal({c.seat: c.digest for c in logged.sealed.commitments[:]})
            elif kind == "resolved":
                yield (resolved := logged.resolved)
                expected = self._resolve(resolved)
            else:
                expected = referee.end()
            # Comparing bytes is quicker, but equal events need not be written alike.
            if expected.SerializeToString() != self._links[seq][0] and expected != logged:
                raise BadLog(seq, _difference(logged, expected))

    def finish(self) -> Referee:
        for _ in self.steps():
            pass
        return self.referee

    def _revealed_seed(self, started: Started) -> bytes:
        for seq in reversed(range(len(self.log))):
            if self.log[seq].HasField("ended"):
                seed = self.log[seq].ended.dice_seed
                if dice_commitment(started.game_id, seed) != started.dice_commitment:
                    raise BadLog(seq, "its dice seed does not match the commitment in event 0")
                return seed
        raise BadLog(len(self.log), "it is missing: the log is cut short before the game's end")

    def _resolve(self, resolved: Resolved) -> LogEvent:
        replies: dict[int, Reply] = {}
        left = {}
        # A slice, since protobuf ends a plain iteration with a costly IndexError.
        for answer in resolved.answers[:]:
            fault = answer.fault
            if fault not in LEAVING:
                action = None if fault in _SILENT else answer.action
                replies[answer.seat] = action, answer.salt, answer.think_us
            elif answer.seat < len(self.referee.tallies):
                left[answer.seat] = fault
        return self.referee.resolve(replies, left)


def opening(log: Sequence[LogEvent]) -> Started:
    if not log:
        raise BadLog(0, "it is missing: the log is empty")
    if not log[0].HasField("started"):
        raise BadLog(0, "it is not the start of a game")
    started = log[0].started
    if started.format > FORMAT:
        raise BadLog(0, f"it is in log format {started.format}, which needs a newer trekctl")
    absent = {fault.seat for fault in started.absent if fault.kind in LEAVING}
    if len(absent) < len(started.absent) or not absent <= set(range(len(started.players))):
        raise BadLog(0, "its list of absent seats is impossible")
    return started


def public_events(logged: LogEvent) -> Sequence[Event]:
    return logged.started.events or logged.resolved.events


def _difference(logged: LogEvent, expected: LogEvent) -> str:
    if logged.HasField("ended"):
        return "its result is not what the rules give"
    if logged.HasField("sealed"):
        return "its step or seats are not those that the rules ask"
    for given, judged in zip(logged.resolved.answers, expected.resolved.answers, strict=False):
        if given.seat == judged.seat and given.fault != judged.fault:
            was, due = (enum_name(FaultKind, answer.fault) or "sound" for answer in (given, judged))
            return (
                f"seat {given.seat}'s answer is logged as {was}, "
                f"but its commitment and the rules make it {due}"
            ).replace("_", " ")
    if logged.resolved.events != expected.resolved.events:
        return "its outcome is not what the rules make of the answers"
    return "its step or answers are not those that the rules ask"
