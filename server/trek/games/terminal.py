"""What the games' text drawings share: seat labels, and lines that fit a terminal."""

from collections.abc import Sequence
from unicodedata import combining, east_asian_width

from trek.inputs.text import printable

# Leaves a caller room to indent within 80 columns.
WIDTH = 76
_NAME_WIDTH = 20
_PLACES = ("1st", "2nd", "3rd")


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def clipped(text: str, width: int) -> str:
    if columns(text) <= width:
        return text
    text = text[:width]
    while columns(text) > width - 3:
        text = text[:-1]
    return f"{text}..."


def label(seat: int, names: Sequence[str]) -> str:
    """`[0] alice`: the number is how the board shows the seat."""
    return f"[{seat}] {clipped(printable(names[seat]), _NAME_WIDTH)}"


def aligned_labels(names: Sequence[str]) -> list[str]:
    labels = [label(seat, names) for seat in range(len(names))]
    width = max(map(columns, labels))
    return [text + " " * (width - columns(text)) for text in labels]


def place(rank: int) -> str:
    return _PLACES[rank - 1] if rank <= len(_PLACES) else f"{rank}th"


def wrapped(text: str) -> list[str]:
    """The text in lines of at most WIDTH columns, the later ones indented."""
    lines = []
    while columns(text) > WIDTH:
        fits = next(end for end in range(WIDTH, 0, -1) if columns(text[:end]) <= WIDTH)
        space = text.rfind(" ", WIDTH // 2, fits + 1)
        cut = space if space > 0 else fits
        lines.append(text[:cut].rstrip())
        text = "    " + text[cut:].lstrip()
    return [*lines, text]
