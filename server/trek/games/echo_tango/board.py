"""The default board, and what makes any board playable."""

from functools import cache
from pathlib import Path
from typing import Any

from trek.errors import InputError
from trek.inputs.limits import check_range
from trek.inputs.text import MAX_NAME_LENGTH, printable, quoted
from trek.v1.echo_tango_pb2 import Board

DEFAULT_BOARD = Path(__file__).with_name("long-haul.toml")

MIN_LENGTH = 8
MAX_LENGTH = 1000
MAX_AMOUNT = 1000
MAX_CARD_MOVE = 6
MAX_CARD_TEXT = 200
MAX_DECK = 1000


@cache
def default_board() -> Board:
    import tomli

    return Board(**tomli.loads(DEFAULT_BOARD.read_text(encoding="utf-8")))


def check_board(board: Any, source: str) -> None:
    """Raises InputError for the first thing wrong. `source` begins its message.

    `board` is a Board, or a file's form with the same fields, whose numbers may not fit in one.
    """
    _check_text(f"{source}, name", board.name, MAX_NAME_LENGTH)
    check_range(f"{source}, length", board.length, MIN_LENGTH, MAX_LENGTH)
    _check_track(board, source)
    _check_deck(board, source)


def _check_track(board: Any, source: str) -> None:
    taken: dict[int, str] = {}

    def take(where: str, space: int, what: str) -> None:
        check_range(where, space, 1, board.length - 1)
        if space in taken:
            raise InputError(f"{where}: space {space} already holds {taken[space]}; choose another")
        taken[space] = what

    for number, space in enumerate(board.stars, 1):
        take(f"{source}, stars #{number}", space, "a star")
    for index in range(len(board.planets)):
        planet, where = board.planets[index], f"{source}, planets #{index + 1}"
        take(f"{where}, at", planet.at, "a planet")
        _check_text(f"{where}, name", planet.name, MAX_NAME_LENGTH)
        check_range(f"{where}, population", planet.population, 1, MAX_AMOUNT)
        check_range(f"{where}, seeds", planet.seeds, 0, MAX_AMOUNT)
        check_range(f"{where}, livestock", planet.livestock, 0, MAX_AMOUNT)


def _check_deck(board: Any, source: str) -> None:
    deck = 0
    for index in range(len(board.cards)):
        card, where = board.cards[index], f"{source}, cards #{index + 1}"
        _check_text(f"{where}, text", card.text, MAX_CARD_TEXT)
        check_range(f"{where}, count", card.count, 1, MAX_DECK)
        check_range(f"{where}, move", card.move, -MAX_CARD_MOVE, MAX_CARD_MOVE)
        check_range(f"{where}, population", card.population, -MAX_AMOUNT, MAX_AMOUNT)
        check_range(f"{where}, seeds", card.seeds, -MAX_AMOUNT, MAX_AMOUNT)
        check_range(f"{where}, livestock", card.livestock, -MAX_AMOUNT, MAX_AMOUNT)
        check_range(f"{where}, skip", card.skip, 0, MAX_AMOUNT)
        deck += card.count
    if deck > MAX_DECK:
        raise InputError(f"{source}, cards: the deck has {deck:,} cards; keep it to {MAX_DECK:,}")
    if board.stars and not deck:
        raise InputError(f"{source}, cards: stars need cards; add a [[cards]] table")


def _check_text(where: str, text: str, limit: int) -> None:
    if not 1 <= len(text) <= limit or printable(text) != text:
        raise InputError(f"{where}: must be 1 to {limit} printable characters, not {quoted(text)}")
