"""Saves the public members of what the SDK hands it, since a class does not show them all."""

import json
import sys
from pathlib import Path

import trekbot

members = {}


def look(name, thing):
    names = [member for member in dir(thing) if not member.startswith("_")]
    members[name] = [member for member in names if hasattr(thing, member)]
    Path(sys.argv[1]).write_text(json.dumps(members))


def choose(turn):
    if "Turn" not in members:
        look("Turn", turn)
        look("Position", turn.position())
    return turn.legal[0]


trekbot.run(choose, on_start=lambda start: look("Start", start), on_end=lambda e: look("End", e))
