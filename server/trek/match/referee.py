"""Turns what the seats did into log events. It has no I/O and no clock, so a replay reuses it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trek.errors import RulesFailed
from trek.games.chance import Chance, derive
from trek.games.commitment import SALT_BYTES, digest
from trek.games.game import Rules, ranks_by
from trek.games.outside.limits import MAX_ACTION_BYTES, MAX_UNLISTED_BYTES
from trek.games.registry import game_of
from trek.match.chain import LATEST_FORMAT
from trek.match.setup import dice_commitment
from trek.v1.game_pb2 import (
    ENDING_FORFEITS,
    ENDING_STOPPED,
    FAULT_KIND_ABSENT,
    FAULT_KIND_CRASH,
    FAULT_KIND_FALSE_REVEAL,
    FAULT_KIND_ILLEGAL_ACTION,
    FAULT_KIND_MISSING_REVEAL,
    FAULT_KIND_TIMEOUT,
    FAULT_KIND_UNSPECIFIED,
    Event,
    Fault,
    FaultKind,
    Forfeit,
    Result,
    View,
)
from trek.v1.log_pb2 import LogEvent, Resolved, Started

# The faults that forfeit a seat at once.
LEAVING = (FAULT_KIND_CRASH, FAULT_KIND_ABSENT)
# The step of a fault that came before the first.
BEFORE_PLAY = -1

# What an asked seat did: its action or None, its salt, and the microseconds that it took.
Reply = tuple[str | None, bytes, int]


@dataclass(slots=True)
class SeatTotals:
    """One seat's account so far."""

    bank_us: int
    # So much of each answer's time is not charged.
    free_us: int = 0
    decisions: int = 0
    answers: int = 0
    think_us: int = 0
    longest_us: int = 0
    faults: list[tuple[int, FaultKind.ValueType]] = field(default_factory=list)
    # The fault that made it forfeit, if one did.
    forfeit: FaultKind.ValueType = FAULT_KIND_UNSPECIFIED
    # The size of its actions that the rules allowed without listing them.
    unlisted_bytes: int = 0


