"""OpenSpiel's games, as `openspiel:NAME`."""

from trek.errors import InputError
from trek.games.outside.spec import OutsideGame


def load(name: str) -> OutsideGame:
    raise InputError("openspiel: games need OpenSpiel: pip install 'trekctl[openspiel]'")
