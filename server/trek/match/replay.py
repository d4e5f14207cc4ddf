"""Re-runs a log through the referee, and insists that it writes the same events again."""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from trek.errors import InputError, RulesCannotRun, RulesFailed
from trek.games.plain import enum_name
from trek.games.registry import MissingRules
from trek.match.chain import LATEST_FORMAT, BadLog, Link, NewerFormat, unchain
from trek.match.record import GameSecrets
from trek.match.referee import LEAVING, Referee, Reply
from trek.match.setup import dice_commitment
from trek.v1.game_pb2 import FAULT_KIND_MISSING_REVEAL, FAULT_KIND_TIMEOUT, Answer, Event, FaultKind
from trek.v1.log_pb2 import LogEvent, Resolved, Started

_SILENT = (FAULT_KIND_TIMEOUT, FAULT_KIND_MISSING_REVEAL)
_CUT_SHORT = "it is missing: the log is cut short before the game's end"


class Replayer:
    """Checks the chain and the first event at once, and the rest as `steps` is read.

    Raises BadLog or MissingRules. A running game replays as far as it has got, given `secrets`.
    """

    def __init__(self, links: Sequence[Link], secrets: GameSecrets | None = None) -> None:
        self._links = links
        self.log = unchain(links, LogEvent)
        started = opening(self.log)
        secrets = secrets or self._revealed(started)
        self._secret_steps = secrets.secret_steps
        stopped = started.options.HasField("outside") and not started.view
        try:
            self.referee = Referee(started, secrets.dice_seed, _FailedRules() if stopped else None)
        except MissingRules:
            raise
        except InputError as error:
            _require_runnable(started.game, error.__cause__)
            raise BadLog(0, str(error)) from None
        if self.referee.started != started:
            raise self._bad(0, "its opening is not what the rules make of the seeds")

    def steps(self) -> Iterator[Resolved]:
        """Each step, with any secret actions put back, while `referee` still stands before it."""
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
                yield (resolved := opened(logged.resolved, self._secret_steps))
                expected = self._resolve(resolved)
            else:
                expected = referee.end()
            # Comparing bytes is quicker, but equal events need not be written alike.
            if expected.SerializeToString() != self._links[seq][0] and expected != logged:
                raise self._bad(seq, _difference(logged, expected))

    def finish(self) -> Referee:
        for _ in self.steps():
            pass
        return self.referee

    def _bad(self, seq: int, problem: str) -> BadLog:
        _require_runnable(self.referee.started.game, self.referee.failure)
        if (failure := self.referee.failure) and not isinstance(failure, _LoggedFailure):
            problem = f"the rules fail on it here: {str(failure).splitlines()[0]}"
        if self.referee.is_outside:
            problem += " (if they do not pass `trekctl check-game`, the log may be honest)"
        return BadLog(seq, problem)

    def _revealed(self, started: Started) -> GameSecrets:
        for seq in reversed(range(len(self.log))):
            if self.log[seq].HasField("ended"):
                seed = self.log[seq].ended.dice_seed
                if dice_commitment(started.game_id, seed) != started.dice_commitment:
                    raise BadLog(seq, "its dice seed does not match the commitment in event 0")
                return GameSecrets(seed, secret_steps=self.log[seq].ended.secret_steps)
        raise BadLog(len(self.log), _CUT_SHORT)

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
        referee, rules = self.referee, self.referee.rules
        if referee.is_outside and not resolved.view:
            referee.rules = _FailedRules(resolved.answers)
        logged = referee.resolve(replies, left)
        referee.rules = rules
        return logged


class _FailedRules:
    """For a step at which the log says that the rules failed. They may hang, so it is believed."""

    def __init__(self, answers: Sequence[Answer] = ()) -> None:
        self._allowed = {answer.seat for answer in answers if not answer.fault}

    def allows(self, state: object, seat: int, action: str) -> bool:
        return seat in self._allowed

    def start(self, *arguments: Any, **named: Any) -> NoReturn:
        raise _LoggedFailure

    legal = apply = view = write_view = plain_view = standing = start


class _LoggedFailure(RulesFailed):
    pass


def _require_runnable(game: str, failure: BaseException | None) -> None:
    if isinstance(failure, RulesCannotRun):
        said = str(failure).splitlines()[0]
        raise MissingRules(f"the rules of {game} cannot run on this machine: {said}") from None


def opening(log: Sequence[LogEvent]) -> Started:
    if not log:
        raise BadLog(0, "it is missing: the log is empty")
    if not log[0].HasField("started"):
        raise BadLog(0, "it is not the start of a game")
    started = log[0].started
    if started.format > LATEST_FORMAT:
        raise NewerFormat(started.format)
    absent = {fault.seat for fault in started.absent if fault.kind in LEAVING}
    if len(absent) < len(started.absent) or not absent <= set(range(len(started.players))):
        raise BadLog(0, "its list of absent seats is impossible")
    return started


def check_shape(log: Sequence[LogEvent], finished: bool) -> None:
    """For a log that is shown without its rules: every seat that it names must be there."""
    seats = len(opening(log).players)
    if finished and not log[-1].HasField("ended"):
        raise BadLog(len(log), _CUT_SHORT)
    for seq, logged in enumerate(log):
        named = [each.seat for each in logged.resolved.answers]
        named += [each.seat for each in logged.sealed.commitments]
        named += [max(each.fault.seat, each.forfeit.seat) for each in public_events(logged)]
        result = logged.ended.result
        sizes = {len(result.ranks), len(result.faults), len(result.scores) or seats}
        if max(named, default=0) >= seats or (logged.HasField("ended") and sizes != {seats}):
            raise BadLog(seq, "its seats are not those of the game")


def opened(
    resolved: Resolved, secret_steps: Sequence[Resolved], seat: int | None = None
) -> Resolved:
    """The step as it would be logged if its actions, or just that seat's, were not secret."""
    if resolved.step >= len(secret_steps):
        return resolved
    step = Resolved()
    step.CopyFrom(resolved)
    for answer, secret in zip(step.answers, secret_steps[step.step].answers, strict=False):
        if seat in (None, answer.seat):
            answer.action, answer.salt, answer.digest = secret.action, secret.salt, b""
    return step


def opened_log(log: Sequence[LogEvent], seat: int | None = None) -> list[LogEvent]:
    """With any secret actions put back, if the game has ended. Nothing is checked."""
    secret_steps = log[-1].ended.secret_steps if log else ()
    return [
        LogEvent(resolved=opened(each.resolved, secret_steps, seat))
        if secret_steps and each.HasField("resolved")
        else each
        for each in log
    ]


def public_events(logged: LogEvent) -> Sequence[Event]:
    return logged.started.events or logged.resolved.events


def _difference(logged: LogEvent, expected: LogEvent) -> str:
    if logged.HasField("ended"):
        if logged.ended.result == expected.ended.result:
            return "its secret actions are not those of the steps"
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
    if (logged.resolved.events, logged.resolved.view) != (
        expected.resolved.events,
        expected.resolved.view,
    ):
        return "its outcome is not what the rules make of the answers"
    return "its step or answers are not those that the rules ask"
