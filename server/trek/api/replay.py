"""A finished game, step by step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from trek.api.arguments import checked
from trek.api.backend import Db
from trek.api.game_log import check_seat
from trek.api.games import GameResult, log_of
from trek.errors import InputError
from trek.games.plain import plain, unwrapped
from trek.inputs.text import plural, printable
from trek.match.chain import Link, head, unchain
from trek.match.narration import Narrator
from trek.match.replay import Replayer
from trek.v1.game_pb2 import Result
from trek.v1.log_pb2 import LogEvent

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

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __repr__(self) -> str:
        return f"<Replay of {self.game} {self.game_id}: {plural(len(self.steps), 'step')}>"

    def __str__(self) -> str:
        """What `trekctl replay` prints."""
        return "\n".join(map(printable, _lines(self, *vars(self)["_made_from"])))

    def _repr_html_(self) -> str:
        from trek.api.notebook import viewer_html

        return viewer_html(*vars(self)["_made_from"])


@checked
def replay(
    id_or_file: str | PathLike[str] | GameResult,
    *,
    db: Db | None = None,
    seat: int | None = None,
    step: int | None = None,
) -> Replay:
    """Runs a finished game again from its log. Raises TrekError if the log does not verify.

    The game is a result, an exported file, or in `db` an id, a prefix of one or `last`. With
    `seat`, views and legal actions are that seat's. With `step`, `steps` holds only that one.
    """
    with log_of(id_or_file, db) as links:
        replayed = _replayed(links, seat, step)
    # Not a field, so that the fields are just those of the JSON.
    object.__setattr__(replayed, "_made_from", (links, seat, step))
    return replayed


def _replayed(links: Sequence[Link], seat: int | None, step: int | None) -> Replay:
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


def _lines(replay: Replay, links: Sequence[Link], seat: int | None, step: int | None) -> list[str]:
    log = unchain(links, LogEvent)
    narrator = Narrator(log[0].started, range(len(replay.players)) if seat is None else [seat])
    lines = []
    for logged in log:
        if logged.HasField("resolved") and logged.resolved.step == step:
            return [*narrator.title, *narrator.tell_in_full(logged.resolved, replay.steps[0].legal)]
        lines += narrator.tell(logged)
    return [*narrator.title, *lines, f"Verified. Receipt: {replay.head}"]
