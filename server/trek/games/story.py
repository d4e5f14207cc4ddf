"""Tells any game in plain lines, from its public events."""

from collections.abc import Sequence
from typing import Any

from trek.games.game import Rules, Sentence, Spectator
from trek.games.plain import enum_name
from trek.games.terminal import label, wrapped
from trek.v1 import game_pb2
from trek.v1.game_pb2 import Event, FaultKind, Result

_FAULTS = {
    game_pb2.FAULT_KIND_TIMEOUT: "timeout: no answer in time",
    game_pb2.FAULT_KIND_ILLEGAL_ACTION: "illegal action",
    game_pb2.FAULT_KIND_MISSING_REVEAL: "missing reveal",
    game_pb2.FAULT_KIND_FALSE_REVEAL: "false reveal: it does not match the commitment",
    game_pb2.FAULT_KIND_CRASH: "crash",
    game_pb2.FAULT_KIND_ABSENT: "absent",
}
_ENDINGS = {
    game_pb2.ENDING_GOAL: "the goal was reached",
    game_pb2.ENDING_LIMIT: "the limit on its length was reached",
    game_pb2.ENDING_ALL_OUT: "all are out",
    game_pb2.ENDING_FORFEITS: "ended early by forfeit",
}


class Story:
    """Passages of play, each under a heading and closed by a drawing of the position."""

    def __init__(self, rules: Rules[Any], names: Sequence[str], shown: Sequence[int] = ()) -> None:
        self._names = names
        self._shown = shown
        self._spectator = rules.spectator()
        # One event behind, since a passage is known to be over only when the next begins.
        self._behind = rules.spectator()
        self._begun = False

    def tell(self, event: Event, drawings: bool = True) -> list[str]:
        self._spectator.see(event)
        lines = []
        if heading := self._spectator.heading(event):
            lines += [*self.draw(), "", heading] if self._begun and drawings else [heading]
            self._begun = True
        self._behind.see(event)
        fault = describe_fault(event)
        told = [f"! {_spelt(fault, self._names)}"] if fault else []
        told += event_lines(self._spectator, event, self._names)
        return lines + [f"  {line}" for line in told]

    def draw(self) -> list[str]:
        return [f"  {line}".rstrip() for line in self._behind.draw(self._names, self._shown)]


def event_lines(spectator: Spectator[Any], event: Event, names: Sequence[str]) -> list[str]:
    """The event that `spectator` has just seen, fitted to a terminal."""
    labels = [label(seat, names) for seat in range(len(names))]
    texts = ("  " * each.detail + _spelt(each, labels) for each in spectator.describe(event))
    return [*(line for text in texts for line in wrapped(text)), *spectator.legend(event)]


def _spelt(sentence: Sentence, names: Sequence[str]) -> str:
    return "".join(part if isinstance(part, str) else names[part] for part in sentence.parts)


def describe_fault(event: Event) -> Sentence | None:
    """A fault or a forfeit in words; None for any other event."""
    if event.HasField("fault"):
        return Sentence(event.fault.seat, f" faults ({_FAULTS.get(event.fault.kind, 'unknown')})")
    if event.HasField("forfeit"):
        cause = fault_name(event.forfeit.cause)
        return Sentence(event.forfeit.seat, f" forfeits ({cause}) and plays on by default moves")
    return None


def fault_name(kind: FaultKind.ValueType) -> str:
    return (enum_name(FaultKind, kind) or "unknown").replace("_", " ")


def describe_ending(result: Result) -> str:
    return _ENDINGS.get(result.ending, "ended")


def describe_result(result: Result, names: Sequence[str]) -> list[str]:
    lines = [f"Result: {describe_ending(result)}"]
    for seat in sorted(range(len(names)), key=lambda seat: result.ranks[seat]):
        facts = [f"seat {seat}"]
        if result.scores:
            facts.append(f"score {result.scores[seat]}")
        if result.faults[seat]:
            facts.append(f"faults {result.faults[seat]}")
        lines.append(f"  {result.ranks[seat]}. {names[seat]} ({', '.join(facts)})")
    return lines
