"""A trivial gRPC bot. Its argument is how many games it takes at once."""

import sys

import trekbot

trekbot.run(lambda turn: turn.random.choice(turn.legal), max_games=int(sys.argv[1]))