class Referee:
    """Until there is a `result`: `seal` if the step is `sealed`, then `resolve`. Then `end`."""

    # The seats that must decide this step, with their actions, and those of them still playing.
    legal: Mapping[int, Sequence[str]]
    asked: list[int]
    sealed: bool
    # Set once a sealed step is closed to commitments.
    commitments: dict[int, bytes] | None

    def __init__(self, setup: Started, dice_seed: bytes, rules: Rules[Any] | None = None) -> None:
        """Fills in `started` from `setup`: the format, the dice commitment, the opening events.

        `rules` stand in for the game's own, which must still take the seats and the options.
        """
        seats = len(setup.players)
        game = game_of(setup.game, setup.options)
        self.is_outside = setup.options.HasField("outside")
        self.secret_actions = setup.options.outside.secret_actions
        self.started = started = Started()
        started.CopyFrom(setup)
        started.format = LATEST_FORMAT if self.is_outside else 1
        started.game = game.name
        started.rules_version = setup.rules_version or game.version
        started.dice_commitment = dice_commitment(setup.game_id, dice_seed)

        self.game_id = setup.game_id
        self.dice_seed = dice_seed
        own = game.rules(setup.options, seats, started.rules_version)
        self.rules: Rules[Any] = rules or own
        bank_us, free_us = setup.clock.bank_ms * 1000, setup.clock.latency_ms * 1000
        remote = set(setup.remote_seats)
        self.tallies = [SeatTotals(bank_us, free_us * (seat in remote)) for seat in range(seats)]
        # Seat -> the step at which it forfeited.
        self.forfeited: dict[int, int] = {}
        # Every public event so far.
        self.events: list[Event] = []
        self.result: Result | None = None
        # Why an outside game's rules failed, if they did.
        self.failure: RulesFailed | None = None
        # With secret actions, the answers that the log holds back until its end.
        self.secret_steps: list[Resolved] = []
        self.move_us = setup.clock.move_ms * 1000
        self._dice = Chance(dice_seed)

        self.step = BEFORE_PLAY
        for absent in setup.absent:
            self._fault(absent.seat, absent.kind)
        self.state: Any = None
        try:
            self.state, opening = self.rules.start(Chance(setup.deal_seed), self._dice)
            self.events += opening
        except RulesFailed as failure:
            self.failure = failure
        del started.events[:]
        started.events.extend(self.events)
        started.view = self._public_view() if self.is_outside else ""
        self._next_step()

    def seal(self, digests: Mapping[int, bytes]) -> LogEvent:
        """Closes a sealed step to commitments."""
        self.commitments = {seat: digests[seat] for seat in self.asked if seat in digests}
        logged = LogEvent()
        sealed = logged.sealed
        sealed.step = self.step
        for seat, commitment in self.commitments.items():
            added = sealed.commitments.add()
            added.seat, added.digest = seat, commitment
        return logged

    def resolve(
        self, replies: Mapping[int, Reply], left: Mapping[int, FaultKind.ValueType]
    ) -> LogEvent:
        """Judges the asked seats' replies and plays the step. Seats that have `left` forfeit."""
        logged = LogEvent()
        resolved = logged.resolved
        resolved.step = self.step
        answers, first_event = resolved.answers, len(self.events)
        actions = {seat: legal[0] for seat, legal in self.legal.items()}
        seats = sorted({*self.asked, *left} - self.forfeited.keys()) if left else self.asked
        for seat in seats:
            if seat in left:
                action, salt, think_us, fault = None, b"", 0, left[seat]
            else:
                action, salt, think_us = replies.get(seat) or (None, b"", 0)
                fault = self._judge(seat, action, salt)
                self._charge(self.tallies[seat], think_us)
            answer = answers.add()
            answer.seat, answer.think_us = seat, think_us
            if action is not None and fault != FAULT_KIND_TIMEOUT:
                answer.action = action
                if self.sealed:
                    answer.salt = salt
            if fault or action is None:
                answer.fault = fault
                self._fault(seat, fault)
            else:
                actions[seat] = action
                self.tallies[seat].decisions += 1
        if self.failure is None:
            try:
                self.state, outcome = self.rules.apply(self.state, actions, self._dice)
                self.events += outcome
            except RulesFailed as failure:
                self.failure = failure
        add_event = resolved.events.add  # quicker than `extend`
        for event in self.events[first_event:]:
            add_event().CopyFrom(event)
        if self.is_outside:
            resolved.view = self._public_view()
            if self.secret_actions:
                self._withhold(resolved)
        self._next_step()
        return logged

    def end(self) -> LogEvent:
        logged = LogEvent()
        logged.ended.result.CopyFrom(self.result or Result())
        logged.ended.dice_seed = self.dice_seed
        logged.ended.secret_steps.extend(self.secret_steps)
        return logged

    def view(self, seat: int | None) -> View:
        """Rules that failed at the start have left nothing to see."""
        return View(json="{}") if self.state is None else self.rules.view(self.state, seat)

    def _public_view(self) -> str:
        return "" if self.failure else self.rules.view(self.state, None).json

    def _withhold(self, resolved: Resolved) -> None:
        """Leaves in each answer only a digest, salted from the dice seed against guessing."""
        self.secret_steps.append(secret := Resolved(step=self.step))
        for answer in resolved.answers[:]:
            secret.answers.add(seat=answer.seat, action=answer.action, salt=answer.salt)
            salt = derive(self.dice_seed, f"answer {self.step} {answer.seat}")
            answer.digest = digest(self.game_id, self.step, answer.seat, answer.action, salt)
            answer.action, answer.salt = "", b""

    def _judge(self, seat: int, action: str | None, salt: bytes) -> FaultKind.ValueType:
        if self.sealed:
            if not self.commitments or seat not in self.commitments:
                return FAULT_KIND_TIMEOUT
            if action is None:
                return FAULT_KIND_MISSING_REVEAL
            opened = digest(self.game_id, self.step, seat, action, salt)
            if len(salt) != SALT_BYTES or opened != self.commitments[seat]:
                return FAULT_KIND_FALSE_REVEAL
        elif action is None:
            return FAULT_KIND_TIMEOUT
        if action in self.legal[seat] or self._allows(seat, action):
            return FAULT_KIND_UNSPECIFIED
        return FAULT_KIND_ILLEGAL_ACTION

    def _allows(self, seat: int, action: str) -> bool:
        tally, size = self.tallies[seat], len(action.encode())
        if size > min(
            MAX_ACTION_BYTES, MAX_UNLISTED_BYTES // len(self.tallies) - tally.unlisted_bytes
        ):
            return False
        try:
            allowed = self.rules.allows(self.state, seat, action)
        except RulesFailed as failure:  # no fault of the seat's
            self.failure, allowed = failure, True
        tally.unlisted_bytes += size * allowed
        return allowed

    def _charge(self, tally: SeatTotals, think_us: int) -> None:
        tally.answers += 1
        tally.think_us += think_us
        if think_us > tally.longest_us:
            tally.longest_us = think_us
        if (overrun := think_us - tally.free_us - self.move_us) > 0:
            tally.bank_us = max(0, tally.bank_us - overrun)

    def _fault(self, seat: int, kind: FaultKind.ValueType) -> None:
        faults = self.tallies[seat].faults
        faults.append((self.step, kind))
        self.events.append(Event(fault=Fault(seat=seat, kind=kind)))
        if kind in LEAVING or len(faults) >= self.started.clock.max_faults:
            self.forfeited[seat] = self.step
            self.tallies[seat].forfeit = kind
            self.events.append(Event(forfeit=Forfeit(seat=seat, cause=kind)))

    def _next_step(self) -> None:
        self.step += 1
        self.legal = {} if self.failure else self.rules.legal(self.state)
        if not self.legal or len(self.tallies) - len(self.forfeited) <= 1:
            self.legal = {}
            self.result = self._result()
        self.asked = list(self.legal)
        if self.forfeited:
            self.asked = [seat for seat in self.asked if seat not in self.forfeited]
        self.sealed = len(self.asked) > 1
        self.commitments = None

    def _result(self) -> Result:
        faults = [len(tally.faults) for tally in self.tallies]
        if self.failure:
            return Result(ranks=[1] * len(faults), faults=faults, ending=ENDING_STOPPED)
        standing = self.rules.standing(self.state)
        merits = [
            (0, self.forfeited[seat]) if seat in self.forfeited else (1, -rank)
            for seat, rank in enumerate(standing.ranks)
        ]
        return Result(
            ranks=ranks_by(merits),
            scores=standing.scores,
            faults=faults,
            ending=standing.ending or ENDING_FORFEITS,
        )
