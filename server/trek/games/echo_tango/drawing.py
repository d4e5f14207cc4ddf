"""An Echo-Tango position in plain text."""

from collections.abc import Sequence

from trek.games.echo_tango.sentences import goods
from trek.games.echo_tango.state import MutableState
from trek.games.terminal import aligned_labels, label, place, wrapped
from trek.inputs.text import plural

# The spaces of track in a line, which leaves room for a note beside a ship.
_STRIP = 50
LEGEND = ["Track: E Echo-Tango, * star, O planet, o weakened planet, D Delta-Kilo."]


def draw(position: MutableState, names: Sequence[str]) -> list[str]:
    lines = _track(position)
    standing, labels = position.standing(), aligned_labels(names)
    for seat in sorted(range(len(names)), key=lambda seat: standing.ranks[seat]):
        ship = position.ships[seat]
        line = f"{place(standing.ranks[seat])} {labels[seat]}"
        if ship.population:
            line += (
                f" {standing.scores[seat]:3} points: {ship.population:2} population,"
                f" {plural(ship.seeds, 'seed')}, {ship.livestock} livestock"
            )
        else:
            line += " out"
        lines += wrapped(line)
    if position.asked:
        at = position.ship.at
        planet = position.track.planets[at]
        lines += wrapped(
            f"{label(position.mover, names)} may fight on at {planet.name}:"
            f" {position.inhabitants(at)} population left, guarding {goods(planet)}."
        )
    return lines


def _track(position: MutableState) -> list[str]:
    """The track with a lane for each ship; of a long track, the stretches that hold ships."""
    flying = {seat: ship for seat, ship in enumerate(position.ships) if ship.population}
    lines = []
    for first in sorted({ship.at - ship.at % _STRIP for ship in flying.values()}):
        spaces = range(first, min(first + _STRIP, position.track.length + 1))
        lines.append("".join(f"{space:<10}" for space in spaces[::10]).rstrip())
        lines.append("".join(_symbol(position, space) for space in spaces))
        for seat, ship in flying.items():
            if ship.at in spaces:
                skip = f", skips {ship.skip}" if ship.skip else ""
                lines.append(f"{'-' * (ship.at - first)}^[{seat}] at {ship.at}{skip}")
    return lines


def _symbol(position: MutableState, space: int) -> str:
    track = position.track
    if space in (0, track.length):
        return "D" if space else "E"
    if space in track.planets:
        return "o" if space in position.weakened else "O"
    return "*" if space in track.stars else "."
