"""The rules of Tricky Trek, version 1."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from trek.games.chance import Dice
from trek.games.game import Standing
from trek.games.tricky_trek.options import checked_options
from trek.games.tricky_trek.spectator import TrickyTrekSpectator
from trek.games.tricky_trek.state import (
    BACKWARD,
    DEER,
    DIRECTIONS,
    EACH_KIND,
    FIRST_STOMACH,
    LION,
    PREY,
    Picks,
    State,
    after_round,
    choices,
    fed,
    front_first,
    leap,
    lions,
    prey_behind,
    public_row,
    seen_by,
    standing_of,
    view_of,
)
from trek.v1.game_pb2 import ENDING_GOAL, Event, Options, View
from trek.v1.tricky_trek_pb2 import Deal, Move


class TrickyTrek:
    def __init__(self, options: Options, seats: int) -> None:
        self._options = checked_options(options)
        self._seats = seats

    def start(self, deal: Dice, dice: Dice) -> tuple[State, list[Event]]:
        shuffled_prey = deal.shuffled(_prey_to_deal(self._seats))
        shuffled_lions = deal.shuffled(range(LION, LION + self._seats))
        row = bytes([*shuffled_lions, *shuffled_prey, DEER])
        state = State(1, row, (FIRST_STOMACH,) * self._seats)
        return state, [Event(deal=Deal(row=list(public_row(state)), lions=lions(state)))]

    def legal(self, state: State) -> Mapping[int, Sequence[str]]:
        if state.ending:
            return {}
        if state.pending:
            return {state.pending[0][0]: DIRECTIONS}
        return _asked(state.stomachs)

    def allows(self, state: State, seat: int, action: str) -> bool:
        return False

    def apply(
        self, state: State, actions: Mapping[int, str], dice: Dice
    ) -> tuple[State, list[Event]]:
        legal = self.legal(state)
        if not legal or len(actions) != len(legal):
            raise ValueError(f"the seats asked are {list(legal)}, not {list(actions)}")
        for seat in legal:
            if actions.get(seat) not in legal[seat]:
                raise ValueError(f"{actions.get(seat)!r} is not legal for seat {seat}")

        events: list[Event] = []
        if state.pending:
            state = self._move(state, state.pending, actions[state.pending[0][0]], events)
        else:
            state = self._play_round(state, actions, events)
        # When every stomach is down to one animal, a round begins with nobody asked.
        while not (state.ending or state.pending or _asked(state.stomachs)):
            state = self._play_round(state, {}, events)
        return state, events

    def view(self, state: State, seat: int | None) -> View:
        return view_of(state, seat)

    def write_view(self, state: State, seat: int | None, into: View) -> None:
        view_of(state, seat, into)

    def plain_view(self, state: State, seat: int | None) -> dict[str, Any]:
        return seen_by(state, seat)

    def standing(self, state: State) -> Standing:
        return standing_of(state)

    def knowable(self, state: State) -> State:
        return state

    def spectator(self) -> TrickyTrekSpectator:
        return TrickyTrekSpectator(self._options, self._seats)

    def _play_round(self, state: State, actions: Mapping[int, str], events: list[Event]) -> State:
        stomachs = state.stomachs
        picks: Picks = ()
        for seat in front_first(state.row):
            animals = choices(stomachs[seat])[actions[seat]] if seat in actions else stomachs[seat]
            picks += ((seat, animals),)
        events.append(_picks_event(picks))
        return self._move(state, picks, None, events)

    def _move(
        self, state: State, picks: Picks, direction: str | None, events: list[Event]
    ) -> State:
        """Moves the lions in turn until one must be asked. `direction` is the first one's."""
        row, stomachs = bytearray(state.row), list(state.stomachs)
        for moved, (seat, animals) in enumerate(picks):
            stomach = stomachs[seat]
            if len(stomach) == 1 and not direction and prey_behind(row, seat) >= stomach[0]:
                return State(state.round, bytes(row), tuple(stomachs), picks[moved:])
            backward, direction = direction == BACKWARD, None
            ate = leap(row, seat, animals, backward)
            stomachs[seat], move = _meal(seat, stomach, b"" if backward else animals, ate)
            events.append(move)
            if row[-1] >= LION:
                return State(state.round, bytes(row), tuple(stomachs), (), ENDING_GOAL)
        return after_round(state.round, row, stomachs, self._options)


def starting_order(opening: Sequence[Event], seats: int) -> list[int]:
    deal = next(event.deal for event in opening if event.HasField("deal"))
    return sorted(range(seats), key=deal.lions.__getitem__, reverse=True)


@cache
def _prey_to_deal(seats: int) -> bytes:
    prey = bytearray(sorted(PREY * EACH_KIND))
    for animal in (*FIRST_STOMACH * seats, DEER):
        prey.remove(animal)
    return bytes(prey)


@cache
def _actions(stomach: bytes) -> tuple[str, ...]:
    return tuple(choices(stomach))


@lru_cache(maxsize=1 << 14)
def _asked(stomachs: tuple[bytes, ...]) -> Mapping[int, Sequence[str]]:
    return {seat: _actions(stomach) for seat, stomach in enumerate(stomachs) if len(stomach) > 1}


# Building a message costs more than playing the move, so equal events are shared.
@lru_cache(maxsize=1 << 12)
def _picks_event(picks: Picks) -> Event:
    event = Event()
    for seat, animals in picks:
        event.picks.picks.add(seat=seat, animals=list(animals))
    return event


@cache
def _meal(seat: int, stomach: bytes, spent: bytes, ate: int) -> tuple[bytes, Event]:
    return fed(stomach, spent, ate), _move_event(seat, spent, ate)


@cache
def _move_event(seat: int, spent: bytes, ate: int) -> Event:
    return Event(move=Move(seat=seat, spent=list(spent), backward=not spent, ate=ate))
