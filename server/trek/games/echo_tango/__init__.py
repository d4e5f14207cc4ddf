"""Echo-Tango, a race between planets. docs/echo-tango.md gives the rules and their source."""

from trek.games.echo_tango.options import read_options
from trek.games.echo_tango.rules import EchoTango
from trek.games.game import Game

GAME = Game("echo-tango", "Echo-Tango", range(2, 7), read_options, {1: EchoTango})
