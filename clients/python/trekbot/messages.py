"""The typed views and options of the games that come with trekctl."""

from trek.v1.echo_tango_pb2 import EchoTangoOptions, EchoTangoView
from trek.v1.tricky_trek_pb2 import TrickyTrekOptions, TrickyTrekView

GameView = TrickyTrekView | EchoTangoView
GameOptions = TrickyTrekOptions | EchoTangoOptions
