"""A finished game, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trek.api.logs import check_seat
from trek.errors import InputError
from trek.games.plain import plain, unwrapped
from trek.match.chain import Link, head
from trek.match.narration import Narrator
from trek.match.replay import Replayer
from trek.v1.game_pb2 import Result

Json = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """What one seat gave. With a `fault` it did not count, and the default action was played."""

    seat: int
    action: str
    salt: str
    think_us: int
    fault: str | None


@dataclass(frozen=True)
class Step:
    """`legal` and `view` are from before the answers, and `events` are what followed them."""

    legal: dict[int, list[str]]
    view: Json
    step: int
    answers: list[Answer]
    events: list[Json]


@dataclass(frozen=True)
class Replay:
    """A verified game. `events` are those before the first step, and `view` is the last one."""

    game_id: str
    game: str
    players: list[str]
    options: Json
    events: list[Json]
    steps: list[Step]
    view: Json
    ranks: list[int]
    scores: list[int]
    faults: list[int]
    ending: str | None
    head: str


def replay_of(links: Sequence[Link], seat: int | None, step: int | None) -> Replay:
    """With `seat`, the views and legal actions are that seat's. With `step`, it has only that."""
    replayer = Replayer(links)
    referee, started = replayer.referee, replayer.referee.started
    check_seat(seat, len(started.players))

    def view() -> Json:
        return plain(unwrapped(referee.rules.view(referee.state, seat)))

    steps = []
    for resolved in replayer.steps():
        legal = {each: list(referee.legal[each]) for each in referee.legal if seat in (None, each)}
        answers = [Answer(**plain(answer)) for answer in resolved.answers]
        steps.append(Step(legal, view(), resolved.step, answers, list(map(plain, resolved.events))))
    if step is not None and step not in range(len(steps)):
        had = f"steps 0 to {len(steps) - 1}" if steps else "no steps: nobody had to decide"
        raise InputError(f"--step {step}: this game has {had}")
    return Replay(
        started.game_id,
        started.game,
        [player.name for player in started.players],
        plain(unwrapped(started.options)),
        list(map(plain, started.events)),
        steps if step is None else [steps[step]],
        view(),
        **plain(referee.result or Result()),
        head=head(links).hex(),
    )


def replay_lines(
    links: Sequence[Link], replay: Replay, seat: int | None, step: int | None
) -> list[str]:
    """The same replay for a terminal."""
    log = Replayer(links).log
    narrator = Narrator(log[0].started, range(len(replay.players)) if seat is None else [seat])
    lines = []
    for logged in log:
        if logged.HasField("resolved") and logged.resolved.step == step:
            return [*narrator.title, *narrator.tell_in_full(logged.resolved, replay.steps[0].legal)]
        lines += narrator.tell(logged)
    return [*narrator.title, *lines, f"Verified. Receipt: {replay.head}"]
