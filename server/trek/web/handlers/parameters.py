"""Reads an address's query: numbers, names as people type them, and the filters of games."""

from collections.abc import Sequence

from starlette.requests import Request

from trek.errors import InputError
from trek.games.registry import find_game
from trek.inputs.text import MAX_NAME_LENGTH, keyword, normal_name, quoted
from trek.log import tournaments
from trek.log.database import Database
from trek.web.filter_choices import CHOICES
from trek.web.game_search import FILTERS
from trek.web.names import Names
from trek.web.notices import wrong_address
from trek.web.rating_group import KINDS, TOURNAMENT, Scope


def number(request: Request, name: str) -> int:
    """0 if it is not given."""
    given = request.query_params.get(name) or "0"
    if not (given.isascii() and given.isdigit() and len(given) < 10):
        raise wrong_address(f"{name} must be a number of up to 9 digits, not {quoted(given)}")
    return int(given)


def text(request: Request, name: str) -> str:
    given = normal_name(request.query_params.get(name, ""))
    if len(given) > MAX_NAME_LENGTH:
        raise wrong_address(f"{name} {quoted(given)} is longer than {MAX_NAME_LENGTH} characters")
    return given


def tournament(db: Database, typed: str) -> str:
    """Raises InputError."""
    alike = Names(row.name for row in tournaments.all_rows(db)).matching(typed, partly=False)
    return tournaments.find(db, alike[0] if len(alike) == 1 else typed).name


def scope(request: Request, db: Database) -> Scope | None:
    """The one that `tournament`, `ladder` or `ratings` names."""
    kind = next((kind for kind in KINDS if kind in request.query_params), None)
    if kind is None:
        return None
    name = text(request, kind)
    return Scope(kind, tournament(db, name) if kind == TOURNAMENT else find_game(name).name)


def filters(request: Request, db: Database) -> dict[str, str | None]:
    """Those in force. Bots' names are as they were typed."""
    given = {name: text(request, name) or None for name in FILTERS}
    for name, choices in CHOICES.items():
        given[name] = _choice(name, given[name], choices)
    given["game"] = given["game"] and keyword(given["game"])
    given["tournament"] = given["tournament"] and tournament(db, given["tournament"])
    # A form sends these even when the name that they go with has been rubbed out.
    for name, needs in ("version", "bot"), ("opponent_version", "opponent"), ("first", "opponent"):
        given[name] = given[needs] and given[name]
    return given


def check_filters(given: dict[str, str | None]) -> None:
    """Raises InputError for filters that mean nothing together."""
    for name in "opponent", "result":
        if given[name] and not given["bot"]:
            raise InputError(f"name a bot too, to say whose {name} is meant")


def _choice(name: str, given: str | None, choices: Sequence[str]) -> str | None:
    word = given and keyword(given).replace("-", "_")
    if word and word not in choices:
        raise wrong_address(f"{name} must be one of {', '.join(choices)}, not {quoted(word)}")
    return word
