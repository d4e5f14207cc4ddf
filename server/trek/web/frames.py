"""A game as the frames that a browser draws. They come from the rules; it only shows them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from trek.errors import InputError
from trek.games.game import Rules, Sentence
from trek.games.plain import enum_name, plain, unwrapped
from trek.games.registry import find_game
from trek.games.story import describe_ending, describe_fault
from trek.inputs.text import plural, printable
from trek.match.chain import BadLog, Link, head, unchain
from trek.match.replay import Replayer, opening
from trek.v1.game_pb2 import Event, FaultKind, Result
from trek.v1.log_pb2 import LogEvent, Sealed, Started

Json = dict[str, Any]


def finished_replay(links: Sequence[Link]) -> Json:
    """With every seat's secrets, legal actions and answers. Raises BadLog unless it verifies."""
    replayer = Replayer(links)
    referee = replayer.referee
    decisions = [
        [
            {
                "seat": answer.seat,
                "action": printable(answer.action),
                "think_us": answer.think_us,
                "fault": enum_name(FaultKind, answer.fault),
                "legal": list(referee.legal.get(answer.seat, ())),
            }
            for answer in resolved.answers
        ]
        for resolved in replayer.steps()
    ]
    if not replayer.log[-1].HasField("ended"):
        raise BadLog(len(links), "it is missing: the log is cut short before the game's end")
    frames = _FrameBuilder(referee.started, referee.rules, secrets=True).frames(replayer.log)
    ending = {"receipt": head(links).hex(), "decisions": decisions}
    return _replay(referee.started, links, frames) | ending


def running_replay(links: Sequence[Link], first: int = 0) -> Json:
    """What is public, from event `first` on. The dice are secret, so only hashes are checked."""
    log = unchain(links, LogEvent)
    started = opening(log)
    try:
        game = find_game(started.game)
        rules = game.rules(started.options, len(started.players), started.rules_version)
    except InputError as error:
        raise BadLog(0, str(error)) from None
    frames = _FrameBuilder(started, rules, secrets=False).frames(log, first)
    return _replay(started, links, frames) | {"receipt": None, "decisions": []}


def _replay(started: Started, links: Sequence[Link], frames: list[Json]) -> Json:
    return {
        "game_id": started.game_id,
        "game": started.game,
        "players": [printable(player.name) for player in started.players],
        "options": plain(unwrapped(started.options)),
        "events": len(links),
        "frames": frames,
    }


class _FrameBuilder:
    def __init__(self, started: Started, rules: Rules[Any], secrets: bool) -> None:
        self._game = find_game(started.game)
        self._spectator = rules.spectator()
        shown = range(len(started.players) if secrets and self._game.private_fields else 0)
        self._secrets = [self._secrets_of(seat) for seat in shown]
        self._heading = "The start"
        self._view: Json = {}

    def frames(self, log: Sequence[LogEvent], first: int = 0) -> list[Json]:
        frames = []
        for seq, logged in enumerate(log):
            try:
                frames += self._take(logged, wanted=seq >= first)
            except (LookupError, ValueError):
                raise BadLog(seq, "it tells of something that the rules do not allow") from None
        return frames

    def _take(self, logged: LogEvent, wanted: bool) -> list[Json]:
        match logged.WhichOneof("kind"):
            case "started":
                return self._opening(logged.started.events, wanted)
            case "resolved":
                return self._events(logged.resolved.events, logged.resolved.step, wanted)
            case "sealed":
                self._heading = self._spectator.heading(self._game.reveal) or self._heading
                return [self._sealed(logged.sealed)] if wanted else []
            case "ended" if wanted:
                return [self._ending(logged.ended.result)]
        return []

    def _opening(self, events: Sequence[Event], wanted: bool) -> list[Json]:
        # A seat can forfeit before the deal, when there is no position to draw yet.
        faults = list(takewhile(describe_fault, events))
        rest = events[len(faults) :]
        return self._events([*rest[:1], *faults, *rest[1:]], None, wanted)

    def _events(self, events: Sequence[Event], step: int | None, wanted: bool) -> list[Json]:
        frames: list[Json] = []
        for event in events:
            self._spectator.see(event)
            self._heading = self._spectator.heading(event) or self._heading
            actor = getattr(getattr(event, event.WhichOneof("kind") or "", None), "seat", None)
            self._secrets = [
                self._secrets_of(seat) if actor in (None, seat) else known
                for seat, known in enumerate(self._secrets)
            ]
            if not wanted:
                continue
            fault = describe_fault(event)
            sentences = [fault] if fault else self._spectator.describe(event)
            # The first position is shown even if there is nothing to say of it.
            if sentences or (step is None and not frames):
                frames.append(self._frame(step, plain(event), *sentences))
        return frames

    def _sealed(self, sealed: Sealed) -> Json:
        seats = [commitment.seat for commitment in sealed.commitments]
        line = f"{plural(len(seats), 'choice')} sealed."
        return self._frame(sealed.step, {"sealed": {"seats": seats}}, Sentence(line))

    def _ending(self, result: Result) -> Json:
        frame = self._frame(None, {"ended": {}}, Sentence(f"Game over: {describe_ending(result)}."))
        return frame | {"heading": "Result", "ranks": result.ranks[:], "scores": result.scores[:]}

    def _frame(self, step: int | None, event: Json, *sentences: Sentence) -> Json:
        view, standing = plain(unwrapped(self._spectator.view(None))), self._spectator.standing()
        changes, self._view = _changes(self._view, view), view
        return {
            "step": step,
            "heading": self._heading,
            "event": event,
            "lines": [list(sentence.parts) for sentence in sentences],
            "changes": changes,
            "secrets": self._secrets,
            "ranks": list(standing.ranks),
            "scores": list(standing.scores),
        }

    def _secrets_of(self, seat: int) -> Json:
        view = unwrapped(self._spectator.view(seat))
        return {field: getattr(view, field)[:] for field in self._game.private_fields}


def _changes(old: Json, new: Json) -> Json:
    """The fields that differ, with None for one that is gone. `a.3` is item 3 of the list `a`."""
    changes: Json = dict.fromkeys(old.keys() - new.keys())
    for field, value in new.items():
        was = old.get(field)
        if value == was:
            continue
        if isinstance(was, list) and len(was) == len(value) and isinstance(value[0], dict):
            pairs = enumerate(zip(was, value, strict=True))
            changes |= {f"{field}.{at}": item for at, (before, item) in pairs if item != before}
        else:
            changes[field] = value
    return changes
