"""A Tricky Trek position, and how one lion's move changes it.

Animals are bytes, each its energy. In a row, the lion of seat s is the byte LION + s.
"""

from collections.abc import Mapping
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from trek.games.game import Standing, ranks_by
from trek.v1.game_pb2 import ENDING_LIMIT, ENDING_UNSPECIFIED, Ending, View
from trek.v1.tricky_trek_pb2 import TrickyTrekOptions

ANIMALS = {1: "butterfly", 2: "mouse", 3: "rabbit", 4: "pig", 5: "deer"}
PREY = bytes(ANIMALS)
DEER = 5
EACH_KIND = 7
FIRST_STOMACH = bytes([1, 2, 3, 4])
LION = 8
FORWARD, BACKWARD = DIRECTIONS = ("forward", "backward")

_LIONS_AS_ZERO = bytes(range(LION)).ljust(256, b"\0")
_LIONS_AS_SEATS = bytes(LION) + bytes(range(256 - LION))

# Seats with their animals, in the order in which they move.
Picks = tuple[tuple[int, bytes], ...]


class State(NamedTuple):
    round: int
    row: bytes
    stomachs: tuple[bytes, ...]
    # The lions yet to move this round. The rules stop here only to ask the first its direction.
    pending: Picks = ()
    ending: Ending.ValueType = ENDING_UNSPECIFIED


@cache
def choices(stomach: bytes) -> Mapping[str, bytes]:
    """Each distinct pick by its action, in the order of `legal`."""
    picks = [bytes(pick) for size in (1, 2) for pick in combinations(stomach, size)]
    return {"+".join(ANIMALS[animal] for animal in pick): pick for pick in picks}


@cache
def fed(stomach: bytes, spent: bytes, ate: int) -> bytes:
    animals = [*stomach, ate]
    for animal in spent:
        animals.remove(animal)
    return bytes(sorted(animals))


def front_first(row: bytes | bytearray) -> bytes | bytearray:
    """The seats, from the front lion to the last."""
    return row.translate(_LIONS_AS_SEATS, PREY)[::-1]


def prey_behind(row: bytes | bytearray, seat: int) -> int:
    behind = row[: row.index(LION + seat)]
    return len(behind) - len(behind.translate(None, PREY))


def prey_ahead(row: bytes | bytearray, seat: int) -> int:
    ahead = row[row.index(LION + seat) + 1 :]
    return len(ahead) - len(ahead.translate(None, PREY))


def leap(row: bytearray, seat: int, animals: bytes, backward: bool) -> int:
    """Moves a lion within `row`, and gives the prey that it ate. It has won if it ends last."""
    origin = spot = row.index(LION + seat)
    energy = sum(animals)
    if backward:
        step, end = -1, 0
    else:
        row += animals
        step, end = 1, len(row) - 1
    while energy and spot != end:
        spot += step
        if row[spot] < LION:
            energy -= 1
    ate = row[spot]
    row[spot] = LION + seat
    del row[origin]
    return ate


def after_round(
    number: int, row: bytearray, stomachs: list[bytes], options: TrickyTrekOptions
) -> State:
    """The position once every lion has moved and none has won."""
    if options.remove_survivors:
        row = row.lstrip(PREY)
    if number >= options.max_rounds:
        return State(number, bytes(row), tuple(stomachs), (), ENDING_LIMIT)
    return State(number + 1, bytes(row), tuple(stomachs))


def lions(state: State) -> list[int]:
    return list(map(state.row.index, range(LION, LION + len(state.stomachs))))


def public_row(state: State) -> bytes:
    return state.row.translate(_LIONS_AS_ZERO)


def marked_row(row: list[int], lions: list[int]) -> bytes:
    """A state's row from the `row` and `lions` of a view."""
    marked = bytearray(row)
    for seat, spot in enumerate(lions):
        marked[spot] = LION + seat
    return bytes(marked)


def seen_by(state: State, seat: int | None) -> dict[str, Any]:
    """Each field of the view."""
    return {
        "round": state.round,
        "row": [*public_row(state)],
        "lions": lions(state),
        "stomach": [] if seat is None else [*state.stomachs[seat]],
        "pending": [{"seat": mover, "animals": [*animals]} for mover, animals in state.pending],
    }


def view_of(state: State, seat: int | None, into: View | None = None) -> View:
    """Must agree with `seen_by`. Field by field, it takes less time than if made from that."""
    view = View() if into is None else into
    seen = view.tricky_trek
    seen.round = state.round
    seen.row.extend(public_row(state))
    seen.lions.extend(lions(state))
    if seat is not None:
        seen.stomach.extend(state.stomachs[seat])
    for mover, animals in state.pending:
        seen.pending.add(seat=mover).animals.extend(animals)
    return view


def standing_of(state: State) -> Standing:
    return Standing(ranks_by(lions(state)), [], state.ending)
