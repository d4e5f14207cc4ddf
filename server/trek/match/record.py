"""What a table hands to the log: a whole game, or in the arena the events of one step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trek.match.chain import Link
from trek.match.referee import SeatTotals
from trek.v1.game_pb2 import ENDING_STOPPED, Result
from trek.v1.log_pb2 import Resolved, Started

# A hosted seat's action and salt, kept so that its commitment can be opened after a restart.
Opening = tuple[str, bytes]


class Output(NamedTuple):
    """Part of a bot's debug log. `step` is the last that it was asked, or -1 before any.

    Why a game's rules failed is filed under the seat after the last, which is no entrant's.
    """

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
    # These three are secrets, stored only while the game runs.
    dice_seed: bytes = b""
    openings: dict[int, Opening] = field(default_factory=dict)
    # Of the step that the links resolve, if the game's actions are secret.
    secret_step: Resolved | None = None

    @property
    def stopped(self) -> bool:
        """Whether the rules failed, so that the game counts for nobody."""
        return self.result is not None and self.result.ending == ENDING_STOPPED

    @property
    def stop_report(self) -> str:
        """For the organiser, of a game that has just stopped."""
        why = "".join(each.text for each in self.outputs if each.seat == len(self.started.players))
        return f"game {self.started.game_id} stopped unrated: {why.rstrip()}"


class GameSecrets(NamedTuple):
    """What a running game needs besides its log, in order to go on."""

    dice_seed: bytes
    # Of its hosted seats, if a step is sealed.
    openings: Mapping[int, Opening] = {}
    secret_steps: Sequence[Resolved] = ()
