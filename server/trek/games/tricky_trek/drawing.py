"""Tricky Trek in plain text."""

from collections.abc import Iterable, Sequence

from trek.games.game import Outcome, Sentence
from trek.games.terminal import aligned_labels, place, wrapped
from trek.games.tricky_trek.state import ANIMALS, LION, State, front_first, prey_ahead
from trek.v1.game_pb2 import ENDING_GOAL, ENDING_LIMIT, Event
from trek.v1.tricky_trek_pb2 import Move

_KEY = ", ".join(f"{energy} {name}" for energy, name in ANIMALS.items())
LEGEND = (
    f"Prey are shown by energy: {_KEY}.",
    "Lions are shown as [seat], and race to the front of the row, at the right.",
)


def describe(state: State, event: Event) -> list[Sentence]:
    """`state` is the position after the event."""
    if event.HasField("move"):
        return [Sentence(event.move.seat, f" {_move(state, event.move)}.")]
    return [
        Sentence(pick.seat, f" picks {_animals(pick.animals, '+')} ({sum(pick.animals)}).")
        for pick in event.picks.picks
    ]


def outcome(state: State) -> Outcome:
    told = []
    if state.ending == ENDING_GOAL:
        told = [Sentence(front_first(state.row)[0], " reached the front of the row.")]
    elif state.ending == ENDING_LIMIT:
        told = [Sentence(f"Nobody had reached the front after round {state.round:,}, the last.")]
    ahead = (prey_ahead(state.row, seat) for seat in range(len(state.stomachs)))
    return Outcome(
        [*told, Sentence("Lions rank by their place in the row.")],
        notes=[f"{prey} to go" if prey else "at the front" for prey in ahead],
    )


def draw(state: State, names: Sequence[str], shown: Sequence[int]) -> list[str]:
    row = " ".join(f"[{piece - LION}]" if piece >= LION else str(piece) for piece in state.row)
    lines = wrapped(f"{row} >")
    labels = aligned_labels(names)
    for rank, seat in enumerate(front_first(state.row), 1):
        line = f"{place(rank)} {labels[seat]}  {prey_ahead(state.row, seat):2} to go"
        if seat in shown:
            line += f"  holds {_animals(state.stomachs[seat], ' ')}"
        lines.append(line)
    return lines


def _move(state: State, move: Move) -> str:
    meal = f"eats a {ANIMALS[move.ate]}"
    if state.ending == ENDING_GOAL:
        return f"reaches the front, {meal} and wins"
    if move.backward:
        kept = list(state.stomachs[move.seat])
        kept.remove(move.ate)
        return f"keeps its {ANIMALS[kept[0]]}, goes back {kept[0]} and {meal}"
    return f"leaps {sum(move.spent)} and {meal}"


def _animals(animals: Iterable[int], between: str) -> str:
    return between.join(ANIMALS[animal] for animal in animals)
