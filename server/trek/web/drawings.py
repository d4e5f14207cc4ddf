"""The games that the viewer can draw. Each has static/games/NAME.js, and may have .svg and .css."""

from typing import NamedTuple

from trek.v1.game_pb2 import Event
from trek.v1.tricky_trek_pb2 import Picks


class Drawing(NamedTuple):
    # The lists that a seat's view adds to the public one. An event with a `seat` may change
    # only that seat's.
    secrets: tuple[str, ...] = ()
    # How the lines begin that only explain the game's drawing in the terminal.
    terminal_keys: tuple[str, ...] = ()
    # The kind of event that shows sealed choices. A sealed step takes its heading in advance.
    reveal: Event = Event()


DRAWINGS = {
    "tricky-trek": Drawing(
        secrets=("stomach",),
        terminal_keys=("Prey are shown", "Lions are shown"),
        reveal=Event(picks=Picks()),
    ),
    "echo-tango": Drawing(terminal_keys=("Track:",)),
}
