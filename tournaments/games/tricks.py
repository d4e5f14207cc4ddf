"""Dealt hands: each seat sees only its own cards, and seats play in turn."""

from typing import Any, NamedTuple

import trek

# A card is its suit and then its rank, so that within a suit the higher card sorts later.
DECK = [f"{suit}{rank}" for suit in "RGB" for rank in range(1, 10)]


class State(NamedTuple):
    hands: list[list[str]]
    played: list[str]  # every card so far, which ends with the trick on the table
    turn: int
    won: list[int]


class Tricks(trek.Game):
    name = "tricks"
    aim = "Take the most tricks. Follow suit if you can; the highest card of the suit led wins."
    min_seats, max_seats = 2, 4

    def start(self, deal: trek.Dice, dice: trek.Dice) -> tuple[State, list[Any]]:
        deck = dice.shuffled(DECK)  # anyone could work out hands that came from `deal`
        hands = [sorted(deck[6 * seat : 6 * seat + 6]) for seat in range(self.seats)]
        return State(hands, [], 0, [0] * self.seats), []

    def legal(self, state: State) -> dict[int, list[str]]:
        hand, trick = state.hands[state.turn], self.trick(state.played)
        following = [card for card in hand if trick and card[0] == trick[0][0]]
        return {state.turn: following or hand} if hand else {}

    def apply(
        self, state: State, actions: dict[int, str], dice: trek.Dice
    ) -> tuple[State, list[Any]]:
        card, turn = actions[state.turn], (state.turn + 1) % self.seats
        hands = [[each for each in hand if each != card] for hand in state.hands]
        played, won = [*state.played, card], list(state.won)
        events: list[Any] = [{"card": {"seat": state.turn, "card": card}}]
        if not self.trick(played):
            trick = played[-self.seats :]
            best = max(each for each in trick if each[0] == trick[0][0])
            turn = (turn + trick.index(best)) % self.seats
            won[turn] += 1
            events.append({"trick": {"seat": turn, "card": best}})
        return State(hands, played, turn, won), events

    def view(self, state: State, seat: int | None) -> dict[str, Any]:
        public = {"played": state.played, "trick": self.trick(state.played), "won": state.won}
        own = {} if seat is None else {"hand": state.hands[seat]}
        return {**public, "turn": state.turn, "held": list(map(len, state.hands)), **own}

    def scores(self, state: State) -> list[int]:
        return state.won

    def trick(self, played: list[str]) -> list[str]:
        return played[len(played) - len(played) % self.seats :]

    def describe_event(self, event: dict[str, Any], names: list[str]) -> str:
        [(kind, body)] = event.items()
        verb = "lays down" if kind == "card" else "takes the trick with"
        return f"{names[body['seat']]} {verb} {body['card']}."

    def guess_state(self, view: dict[str, Any], seat: int, dice: trek.Dice) -> State:
        """Deals the unseen cards to the other seats."""
        unseen = dice.shuffled([card for card in DECK if card not in view["played"] + view["hand"]])
        hands = [
            view["hand"] if each == seat else sorted(unseen.pop() for _ in range(held))
            for each, held in enumerate(view["held"])
        ]
        return State(hands, view["played"], view["turn"], view["won"])

    def search_player(self, turn: Any) -> str:
        """Plays each card out at random, on twenty guesses at the other hands."""

        def tricks_after(card: str) -> int:
            position = turn.position().after({turn.seat: card})
            while not position.over:
                [(seat, cards)] = position.legal.items()
                position = position.after({seat: turn.random.choice(cards)})
            return int(position.scores[turn.seat])

        return str(max(turn.legal, key=lambda card: sum(tricks_after(card) for _ in range(20))))
