"""What fills a seat. A table talks to a `Seat`, and the seat answers at its `AnswerSink`."""

from abc import ABC, abstractmethod
from typing import Protocol

from trek.errors import InputError, TrekError
from trek.games.outside.limits import MAX_ACTION_BYTES
from trek.inputs.text import printable, quoted
from trek.match.messages import Question
from trek.v1.game_pb2 import FAULT_KIND_ABSENT, FAULT_KIND_CRASH, FaultKind, Options, Player
from trek.v1.play_pb2 import Commitments, GameEnd, GameStart, RefusalKind, Reveals, Turn

PROTOCOL = 1
# In the games that come with trekctl.
MAX_ACTION_LENGTH = 100
TOO_OLD = (
    "its SDK or `trekctl connect` is from before outside games; update it, or set `outside_games` "
    "in its hello"
)


def bounded_action(action: str, outside: bool) -> str:
    """An action as it can be logged. One that is cut short is still too long to be legal."""
    if outside:
        return action[: MAX_ACTION_BYTES + 1].encode(errors="replace").decode()
    return printable(action[:MAX_ACTION_LENGTH])[:MAX_ACTION_LENGTH]


class BrokenBot(InputError):
    """A bot cannot take a seat. The message names it, says why and holds its last output."""


class SlowToStart(BrokenBot):
    """It ran, but did not answer hello in time."""


class Unrunnable(BrokenBot):
    """Its command is not there. If it was when the run began, the machine is at fault."""


class MissingToolchain(Unrunnable):
    """The machine lacks the bot's language. No game is forfeited for that."""


class HostFault(TrekError):
    """A bot cannot take its seat, through no fault of its own. The game must wait."""

    def __init__(self, message: str, bot: "Bot") -> None:
        super().__init__(message)
        self.bot = bot


class Refused(Exception):
    """An answer was not taken. That alone is no fault."""

    def __init__(self, kind: RefusalKind.ValueType, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class AnswerSink(Protocol):
    """Where one seat hands in what its bot does. Call it on the event loop only."""

    def choose(self, step: int, action: str) -> None:
        """An action that the host seals and reveals if need be. Never raises.

        Hand in late answers too: they do not count, but they show that the bot is free again.
        """

    def act(self, step: int, action: str) -> None:
        """From a bot that seals its own moves, as are the next two. All three raise Refused."""

    def commit(self, step: int, digest: bytes) -> None: ...

    def reveal(self, step: int, action: str, salt: bytes) -> None: ...

    def repeat(self) -> None:
        """After a reconnect: asks again for whatever the seat owes, with all events so far."""

    def output(self, text: str) -> None:
        """Adds to the bot's debug log for the step that it was last asked. The sink caps it."""

    def crashed(self, reason: str) -> None:
        """The bot can answer no more, so the seat forfeits."""


class Seat(ABC):
    """One bot in one game. Only a function's seat blocks or raises; `turn` may answer at once."""

    def ask(self, question: Question) -> None:
        """A seat that answers at once may spare itself the whole message."""
        self.turn(question.message())

    @abstractmethod
    def turn(self, turn: Turn) -> None: ...

    def commitments(self, commitments: Commitments) -> None:  # noqa: B027
        """Only for a seat that answered with `AnswerSink.commit`, as is `reveals`."""

    def reveals(self, reveals: Reveals) -> None:  # noqa: B027
        pass

    def end(self, end: GameEnd | None) -> None:  # noqa: B027
        """The seat is given up; with None, because the game was broken off."""


class Bot(ABC):
    """A player that can be seated, game after game."""

    # Games that it takes at once. Valid after `ready`.
    capacity = 1
    # Whether it can run out of time. People and house bots cannot.
    timed = True
    # Whether it gets the clock's `latency_ms`.
    remote = False
    # Whether it can be seated in an outside game. Valid after `ready`.
    outside_games = True
    # The fault of its seat when `ready` fails.
    absence: FaultKind.ValueType = FAULT_KIND_CRASH

    def __init__(self, player: Player) -> None:
        self.player = player

    async def ready(self) -> None:  # noqa: B027
        """Awaited before every game: starts or restarts the bot as needed. Raises BrokenBot.

        A bot with room for several games must bear several calls at once.
        """

    async def ready_for(self, options: Options) -> None:
        await self.ready()
        if not self.can_play(options):
            raise BrokenBot(f"bot {quoted(self.player.name)} cannot play this game: {TOO_OLD}")

    def can_play(self, options: Options) -> bool:
        return self.outside_games or not options.HasField("outside")

    def is_reused(self) -> bool:
        """Whether its process has finished a game, and so may be about to exit."""
        return False

    @abstractmethod
    def sit(self, start: GameStart, sink: AnswerSink) -> Seat: ...

    async def close(self) -> None:  # noqa: B027
        """Ends its processes. A later `ready` starts them anew."""


class Absentee(Bot):
    """Stands in for a bot that is known not to play, and forfeits at once."""

    def __init__(
        self,
        player: Player,
        why: str = "the bot was not at the table",
        absence: FaultKind.ValueType = FAULT_KIND_ABSENT,
    ) -> None:
        super().__init__(player)
        self.absence = absence
        self._why = why

    async def ready(self) -> None:
        raise BrokenBot(self._why)

    def sit(self, start: GameStart, sink: AnswerSink) -> Seat:
        raise AssertionError("a bot that is never ready is never seated")
