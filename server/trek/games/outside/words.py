"""An outside game's events and views in words, with its rules at hand or without."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from trek.errors import RulesFailed
from trek.games.game import Sentence
from trek.games.outside.guard import BadValue, guarded
from trek.games.outside.interface import Game
from trek.inputs.text import printable

MAX_WORDS = 2000
# A log that is not verified may nest its values deeper than Python can follow.
_DEEPEST = 40
# Private-use characters stand for the names, so that a page can tell where a seat is meant.
_FIRST_NAME = 0xF0000


def event_sentences(event: dict[str, Any], seats: int, game: Game | None) -> list[Sentence]:
    """In the game's own words if it has them. Words that fail are no reason to show nothing."""
    with suppress(RulesFailed):
        if game and (own := own_sentences(event, game)) is not None:
            return own
    sentences = []
    for kind, body in event.items():
        seat = body.get("seat") if isinstance(body, dict) else None
        if type(seat) is int and 0 <= seat < seats:
            rest = {key: value for key, value in body.items() if key != "seat"}
            sentences.append(Sentence(seat, f" {_told(kind, rest)}"))
        else:
            sentences.append(Sentence(_told(kind, body)))
    return sentences


def own_sentences(event: dict[str, Any], game: Game) -> list[Sentence] | None:
    """A sentence a line of what `describe_event` gives, or None. Raises RulesFailed."""
    describe = getattr(game, "describe_event", None)
    names = [chr(_FIRST_NAME + seat) for seat in range(game.seats)]

    def described() -> str | None:
        text = describe(event, list(names)) if describe else None
        if not isinstance(text, str | None):
            raise BadValue("`describe_event` must return text, or None for the usual words")
        return text

    if (text := guarded(described)) is None:
        return None
    lines = (re.split(f"([{''.join(names)}])", line) for line in _cut(text).splitlines() if line)
    return [
        Sentence(
            *(names.index(part) if part in names else printable(part) for part in line if part)
        )
        for line in lines
    ]


def view_lines(view: dict[str, Any], public: dict[str, Any] | None = None) -> Iterator[str]:
    """A line a field, or a line a row. With `public`, only the fields that differ from it."""
    for key, value in view.items():
        if public is not None and key in public and public[key] == value:
            continue
        if rows := _rows(value):
            yield f"{printable(key)}:"
            yield from (f"  {row}".rstrip() for row in rows)
        else:
            yield f"{printable(key)}: {_plain(value, outermost=True)}"


def _rows(value: object) -> Sequence[str]:
    """Text of several lines, and a grid of text or of lists."""
    if isinstance(value, str):
        return list(map(printable, value.splitlines())) if "\n" in value else ()
    if not (isinstance(value, list) and len(value) > 1):
        return ()
    if all(isinstance(row, str) and len(row) == len(value[0]) >= len(value) > 2 for row in value):
        return list(map(printable, value))
    if all(isinstance(row, list) for row in value):
        cells = [list(map(_plain, row)) for row in value]
        width = min(max((len(cell) for row in cells for cell in row), default=0), 8)
        return [" ".join(cell.rjust(width) for cell in row) or "none" for row in cells]
    return ()


def _told(kind: str, body: object) -> str:
    kind = printable(kind).replace("_", " ")
    return _cut(kind if body in (None, {}) else f"{kind}: {_plain(body, outermost=True)}")


def _plain(value: object, outermost: bool = False, depth: int = 0) -> str:
    if depth == _DEEPEST:
        return "..."
    inner = partial(_plain, depth=depth + 1)
    if isinstance(value, dict):
        text = ", ".join(f"{printable(key)} {inner(each)}" for key, each in value.items())
    elif isinstance(value, list):
        text = ", ".join(map(inner, value))
    else:
        return printable(value) if isinstance(value, str) and value else json.dumps(value)
    return (text or "none") if outermost else f"[{text}]"


def _cut(text: str) -> str:
    return text if len(text) <= MAX_WORDS else f"{text[: MAX_WORDS - 3]}..."
