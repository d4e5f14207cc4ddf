"""A board as its designer writes it. Importing this module imports pydantic."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from trek.games.echo_tango.board import check_board
from trek.inputs.toml_files import Form, read_form
from trek.v1.echo_tango_pb2 import Board


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


Space = Annotated[int, BeforeValidator(_not_boolean)]
OneLine = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class PlanetForm(Form):
    at: int
    name: OneLine
    population: int
    seeds: int = 0
    livestock: int = 0


class CardForm(Form):
    text: OneLine
    count: int = 1
    move: int = 0
    population: int = 0
    seeds: int = 0
    livestock: int = 0
    skip: int = 0


class BoardForm(Form):
    name: OneLine
    length: int
    stars: list[Space] = []  # noqa: RUF012
    planets: list[PlanetForm] = []  # noqa: RUF012
    cards: list[CardForm] = []  # noqa: RUF012


def read_board(path: Path) -> Board:
    form = read_form(BoardForm, path)
    check_board(form, str(path))
    board = Board(**form.model_dump())
    board.stars.sort()
    board.planets.sort(key=lambda planet: planet.at)
    return board
