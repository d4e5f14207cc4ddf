"""What a table hands to the log: a whole game, or in the arena the events of one step."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trek.match.chain import Link
from trek.match.referee import SeatTotals
from trek.v1.game_pb2 import Result
from trek.v1.log_pb2 import Started

# A hosted seat's action and salt, kept so that its commitment can be opened after a restart.
Opening = tuple[str, bytes]


class Output(NamedTuple):
    """Part of a bot's debug log. `step` is the last that it was asked, or -1 before any."""

    seat: int
    step: int
    text: str


@dataclass(slots=True)
class GameRecord:
    started: Started
    # The sequence number of the first link.
    first: int
    links: list[Link]
    # These three are set when the links end the game.
    result: Result | None = None
    tallies: list[SeatTotals] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    # These two are secrets, stored only while the game runs.
    dice_seed: bytes = b""
    openings: dict[int, Opening] = field(default_factory=dict)
