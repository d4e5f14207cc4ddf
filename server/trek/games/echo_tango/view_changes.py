"""What events change in Echo-Tango's view, found without going over the whole board or deck."""

from trek.games.changes import ChangeFinder, Changes
from trek.games.echo_tango.state import MutableState, Ship, Weakness
from trek.games.plain import plain


class ViewChanges:
    def __init__(self, position: MutableState) -> None:
        self._position = position
        self._finder = ChangeFinder()
        # A planet's place in the view's list, by its space.
        self._places = {at: place for place, at in enumerate(position.track.planets)}
        # These are as they were at the last `take`.
        self._ships: list[Ship] = []
        self._weakened: dict[int, Weakness] = {}
        self._discards: tuple[int, ...] = ()

    def take(self) -> Changes:
        now = self._position
        changes = self._finder.changed(
            {
                "planet": plain(now.planet_message(now.ship.at)) if now.asked else None,
                "turn": now.turn,
                "mover": now.mover,
                "out": list(now.out),
                "arrivals": now.arrivals[:],
            }
        )
        changes |= self._changed_items() if self._ships else self._whole_lists()
        self._ships, self._weakened = now.ships[:], now.weakened.copy()
        self._discards = now.discards
        return changes

    def _whole_lists(self) -> Changes:
        view = plain(self._position.view().echo_tango)
        return {field: view[field] for field in ("ships", "planets", "discards")}

    def _changed_items(self) -> Changes:
        now, changes = self._position, Changes()
        for seat, ship in enumerate(now.ships):
            if ship != self._ships[seat]:
                changes[f"ships.{seat}"] = plain(ship.message())
        # Every other planet is at full strength, and was before.
        for at in sorted(now.weakened.keys() | self._weakened.keys()):
            if now.weakened.get(at) != self._weakened.get(at):
                changes[f"planets.{self._places[at]}"] = plain(now.planet_message(at))
        if now.discards is not self._discards:
            changes["discards"] = list(now.discards)
        return changes
