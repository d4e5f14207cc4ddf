"""Echo-Tango's events in words."""

from trek.games.echo_tango.state import (
    LANDING_POINTS,
    LOWEST_HIT,
    POPULATION_POINTS,
    SEED_POINTS,
    MutableState,
    points,
)
from trek.games.game import Outcome, ScorePart, Sentence
from trek.inputs.text import plural
from trek.v1 import echo_tango_pb2 as proto
from trek.v1.game_pb2 import ENDING_ALL_OUT, ENDING_GOAL, ENDING_LIMIT, Event


def describe(position: MutableState, event: Event) -> Sentence | None:
    """`position` is the one after the event."""
    mover, planets = position.mover, position.track.planets
    match event.WhichOneof("kind"):
        case "roll_off":
            return _roll_off(event.roll_off)
        case "turn_start" if event.turn_start.skipped:
            return Sentence(mover, " skips this turn.")
        case "recovery":
            return Sentence(f"{planets[event.recovery.at].name} recovers.")
        case "flight":
            return _flight(position, event.flight)
        case "battle":
            return _battle(position, event.battle)
        case "visit":
            outcome = "it attacks" if event.visit.roll % 2 else "a gift of 1 seed"
            return Sentence(f"Rolls {event.visit.roll} on arrival: {outcome}.", detail=True)
        case "attack":
            return _attack(event.attack, planets[event.attack.planet.at])
        case "choice":
            choice = " fights on." if event.choice.fight else " retreats."
            return Sentence(mover, choice, detail=True)
        case "draw":
            card = position.track.cards[event.draw.card]
            verb = "Shuffles the deck and draws" if event.draw.shuffled else "Draws"
            return Sentence(f'{verb} "{card.text}": {_effects(card)}.', detail=True)
        case "out":
            return Sentence(event.out.seat, " has no population left and is out.", detail=True)
        case "landing":
            return Sentence(mover, f" lands, for {LANDING_POINTS} points.", detail=True)
    return None


def outcome(position: MutableState) -> Outcome:
    lander = position.mover if position.ending == ENDING_GOAL else None
    told = []
    if lander is not None:
        told = [Sentence(lander, " landed on Delta-Kilo, which ends the game.")]
    elif position.ending == ENDING_LIMIT:
        told = [Sentence(f"Nobody had landed after turn {position.turn:,}, the last.")]
    if position.ending == ENDING_ALL_OUT:
        told.append(Sentence("Every ship is out. The later out, the higher it ranks."))
    else:
        told.append(Sentence("Ships rank by score, not by how far they flew."))
    parts = [
        [
            ScorePart("population", ship.population, POPULATION_POINTS),
            # A ship that is out has lost its goods.
            ScorePart("seeds", ship.seeds if ship.population else 0, SEED_POINTS),
            ScorePart("livestock", ship.livestock if ship.population else 0, 1),
            ScorePart("landing", int(seat == lander), LANDING_POINTS),
        ]
        for seat, ship in enumerate(position.ships)
    ]
    return Outcome(told, parts, ["" if ship.population else "out" for ship in position.ships])


def _roll_off(roll_off: proto.RollOff) -> Sentence:
    rolls = dict(zip(roll_off.seats, roll_off.rolls, strict=True))
    first, *tied = (seat for seat, roll in rolls.items() if roll == max(roll_off.rolls))
    parts: list[str | int] = []
    for seat, roll in rolls.items():
        parts += seat, f" rolls {roll}{'.' if seat == roll_off.seats[-1] else ','} "
    return Sentence(*parts, "A tie.") if tied else Sentence(*parts, first, " starts.")


def _flight(position: MutableState, flight: proto.Flight) -> Sentence:
    track, at = position.track, flight.at
    if at in track.planets:
        there = f", {track.planets[at].name} (population {position.inhabitants(at)})"
    elif at in track.stars:
        there = ", a star"
    else:
        there = {0: ", Echo-Tango", track.length: ", Delta-Kilo"}.get(at, "")
    way = f"{'bounces back' if flight.bounced else 'flies'} to {at}{there}."
    if flight.roll:
        return Sentence(position.mover, f" rolls {flight.roll} and {way}")
    return Sentence(f"It {way}", detail=True)


def _battle(position: MutableState, battle: proto.Battle) -> Sentence:
    pairs = zip(battle.rolls[::2], battle.rolls[1::2], strict=True)
    rolls = ", then ".join(f"{newcomer}-{defender}" for newcomer, defender in pairs)
    left = f" is down to {position.ships[battle.loser].population} population."
    return Sentence("Battles ", battle.defender, f", {rolls}: ", battle.loser, left, detail=True)


def _attack(attack: proto.Attack, planet: proto.BoardPlanet) -> Sentence:
    if attack.roll < LOWEST_HIT:
        outcome = f"the ship is down to {attack.ship.population} population"
    elif attack.planet.population:
        outcome = f"the planet is down to {attack.planet.population} population"
    else:
        outcome = f"takes the planet, with {goods(planet)}"
    return Sentence(f"Rolls {attack.roll}: {outcome}.", detail=True)


def goods(planet: proto.BoardPlanet) -> str:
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
