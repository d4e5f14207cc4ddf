"""An outside game's options. Each takes the type of its default."""

import json
from collections.abc import Mapping
from typing import Any

from trek.errors import InputError, suggest
from trek.games.outside import limits, values
from trek.games.outside.guard import BadValue
from trek.inputs.text import keyword, quoted

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a table",
}


def options_json(defaults: Mapping[str, Any], given: Mapping[str, object]) -> str:
    """Raises InputError."""
    names = {keyword(name): name for name in defaults}
    chosen = {}
    for key, value in given.items():
        name = key if key in defaults else names.get(keyword(key))
        if name is None:
            raise InputError(f"options: unknown key {quoted(key)}; {suggest(key, defaults)}")
        if name in chosen:
            raise InputError(f"options: the key {quoted(name)} is given twice")
        chosen[name] = _like(defaults[name], value, name)
    try:
        text = values.canonical({**defaults, **chosen}, "options: a value")
        # Keys that were numbers are text now, and sort differently.
        text = values.canonical(json.loads(text), "options: a value")
    except BadValue as error:
        raise InputError(str(error)) from None
    if len(text) > limits.MAX_OPTIONS_BYTES:
        raise InputError(
            f"options: larger than the limit of {limits.size(limits.MAX_OPTIONS_BYTES)}"
        )
    return text


def _like(default: object, value: object, name: str) -> object:
    """Text, as `--option` gives it, may stand for any type."""
    from pydantic import TypeAdapter

    kind = type(default)
    if kind not in _KINDS:
        return value
    adapter: TypeAdapter[object] = TypeAdapter(kind)
    try:
        if isinstance(value, bool) and kind is not bool:  # pydantic would read `true` as 1
            raise ValueError
        if isinstance(value, str) and kind in (list, dict):
            return adapter.validate_json(value)
        return adapter.validate_python(value)
    except ValueError:
        given = f", not {quoted(value)}" if isinstance(value, str) else ""
        raise InputError(f"options, {name}: should be {_KINDS[kind]}{given}") from None
