"""Follows Echo-Tango from its public events."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from trek.games.chance import Dice
from trek.games.changes import Changes
from trek.games.echo_tango import drawing, sentences
from trek.games.echo_tango.state import MutableState, State, Track, first_state
from trek.games.echo_tango.view_changes import ViewChanges
from trek.games.game import Outcome, Sentence, Standing
from trek.v1.game_pb2 import ENDING_ALL_OUT, ENDING_GOAL, ENDING_LIMIT, Event, View


class EchoTangoSpectator:
    def __init__(self, track: Track, max_turns: int, seats: int) -> None:
        self._position = MutableState(track, first_state(seats))
        self._changes = ViewChanges(self._position)
        self._max_turns = max_turns
        self._grounded = False
        self._may_draw = False

    def see(self, event: Event) -> None:
        position = self._position
        turn_over = self._follow(event)
        # No event marks the limit, so it shows only in the last turn having run its course.
        if turn_over and position.turn >= self._max_turns and not position.ending:
            position.ending = ENDING_LIMIT

    def view(self, seat: int | None) -> View:
        return self._position.view()

    def changes(self) -> Changes:
        return self._changes.take()

    def secrets(self, seat: int) -> dict[str, Any]:
        return {}

    def standing(self) -> Standing:
        return self._position.standing()

    def outcome(self) -> Outcome:
        return sentences.outcome(self._position)

    def state(self, dice: Dice) -> State:
        position = self._position
        unseen = Counter(position.track.deck) - Counter(position.discards)
        deck = dice.shuffled(list(unseen.elements())) if position.discards else []
        return position.frozen()._replace(deck=tuple(deck))

    def heading(self, event: Event) -> str | None:
        if not event.HasField("turn_start"):
            return None
        rounds, turns = divmod(event.turn_start.turn - 1, len(self._position.ships))
        return None if turns else f"Round {rounds + 1}"

    def describe(self, event: Event) -> list[Sentence]:
        sentence = sentences.describe(self._position, event)
        return [sentence] if sentence else []

    def legend(self, event: Event) -> Sequence[str]:
        rolls = list(event.roll_off.rolls)
        race_begins = rolls and rolls.count(max(rolls)) == 1
        return drawing.LEGEND if race_begins else ()

    def draw(self, names: Sequence[str], shown: Sequence[int]) -> list[str]:
        return drawing.draw(self._position, names)

    def _follow(self, event: Event) -> bool:
        """Repeats the event's changes, and gives whether it was the last of its turn."""
        position = self._position
        match event.WhichOneof("kind"):
            case "turn_start":
                skipped = position.begin_turn(event.turn_start.turn, event.turn_start.seat)
                self._grounded = skipped or not position.ship.population
                return self._grounded and not position.recovering()
            case "recovery":
                del position.weakened[event.recovery.at]
                return self._grounded and not position.recovering()
            case "flight":
                position.fly_to(event.flight.at)
                self._may_draw = event.flight.roll > 0
                return position.defender() is None and not self._space_acts()
            case "battle":
                position.settle_battle(event.battle.defender, event.battle.loser)
                return position.ships[event.battle.loser].population > 0 and not self._space_acts()
            case "visit" if event.visit.roll % 2 == 0:
                position.gain(position.mover, seeds=1)
                return True
            case "attack":
                position.settle_attack(event.attack.roll)
                return not event.attack.planet.population
            case "choice":
                position.asked = False
                return not event.choice.fight
            case "draw":
                position.follow_card(event.draw.card, event.draw.shuffled)
                card = position.track.cards[event.draw.card]
                return position.ship.population > 0 and not card.move
            case "out":
                position.out += (event.out.seat,)
                if len(position.out) == len(position.ships):
                    position.ending = ENDING_ALL_OUT
                return event.out.seat == position.mover or not self._space_acts()
            case "landing":
                position.ending = ENDING_GOAL
        return False

    def _space_acts(self) -> bool:
        """Whether a landing, a planet or a star is still to come where the mover stands."""
        position = self._position
        at, track = position.ship.at, position.track
        star = self._may_draw and at in track.stars
        return star or at == track.length or position.inhabitants(at) > 0
