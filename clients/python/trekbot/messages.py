"""Views and options: typed for the games that come with trekctl, and dicts for any other."""

from typing import Any

from trek.v1.echo_tango_pb2 import EchoTangoOptions, EchoTangoView
from trek.v1.tricky_trek_pb2 import TrickyTrekOptions, TrickyTrekView

# `Any` stands for the dict, so that a typed bot for the built-in games need not rule it out.
GameView = TrickyTrekView | EchoTangoView | Any
GameOptions = TrickyTrekOptions | EchoTangoOptions | Any
