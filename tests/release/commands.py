"""Every command, with its arguments and flags."""

import re

import click

from trekctl.main import trekctl


def commands(command=trekctl, name="trekctl", parent=None):
    context = click.Context(command, parent, **command.context_settings)
    params = command.get_params(context)
    # An argument's name is not typed, so only its place counts.
    arguments = [param for param in params if isinstance(param, click.Argument)]
    facts = {f"argument {n}": _value(param) for n, param in enumerate(arguments, 1)}
    for option in (param for param in params if isinstance(param, click.Option)):
        facts |= dict.fromkeys(option.opts, _option(option))
        facts |= {
            flag: {"takes": "nothing", "undoes": option.opts} for flag in option.secondary_opts
        }
    found = {name: facts}
    if isinstance(command, click.Group):
        for word in command.list_commands(context):
            found |= commands(command.get_command(context, word), f"{name} {word}", context)
    return found


def _option(option):
    if option.is_flag:
        facts = {"takes": "nothing", "default": option.default is True}
    else:
        facts = _value(option)
        if isinstance(option.flag_value, str):
            facts["value_optional"] = True
    # Some variables are read by hand, and only the help tells of them. test_login.py tries those.
    declared = [option.envvar] if isinstance(option.envvar, str) else option.envvar or []
    if env := sorted({*declared, *re.findall(r"\$(TREK_\w+)", option.help or "")}):
        facts["env"] = env
    return facts


def _value(param):
    kind = param.type
    facts = {"takes": "text"}
    if isinstance(kind, click.types.IntParamType):
        facts["takes"] = "integer"
    elif isinstance(kind, click.types.FloatParamType):
        facts["takes"] = "number"
    elif isinstance(kind, click.Choice):
        facts["choices"] = sorted(kind.choices)
        if not kind.case_sensitive:
            facts["any_case"] = True
    facts |= {end: at for end in ("min", "max") if (at := getattr(kind, end, None)) is not None}
    if isinstance(param.default, str | int | float):
        facts["default"] = param.default
    if param.multiple or param.nargs == -1:
        facts["repeats"] = True
    if param.required:
        facts["required"] = True
    return facts
