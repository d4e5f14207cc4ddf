"""Echo-Tango in plain text."""

from collections.abc import Sequence

from trek.games.echo_tango.state import LANDING_POINTS, LOWEST_HIT, MutableState, points
from trek.games.terminal import aligned_labels, label, place, wrapped
from trek.inputs.text import plural
from trek.v1 import echo_tango_pb2 as proto
from trek.v1.game_pb2 import Event

# The spaces of track in a line, which leaves room for a note beside a ship.
_STRIP = 50
_KEY = "Track: E Echo-Tango, * star, O planet, o weakened planet, D Delta-Kilo."


def describe(position: MutableState, event: Event, names: Sequence[str]) -> list[str]:
    """`position` is the one after the event."""
    text = _sentence(position, event, names)
    lines = wrapped(text) if text else []
    rolls = list(event.roll_off.rolls)
    race_begins = rolls and rolls.count(max(rolls)) == 1
    return [*lines, _KEY] if race_begins else lines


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
            f" {position.inhabitants(at)} population left, guarding {_goods(planet)}."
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


def _sentence(position: MutableState, event: Event, names: Sequence[str]) -> str | None:
    mover, planets = label(position.mover, names), position.track.planets
    match event.WhichOneof("kind"):
        case "roll_off":
            return _roll_off(event.roll_off, names)
        case "turn_start" if event.turn_start.skipped:
            return f"{mover} skips this turn."
        case "recovery":
            return f"{planets[event.recovery.at].name} recovers."
        case "flight":
            return _flight(position, event.flight, mover)
        case "battle":
            return _battle(position, event.battle, names)
        case "visit":
            outcome = "it attacks" if event.visit.roll % 2 else "a gift of 1 seed"
            return f"  Rolls {event.visit.roll} on arrival: {outcome}."
        case "attack":
            return _attack(event.attack, planets[event.attack.planet.at])
        case "choice":
            return f"  {mover} {'fights on' if event.choice.fight else 'retreats'}."
        case "draw":
            card = position.track.cards[event.draw.card]
            verb = "Shuffles the deck and draws" if event.draw.shuffled else "Draws"
            return f'  {verb} "{card.text}": {_effects(card)}.'
        case "out":
            return f"  {label(event.out.seat, names)} has no population left and is out."
        case "landing":
            return f"  {mover} lands, for {LANDING_POINTS} points."
    return None


def _roll_off(roll_off: proto.RollOff, names: Sequence[str]) -> str:
    rolls = dict(zip(roll_off.seats, roll_off.rolls, strict=True))
    highest = [seat for seat, roll in rolls.items() if roll == max(roll_off.rolls)]
    outcome = "A tie" if highest[1:] else f"{label(highest[0], names)} starts"
    told = ", ".join(f"{label(seat, names)} rolls {roll}" for seat, roll in rolls.items())
    return f"{told}. {outcome}."


def _flight(position: MutableState, flight: proto.Flight, mover: str) -> str:
    track, at = position.track, flight.at
    if at in track.planets:
        there = f", {track.planets[at].name} (population {position.inhabitants(at)})"
    elif at in track.stars:
        there = ", a star"
    else:
        there = {0: ", Echo-Tango", track.length: ", Delta-Kilo"}.get(at, "")
    way = f"{'bounces back' if flight.bounced else 'flies'} to {at}{there}."
    return f"{mover} rolls {flight.roll} and {way}" if flight.roll else f"  It {way}"


def _battle(position: MutableState, battle: proto.Battle, names: Sequence[str]) -> str:
    pairs = zip(battle.rolls[::2], battle.rolls[1::2], strict=True)
    rolls = ", then ".join(f"{newcomer}-{defender}" for newcomer, defender in pairs)
    return (
        f"  Battles {label(battle.defender, names)}, {rolls}: {label(battle.loser, names)}"
        f" is down to {position.ships[battle.loser].population} population."
    )


def _attack(attack: proto.Attack, planet: proto.BoardPlanet) -> str:
    if attack.roll < LOWEST_HIT:
        outcome = f"the ship is down to {attack.ship.population} population"
    elif attack.planet.population:
        outcome = f"the planet is down to {attack.planet.population} population"
    else:
        outcome = f"takes the planet, with {_goods(planet)}"
    return f"  Rolls {attack.roll}: {outcome}."


def _goods(planet: proto.BoardPlanet) -> str:
    worth = plural(points(0, planet.seeds, planet.livestock), "point")
    return f"{plural(planet.seeds, 'seed')} and {planet.livestock} livestock ({worth})"


def _effects(card: proto.Card) -> str:
    changes = {
        "population": card.population,
        "seeds": card.seeds,
        "livestock": card.livestock,
        "move": card.move,
    }
    effects = [f"{what} {change:+}" for what, change in changes.items() if change]
    if card.skip:
        effects.append(f"skip {plural(card.skip, 'turn')}")
    return ", ".join(effects) or "nothing happens"
