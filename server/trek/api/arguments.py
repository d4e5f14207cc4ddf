"""Holds a public call's arguments to its annotations, so that a slip gets one clear error."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from trek.client.login import Login
from trek.errors import InputError
from trek.games.outside.guard import is_in_rules

P = ParamSpec("P")
T = TypeVar("T")

_WORDS: dict[Any, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    PathLike: "a path",
    type: "a class",
    Callable: "a function",
    Mapping: "a dict",
    Iterable: "a list",
}


def checked(function: Callable[P, T]) -> Callable[P, T]:
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if is_in_rules():  # or else verifying a game would play others
            raise InputError(
                f"a rules file cannot call trek.{function.__name__} when it is loaded; put that "
                'under `if __name__ == "__main__":`'
            )
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            check_type(name, value, signature.parameters[name].annotation)
        return function(*args, **kwargs)

    return call


def check_type(name: str, value: object, annotation: Any) -> None:
    """What a list or a dict holds is left for its reader to check."""
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = [get_origin(choice) or choice for choice in choices]
    if not any(_is(value, kind) for kind in kinds):
        words = (_WORDS.get(kind, f"a {kind.__name__}") for kind in kinds if kind is not NoneType)
        raise InputError(f"{name}: must be {' or '.join(words)}, not {type(value).__name__}")
    if isinstance(value, Login):
        for field, kind in Login.__annotations__.items():
            check_type(f"{name}.{field}", getattr(value, field), kind)


def _is(value: object, kind: type) -> bool:
    if kind in (int, float):  # numpy's numbers count too
        return isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
    return isinstance(value, kind) and not (kind is Iterable and isinstance(value, str | bytes))
