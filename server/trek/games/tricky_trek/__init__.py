"""Tricky Trek, by Corné van Moorsel (Cwali). docs/tricky-trek.md gives the rules."""

from trek.games.game import Game
from trek.games.tricky_trek.options import read_options
from trek.games.tricky_trek.rules import TrickyTrek

GAME = Game("tricky-trek", "Tricky Trek", range(2, 6), read_options, {1: TrickyTrek})
