"""The games that `trekctl check` plays: each leads a bot into one of the odd corners."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Literal

from trek.games.chance import derive
from trek.games.commitment import SALT_BYTES, digest
from trek.games.registry import find_game
from trek.match.chain import Link, head, link
from trek.match.referee import Referee
from trek.table.seat import AnswerSink, Bot, Seat
from trek.v1.game_pb2 import Clock, Player
from trek.v1.log_pb2 import LogEvent, Started
from trek.v1.play_pb2 import GameEnd, GameStart, Turn

Conduct = Literal["sound", "illegal", "crash"]

_ATTEMPTS = 1000
_ODD_NAMES = ("Zoë Ångström", "獅子 🦁", 'say "id", {x}', "back\\slash", "אריה")


def _is_asked(referee: Referee, seat: int) -> bool:
    return seat in referee.asked


def _is_asked_direction(referee: Referee, seat: int) -> bool:
    return "backward" in referee.legal.get(seat, ())


def _ends_unasked(referee: Referee, seat: int) -> bool:
    return referee.result is not None and referee.step == 0


@dataclass(frozen=True)
class Scenario:
    title: str
    game: str
    # The bot's seat is the one with None.
    table: Sequence[Conduct | None]
    options: Mapping[str, object] = field(default_factory=dict)
    # The game is played for the bot until this holds, as if it came back after a lost connection.
    begins: Callable[[Referee, int], bool] = _is_asked
    odd_names: bool = False
    # Whether it is also sent what a later version of the protocol might add.
    novelties: bool = False

    @property
    def seat(self) -> int:
        return self.table.index(None)


SCENARIOS = (
    Scenario("Tricky Trek, 2 seats", "tricky-trek", (None, "sound"), {"max_rounds": 20}),
    Scenario("Echo-Tango, 2 seats", "echo-tango", ("sound", None)),
    Scenario(
        "one animal left, and a choice of direction",
        "tricky-trek",
        ("sound", None, "sound"),
        {"max_rounds": 10},
        begins=_is_asked_direction,
    ),
    Scenario(
        "Tricky Trek, 5 seats, survivors removed",
        "tricky-trek",
        ("sound", "sound", "sound", "sound", None),
        {"max_rounds": 8, "remove_survivors": True},
    ),
    Scenario("Echo-Tango, 6 seats", "echo-tango", ("sound",) * 5 + (None,)),
    Scenario(
        "a game with no decision", "echo-tango", (None, "sound"), {"max_turns": 2}, _ends_unasked
    ),
    Scenario(
        "rivals that fault and forfeit",
        "tricky-trek",
        ("illegal", "crash", None, "sound"),
        {"max_rounds": 6},
    ),
    Scenario(
        "names with quotes and other scripts",
        "tricky-trek",
        ("sound", "sound", "sound", None, "sound"),
        {"max_rounds": 2},
        odd_names=True,
    ),
    Scenario(
        "types and fields that it does not know",
        "tricky-trek",
        (None, "sound"),
        {"max_rounds": 3},
        novelties=True,
    ),
)


def stage(
    scenario: Scenario, player: Player, clock: Clock
) -> tuple[list[Link], bytes, list[Player]]:
    """The log up to where the bot takes over, the dice seed and the players. Always the same."""
    players = [
        Player(name=_ODD_NAMES[seat] if scenario.odd_names else f"rival-{seat}")
        if rival
        else player
        for seat, rival in enumerate(scenario.table)
    ]
    options = find_game(scenario.game).read_options(scenario.options, Path())
    for attempt in range(_ATTEMPTS):
        seed = derive(scenario.title.encode(), f"attempt {attempt}")
        setup = Started(
            game_id=f"check{seed.hex()[:7]}",
            game=scenario.game,
            options=options,
            clock=clock,
            players=players,
            deal_seed=derive(seed, "deal"),
        )
        if links := _play_up_to(scenario, Referee(setup, seed), Random(attempt)):
            return links, seed, players
    raise AssertionError(f"no game reaches {scenario.title}")


def _play_up_to(scenario: Scenario, referee: Referee, random: Random) -> list[Link]:
    links = [link(head([]), LogEvent(started=referee.started))]
    while not scenario.begins(referee, scenario.seat):
        if referee.result is not None:
            return []
        salt = random.randbytes(SALT_BYTES)
        actions = {seat: random.choice(referee.legal[seat]) for seat in referee.asked}
        if referee.sealed:
            digests = {
                seat: digest(referee.game_id, referee.step, seat, action, salt)
                for seat, action in actions.items()
            }
            links.append(link(head(links), referee.seal(digests)))
        replies = {seat: (action, salt, 0) for seat, action in actions.items()}
        links.append(link(head(links), referee.resolve(replies, {})))
    return links


class Rival(Bot):
    timed = False

    def __init__(self, player: Player, conduct: Conduct) -> None:
        super().__init__(player)
        self._conduct = conduct

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        return _RivalSeat(self._conduct, Random(start.bot_seed), sink)


@dataclass
class _RivalSeat(Seat):
    conduct: Conduct
    random: Random
    sink: AnswerSink

    def turn(self, turn: Turn) -> None:
        if self.conduct == "crash":
            self.sink.crashed("on purpose")
        else:
            action = self.random.choice(turn.legal) if self.conduct == "sound" else "elephant"
            self.sink.choose(turn.step, action)

    def end(self, end: GameEnd | None) -> None:
        pass
