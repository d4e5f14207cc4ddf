"""Checks what a game's methods return, and puts it in the form that is sent and logged."""

import json
from collections.abc import Mapping
from numbers import Integral
from reprlib import repr as brief
from typing import Any

from trek.games.outside import limits
from trek.games.outside.guard import BadValue
from trek.games.outside.limits import size

_MAX_SCORE = 2**31 - 1
_RESERVED = ("fault", "forfeit")
# ASCII only, so that a text's length is its size.
_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, allow_nan=False).encode


def canonical(value: object, what: str) -> str:
    try:
        return _encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        mixed = "'<' not supported" in str(error)
        raise BadValue(
            f"{what} is not JSON: {'a dict has keys of several types' if mixed else error}. "
            "Use only dicts, lists, text, finite numbers, True, False and None"
        ) from None


def state_and_events(given: object, method: str) -> tuple[Any, list[str]]:
    if not (isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], list | tuple)):
        raise BadValue(f"`{method}` gave {brief(given)}; return the state and a list of events")
    state, events = given
    for event in events:
        kind = next(iter(event)) if isinstance(event, dict) and len(event) == 1 else None
        if not isinstance(kind, str):
            raise BadValue(
                f"`{method}` gave the event {brief(event)}; an event is a dict with one key, "
                'such as {"bid": {"seat": 0, "amount": 3}}'
            )
        if kind in _RESERVED:
            raise BadValue(f"`{method}` gave a `{kind}` event, as only the referee may; rename it")
    return state, [canonical(event, f"an event from `{method}`") for event in events]


def view_json(given: object) -> str:
    if not isinstance(given, dict):
        raise BadValue(f"`view` gave {brief(given)}; return a dict")
    text = canonical(given, "a view")
    if len(text) > limits.MAX_VIEW_BYTES:
        raise BadValue(f"a view is larger than the limit of {size(limits.MAX_VIEW_BYTES)}")
    return text


def legal_actions(given: object, seats: int) -> dict[int, list[str]]:
    """In seat order. A seat with no actions is not asked."""
    if not isinstance(given, dict | Mapping):
        raise BadValue(f"`legal` gave {brief(given)}; return a dict by seat, and {{}} at the end")
    legal = {seat: _actions(given[seat]) for seat in range(seats) if seat in given}
    if len(legal) < len(given):
        stray = next(seat for seat in given if seat not in legal)
        raise BadValue(f"`legal` names the seat {brief(stray)}; seats are 0 to {seats - 1}")
    return legal if all(legal.values()) else {s: each for s, each in legal.items() if each}


def _actions(given: object) -> list[str]:
    if not isinstance(given, list | tuple):
        raise BadValue(f"`legal` gave a seat {brief(given)}; give it a list, the default first")
    try:
        total = len("".join(given).encode())
    except TypeError:
        stray = next(action for action in given if not isinstance(action, str))
        raise BadValue(f"`legal` gave the action {brief(stray)}; use text, as from str()") from None
    if len(given) > limits.MAX_LEGAL_ACTIONS or total > limits.MAX_LEGAL_BYTES:
        raise BadValue(
            f"`legal` gave a seat more than the limit of {limits.MAX_LEGAL_ACTIONS:,} actions or "
            f"{size(limits.MAX_LEGAL_BYTES)}; list a few, and take the rest through `allows`"
        )
    most = limits.MAX_ACTION_BYTES
    if total > most and any(len(action.encode()) > most for action in given):
        raise BadValue(f"`legal` gave an action longer than the limit of {size(most)}")
    return list(given)


def whole_scores(given: object, seats: int) -> list[int]:
    if isinstance(given, Mapping) and given.keys() == {*range(seats)}:
        given = [given[seat] for seat in range(seats)]
    if not isinstance(given, list | tuple) or len(given) != seats:
        raise BadValue(f"`scores` gave {brief(given)}; return a list of {seats}, one for each seat")
    for score in given:
        whole = isinstance(score, int | Integral) or (isinstance(score, float) and score % 1 == 0)
        if not whole or abs(score) > _MAX_SCORE:
            raise BadValue(f"`scores` gave {brief(score)}; use whole numbers within {_MAX_SCORE:,}")
    return list(map(int, given))
