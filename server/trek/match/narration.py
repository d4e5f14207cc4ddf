"""Tells a game in lines for a terminal, from the events of its log."""

from collections.abc import Iterator, Mapping, Sequence

from trek.games.registry import find_game
from trek.games.story import Story, describe_result
from trek.inputs.text import quoted
from trek.match.replay import public_events
from trek.v1.log_pb2 import LogEvent, Resolved, Started


class Narrator:
    """It must be told every event, in order. Drawings hold the secrets of the `shown` seats."""

    def __init__(self, started: Started, shown: Sequence[int] = ()) -> None:
        game, names = find_game(started.game), [player.name for player in started.players]
        rules = game.rules(started.options, len(names), started.rules_version)
        self._story, self._names = Story(rules, names, shown), names
        seats = ", ".join(f"{seat} {name}" for seat, name in enumerate(names))
        self.title = [f"{game.title}, game {started.game_id}", f"Seats: {seats}", ""]

    def tell(self, logged: LogEvent) -> list[str]:
        lines = []
        for event in public_events(logged):
            lines += self._story.tell(event)
            if event.HasField("fault") and logged.HasField("resolved"):
                given = [a.action for a in logged.resolved.answers if a.seat == event.fault.seat]
                lines[-1] += f" at step {logged.resolved.step}"
                lines[-1] += f": it gave {quoted(given[0])}" if any(given) else ""
        if logged.HasField("ended"):
            lines += [*self._story.draw(), "", *describe_result(logged.ended.result, self._names)]
        return lines

    def tell_in_full(self, step: Resolved, legal: Mapping[int, Sequence[str]]) -> Iterator[str]:
        yield from (f"Before step {step.step}", *self._story.draw(), "")
        for answer in step.answers:
            given = f"gave {quoted(answer.action)}" if answer.action else "gave nothing"
            yield f"  {self._names[answer.seat]} {given} after {answer.think_us / 1000:.1f} ms"
            if answer.seat in legal:
                yield f"    legal: {' '.join(legal[answer.seat])}"
        yield from ("", "What followed")
        for event in step.events:
            yield from self._story.tell(event, drawings=False)
        yield from self._story.draw()
