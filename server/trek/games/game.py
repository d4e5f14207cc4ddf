"""What the rest of trekctl needs of a game. Rules are pure: no I/O, clock or hidden randomness."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from trek.errors import InputError
from trek.games.chance import Dice
from trek.games.changes import Changes
from trek.games.plain import plain_unwrapped
from trek.games.tensors import Simulator, Tensors
from trek.v1.game_pb2 import Ending, Event, Options, View

S = TypeVar("S")
S_co = TypeVar("S_co", covariant=True)

HOUSE_BOTS = ("random", "greedy", "search")
# That of `builtin:search` when its spec gives none.
FULL_BUDGET = 6000


class Standing(NamedTuple):
    """How the seats stand, by seat. `ending` is unspecified while the game goes on."""

    ranks: Sequence[int]
    scores: Sequence[int]
    ending: Ending.ValueType


class Sentence:
    """Text, with a number wherever it mentions a seat. A `detail` adds to the sentence before."""

    def __init__(self, *parts: str | int, detail: bool = False) -> None:
        self.parts, self.detail = parts, detail


class ScorePart(NamedTuple):
    """So many of a thing, each worth so many points."""

    name: str
    number: int
    each: int


class Outcome(NamedTuple):
    """Why the seats stand as they do, for someone who does not know the game."""

    # How the game ended by its own rules, if it has.
    sentences: Sequence[Sentence] = ()
    # By seat: the same parts for each, which add up to its score.
    parts: Sequence[Sequence[ScorePart]] = ()
    # By seat: a few words, such as how far it got.
    notes: Sequence[str] = ()


class Spectator(Protocol[S_co]):
    """Follows a game from its public events alone, as a seat or an onlooker can."""

    def see(self, event: Event) -> None:
        """Takes in the next event. Kinds that are not the game's own are skipped."""

    def view(self, seat: int | None) -> View:
        """The position after the events seen: a seat's view, or the public one."""

    def changes(self) -> Changes:
        """What is new in the public view since the last call; at the first, all of it."""

    def secrets(self, seat: int) -> dict[str, Any]:
        """The fields in which a seat's view differs from the public one, as plain JSON."""

    def standing(self) -> Standing: ...

    def outcome(self) -> Outcome: ...

    def state(self, dice: Dice) -> S_co:
        """A state to search from, when a decision is due. `dice` fill in what nobody has seen."""

    def heading(self, event: Event) -> str | None:
        """A title such as "Round 3", if the event just seen begins a new passage of play."""

    def describe(self, event: Event) -> list[Sentence]:
        """The event just seen; nothing if it is not worth telling."""

    def legend(self, event: Event) -> Sequence[str]:
        """How to read what `draw` gives, if the event just seen is the place to say so."""

    def draw(self, names: Sequence[str], shown: Sequence[int]) -> list[str]:
        """The position in lines of plain text, with the secrets of the `shown` seats."""


class Rules(Protocol[S]):
    """One game's rules with its options and number of seats fixed.

    States are immutable. The events and legal lists returned may be shared: do not change them.
    """

    def start(self, deal: Dice, dice: Dice) -> tuple[S, list[Event]]:
        """Sets up and plays until someone must decide, or the game is over."""

    def legal(self, state: S) -> Mapping[int, Sequence[str]]:
        """The seats that must decide, in order, each with its default action first.

        It is empty when the game is over.
        """

    def allows(self, state: S, seat: int, action: str) -> bool:
        """Whether a seat may play an action that `legal` does not list."""

    def apply(self, state: S, actions: Mapping[int, str], dice: Dice) -> tuple[S, list[Event]]:
        """Plays one action for each asked seat, and on until someone must decide again."""

    def view(self, state: S, seat: int | None) -> View:
        """What a seat may see, or with None what anyone may. No other state gets out.

        The next two are quicker forms of it, which tests/games/test_conformance.py holds equal.
        """

    def write_view(self, state: S, seat: int | None, into: View) -> None:
        """The same in its place in another message, for rules that can spare the copy."""
        into.CopyFrom(self.view(state, seat))

    def plain_view(self, state: S, seat: int | None) -> dict[str, Any]:
        """The same as JSON values, for rules that can spare the message."""
        return plain_unwrapped(self.view(state, seat))

    def standing(self, state: S) -> Standing:
        """The result if the game stopped here."""


class SearchRules(Rules[S], Protocol[S]):
    """Their `apply` raises ValueError if an action is missing or not legal."""

    def knowable(self, state: S) -> Hashable:
        """The state less what no seat can know, such as the order of a deck."""


class BuiltinRules(SearchRules[S], Protocol[S]):
    def spectator(self) -> Spectator[S]: ...


