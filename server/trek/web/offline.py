"""A game as one file that needs no server."""

from trek.match.chain import Link
from trek.web.links import Links
from trek.web.names import Names
from trek.web.pages import Pages
from trek.web.queries import finished_replay, started_of


def single_file(links: list[Link], moment: str = "") -> str:
    """It opens at `moment`, such as `step=3&seat=0`. Raises BadLog."""
    replay, started = finished_replay(links), started_of(links)
    names = Names(player.name for player in started.players)
    return Pages(Links(), names).game(started, replay, moment)
