"""Sealed bids: everyone decides at once, and a losing bid stays secret until the end."""

from typing import Any, NamedTuple

import trek


class State(NamedTuple):
    lots: tuple[int, ...]  # the worth of each lot still for sale, the next one first
    coins: tuple[int, ...]
    points: tuple[int, ...]


class SealedBids(trek.Game):
    name = "sealed-bids"
    aim = "Win the lots that are worth the most points. Coins left over are worth nothing."
    rules_page = """
        # Sealed Bids

        Lots are sold one at a time, in an order that all can see. Each seat bids in secret.
        The highest bid wins the lot and is paid. A tie for the highest is settled by the dice.
    """
    min_seats, max_seats = 2, 6
    defaults = {"lots": 8, "coins": 30}
    secret_actions = True

    def __init__(self) -> None:
        if not (1 <= self.options["lots"] <= 100 and 1 <= self.options["coins"] <= 1000):
            raise ValueError("lots must be from 1 to 100, and coins from 1 to 1,000")

    def start(self, deal: trek.Dice, dice: trek.Dice) -> tuple[State, list[Any]]:
        # The order is public, so it comes from the deal, and each rotation of seats gets the same.
        lots = deal.shuffled(range(1, self.options["lots"] + 1))
        return State(tuple(lots), (self.options["coins"],) * self.seats, (0,) * self.seats), []

    def legal(self, state: State) -> dict[int, list[str]]:
        if not state.lots:
            return {}
        return {seat: list(map(str, range(coins + 1))) for seat, coins in enumerate(state.coins)}

    def apply(
        self, state: State, actions: dict[int, str], dice: trek.Dice
    ) -> tuple[State, list[Any]]:
        bids = [int(actions[seat]) for seat in range(self.seats)]
        price = max(bids)
        best = [seat for seat, bid in enumerate(bids) if bid == price]
        winner = best[dice.below(len(best))]
        coins, points = list(state.coins), list(state.points)
        coins[winner] -= price
        points[winner] += state.lots[0]
        sold = {"sold": {"seat": winner, "worth": state.lots[0], "price": price}}
        return State(state.lots[1:], tuple(coins), tuple(points)), [sold]

    def view(self, state: State, seat: int | None) -> dict[str, Any]:
        return state._asdict()

    def scores(self, state: State) -> tuple[int, ...]:
        return state.points

    def describe_event(self, event: dict[str, Any], names: list[str]) -> str:
        sold = event["sold"]
        return f"{names[sold['seat']]} pays {sold['price']} for the lot worth {sold['worth']}."

    def greedy_player(self, turn: Any) -> str:
        """Spreads its coins over the lots, by their worth."""
        lots = turn.view["lots"]
        return str(turn.view["coins"][turn.seat] * lots[0] // sum(lots))
