"""Echo-Tango's one-move heuristic."""

from trek.games.echo_tango.state import FIGHT, POPULATION_POINTS, RETREAT, points
from trek.games.game import HouseTurn
from trek.v1.play_pb2 import GameStart


class GreedyShip:
    """Fights if the goods are worth more than the population that taking them should cost."""

    def __init__(self, start: GameStart) -> None:
        self._seat = start.seat

    def choose(self, turn: HouseTurn) -> str:
        view = turn.view.echo_tango
        planet, ship = view.planet, view.ships[self._seat]
        # Hits and losses are equally likely, so each hit costs one population on average.
        cost = planet.population
        pays = points(0, planet.seeds, planet.livestock) > POPULATION_POINTS * cost
        return FIGHT if pays and ship.population > cost else RETREAT