class HouseTurn(Protocol):
    """What a house player reads: the protocol's `Turn`, or a `Question`, which costs less."""

    @property
    def step(self) -> int: ...

    @property
    def legal(self) -> Sequence[str]: ...

    @property
    def view(self) -> View: ...

    @property
    def events(self) -> Sequence[Event]: ...

    @property
    def first_event(self) -> int: ...


class HousePlayer(Protocol):
    """One seat in one game. It must be given every turn of that seat, in order."""

    def choose(self, turn: HouseTurn) -> str: ...


Conduct = Literal["sound", "illegal", "crash"]


@dataclass(frozen=True)
class Scenario:
    """A short game in which `trekctl check` leads a bot into something unusual."""

    title: str
    # How each rival plays. The bot's seat is the one with None.
    table: Sequence[Conduct | None]
    options: Mapping[str, object] = field(default_factory=dict)
    # The game is played for the bot until it is asked, and this is among its actions.
    offered: str | None = None
    # Whether the game is instead to end before anyone is asked.
    no_decision: bool = False
    odd_names: bool = False
    # Whether the bot is also sent what a later version of the protocol might add.
    novelties: bool = False
    # After so many turns a rival leaves, which ends a game that its options do not keep short.
    rival_turns: int | None = None

    @property
    def seat(self) -> int:
        return self.table.index(None)


R_co = TypeVar("R_co", bound=Rules[Any], covariant=True)


@dataclass(frozen=True, kw_only=True)
class GameSpec(Generic[R_co]):
    """All that the rest of trekctl knows of a game."""

    name: str
    title: str
    seats: range
    # From options as users write them and the folder that their paths are relative to.
    read_options: Callable[[Mapping[str, object], Path], Options]
    # By rules version. A change that alters any outcome adds one; logged games keep theirs.
    # Each raises InputError for options out of range, since a log may come from anywhere.
    versions: Mapping[int, Callable[[Options, int], R_co]]
    house_bots: Sequence[str] = HOUSE_BOTS
    # An ordinary game comes first.
    scenarios: Sequence[Scenario]
    # A line of a tournament file's [options].
    example_option: str
    # How to win, in a sentence or two.
    aim: str = ""
    # Gives the rules, in Markdown.
    rules_page: Callable[[], str] | None = None
    # From options and the number of seats. Raises InputError for a game that gives none.
    tensors: Callable[[Options, int], Tensors]

    @property
    def version(self) -> int:
        return max(self.versions)

    def options(self, given: Mapping[str, object] | None = None) -> Options:
        """With paths relative to the working folder."""
        pairs = (given or {}).items()
        named = {str(k): str(v) if isinstance(v, Path) else v for k, v in pairs}
        return self.read_options(named, Path())

    def check_seats(self, seats: int) -> None:
        if seats not in self.seats:
            span = " to ".join(map(str, sorted({self.seats[0], self.seats[-1]})))
            raise InputError(f"{self.name} seats {span}, not {seats}")

    @property
    def default_house_bot(self) -> str:
        return next(bot for bot in ("greedy", "search", "random") if bot in self.house_bots)

    def check_house_bot(self, name: str, budget: str = "") -> None:
        if name not in self.house_bots:
            has = " and ".join(f"builtin:{bot}" for bot in self.house_bots)
            raise InputError(f"{self.name} has no house bot builtin:{name}; it has {has}")
        if budget and not isinstance(self, BuiltinGame):
            raise InputError(f"the builtin:{name} of {self.name} takes no budget")

    def rules(self, options: Options, seats: int, version: int | None = None) -> R_co:
        self.check_seats(seats)
        version = self.version if version is None else version
        if version not in self.versions:
            raise InputError(f"version {version} of {self.name}'s rules needs a newer trekctl")
        return self.versions[version](options, seats)


@dataclass(frozen=True, kw_only=True)
class BuiltinGame(GameSpec[BuiltinRules[Any]]):
    """One that comes with trekctl. It has typed messages, and its views follow from its events."""

    # Each is made from a GameStart, and `search` also takes a budget.
    house_players: Mapping[str, Callable[..., HousePlayer]]
    # From the opening events and the number of seats: the seats in the order that they move.
    starting_order: Callable[[Sequence[Event], int], list[int]]
    # From options, the number of seats and that of games. Only a call of it imports numba.
    simulator: Callable[[Options, int, int], Simulator]
    # The viewer's drawing: a folder with NAME.js, and perhaps NAME.css and NAME.svg.
    static: Path
    # The kind of event that shows sealed choices. A sealed step takes its heading in advance.
    reveal: Event = field(default_factory=Event)


def ranks_by(merits: Sequence[Any]) -> list[int]:
    """Ranks with the greatest merit first, where equals share a rank: 1, 1, 3."""
    order = sorted(merits, reverse=True)
    return [1 + order.index(merit) for merit in merits]
