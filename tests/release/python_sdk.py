"""The names in `trekbot.__all__` and `trek.__all__`, with their members and parameters."""

import inspect
import json
from dataclasses import fields, is_dataclass

import trek
import trekbot
from tests.release.sample import CLOCK


def python_sdk(sample):
    bots = "python3 sdk_bot.py members.json", "builtin:random"
    sample.user.run("play", *bots, "--option", "max_rounds=1", *CLOCK, "--db", "sdk.db")
    seen = json.loads((sample.user.folder / "members.json").read_text())
    found = {"trekbot": {}}
    for name in trekbot.__all__:
        thing = getattr(trekbot, name)
        found["trekbot"][name] = {"is": "class" if inspect.isclass(thing) else _kind(thing)}
        if hasattr(thing, "DESCRIPTOR"):
            members = {field.name: None for field in thing.DESCRIPTOR.fields}
        elif inspect.isclass(thing):
            # Not its constructor: only the SDK can make these, from parts that are not public.
            names = sorted({*dir(thing), *seen.get(name, ())})
            members = {each: getattr(thing, each, None) for each in names if each[0] != "_"}
        else:
            found |= _parameters(f"trekbot.{name}", thing)
            continue
        found[f"trekbot.{name}"] = {each: {"is": _kind(what)} for each, what in members.items()}
        for each, what in members.items():
            found |= _parameters(f"trekbot.{name}.{each}", what)
    return found


def library():
    found = {"trek": {}}
    for name in trek.__all__:
        thing = getattr(trek, name)
        found["trek"][name] = {"is": "class" if inspect.isclass(thing) else _kind(thing)}
        if is_dataclass(thing):
            found[f"trek.{name}"] = {field.name: {"is": "value"} for field in fields(thing)}
        # Of the classes, a program makes only a Login.
        if inspect.isfunction(thing) or thing is trek.Login:
            found |= _parameters(f"trek.{name}", thing)
    return found


def _kind(thing):
    return "function" if callable(thing) else "value"


def _parameters(name, function):
    if not callable(function):
        return {}
    found = {}
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        facts = found[parameter.name] = {}
        if parameter.kind != parameter.KEYWORD_ONLY:
            facts["position"] = position
        if parameter.kind != parameter.POSITIONAL_ONLY:
            facts["by_name"] = True
        if parameter.default is not parameter.empty:
            facts["default"] = repr(parameter.default)
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            facts["required"] = True
    return {f"{name}()": found}
