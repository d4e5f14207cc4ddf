"""Follows Tricky Trek from its public events, counting every stomach on the way."""

from collections.abc import Sequence
from typing import Any

from trek.games.chance import Dice
from trek.games.changes import ChangeFinder, Changes
from trek.games.game import Outcome, Sentence, Standing
from trek.games.tricky_trek import drawing
from trek.games.tricky_trek.state import (
    FIRST_STOMACH,
    LION,
    State,
    after_round,
    fed,
    leap,
    lions,
    marked_row,
    public_row,
    standing_of,
    view_of,
)
from trek.v1.game_pb2 import ENDING_GOAL, Event, View
from trek.v1.tricky_trek_pb2 import Move, TrickyTrekOptions


class TrickyTrekSpectator:
    def __init__(self, options: TrickyTrekOptions, seats: int) -> None:
        self._options = options
        self._state = State(1, bytes(range(LION, LION + seats)), (FIRST_STOMACH,) * seats)
        self._finder = ChangeFinder()

    def see(self, event: Event) -> None:
        match event.WhichOneof("kind"):
            case "deal":
                row = marked_row(list(event.deal.row), list(event.deal.lions))
                self._state = self._state._replace(row=row)
            case "picks":
                picks = tuple((pick.seat, bytes(pick.animals)) for pick in event.picks.picks)
                self._state = self._state._replace(pending=picks)
            case "move":
                self._state = self._after(event.move)

    def view(self, seat: int | None) -> View:
        return view_of(self._state, seat)

    def changes(self) -> Changes:
        state = self._state
        view = {
            "round": state.round,
            "row": list(public_row(state)),
            "lions": lions(state),
            "stomach": [],
            "pending": [{"seat": seat, "animals": list(picked)} for seat, picked in state.pending],
        }
        return self._finder.changed(view)

    def secrets(self, seat: int) -> dict[str, Any]:
        return {"stomach": list(self._state.stomachs[seat])}

    def standing(self) -> Standing:
        return standing_of(self._state)

    def outcome(self) -> Outcome:
        return drawing.outcome(self._state)

    def state(self, dice: Dice) -> State:
        return self._state

    def heading(self, event: Event) -> str | None:
        if event.HasField("deal"):
            return "The deal"
        return f"Round {self._state.round}" if event.HasField("picks") else None

    def describe(self, event: Event) -> list[Sentence]:
        return drawing.describe(self._state, event)

    def legend(self, event: Event) -> Sequence[str]:
        return drawing.LEGEND if event.HasField("deal") else ()

    def draw(self, names: Sequence[str], shown: Sequence[int]) -> list[str]:
        return drawing.draw(self._state, names, shown)

    def _after(self, move: Move) -> State:
        state = self._state
        row, stomachs = bytearray(state.row), list(state.stomachs)
        leap(row, move.seat, state.pending[0][1], move.backward)
        stomachs[move.seat] = fed(stomachs[move.seat], bytes(move.spent), move.ate)
        if row[-1] >= LION:
            return State(state.round, bytes(row), tuple(stomachs), (), ENDING_GOAL)
        if state.pending[1:]:
            return State(state.round, bytes(row), tuple(stomachs), state.pending[1:])
        return after_round(state.round, row, stomachs, self._options)
