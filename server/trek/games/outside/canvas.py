"""What a game draws a view on. It keeps shapes as plain data, and never markup."""

import re
from numbers import Real
from typing import Any

from trek.games.outside.guard import BadValue, guarded
from trek.games.outside.interface import Game
from trek.inputs.text import printable

MAX_SHAPES = 5000
MAX_TEXT = 200
_MAX_NUMBER = 1e6
# The usual ones first, since checking for Real is slow.
_NUMBERS = (float, int, Real)
_COLOUR = re.compile(r"#[0-9a-fA-F]{3,8}|[a-zA-Z]{3,20}")

# A seat's number, a CSS colour's name or hex code, or None for one that suits the page.
Colour = int | str | None
# Its kind, its colour, its numbers in the order that they were given, and last any text.
Shape = list[Any]


class Canvas:
    """Units are the game's own, with y running down. The page fits the shapes to its size.

    A `colour` is a seat's number, a name such as "gold", or a code such as "#ffd700".
    """

    def __init__(self, seats: int) -> None:
        self._seats = seats
        self._shapes: list[Shape] = []

    def rect(self, x: float, y: float, width: float, height: float, colour: Colour = None) -> None:
        """From its top left corner."""
        self._add("rect", colour, x, y, width, height)

    def circle(self, x: float, y: float, radius: float, colour: Colour = None) -> None:
        self._add("circle", colour, x, y, radius)

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: Colour = None) -> None:
        self._add("line", colour, x1, y1, x2, y2)

    def text(
        self, x: float, y: float, text: object, size: float = 0.5, colour: Colour = None
    ) -> None:
        """Centred on the point. `size` is the height of a line."""
        self._add("text", colour, x, y, size)
        self._shapes[-1].append(printable(str(text)[:MAX_TEXT]))

    def _add(self, kind: str, colour: Colour, *numbers: float) -> None:
        if len(self._shapes) == MAX_SHAPES:
            raise ValueError(f"a drawing has at most {MAX_SHAPES:,} shapes")
        is_seat = type(colour) is int and 0 <= colour < self._seats
        if not (
            colour is None or is_seat or (isinstance(colour, str) and _COLOUR.fullmatch(colour))
        ):
            raise ValueError(f"the colour {colour!r} is not a seat, a name or a code like #ffd700")
        shape: Shape = [kind, colour]
        for number in numbers:
            if not (isinstance(number, _NUMBERS) and -_MAX_NUMBER <= number <= _MAX_NUMBER):
                raise ValueError(f"{kind} takes numbers within {_MAX_NUMBER:,.0f}, not {numbers}")
            shape.append(round(float(number) * 1000) / 1000)
        self._shapes.append(shape)


def drawing(game: Game, view: dict[str, Any]) -> list[Shape]:
    """Empty if the game draws nothing. Raises RulesFailed."""
    canvas = Canvas(game.seats)

    def draw() -> None:
        if hasattr(game, "draw_view") and game.draw_view(view, canvas) is not None:
            raise BadValue("`draw_view` must draw on its canvas, and return nothing")

    guarded(draw)
    return canvas._shapes
